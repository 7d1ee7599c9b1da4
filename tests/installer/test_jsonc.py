"""Text edits agree with the same edits on data, however the text is spaced and commented."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slm_installer.document import JSON_WITH_COMMENTS, JSONC, Document
from slm_installer.errors import InstallError

TEXT = st.text('a"\\/*,:]} é', max_size=4)
VALUES = st.recursive(
    st.booleans() | st.integers(2, 9) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
GAPS = st.sampled_from(["", "", " ", "\n", "\n\t", " \r\n  ", ' // NOTE ",] \n', "/* NOTE\n: } */"])


def spell(value, draw):
    """The value as a careless person might type it."""

    def spaced(text):
        return draw(GAPS) + text + draw(GAPS)

    if isinstance(value, dict):
        marks, items = "{}", [f"{spaced(json.dumps(key))}:{spell(item, draw)}" for key, item in value.items()]
    elif isinstance(value, list):
        marks, items = "[]", [spell(item, draw) for item in value]
    else:
        return spaced(json.dumps(value))
    trailing = "," if items and draw(st.booleans()) else ""
    return spaced(marks[0] + ",".join(items) + trailing + draw(GAPS) + marks[1])


def containers(value, keys=()):
    if isinstance(value, dict | list):
        yield keys, value
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from containers(item, (*keys, key))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.dictionaries(TEXT, VALUES, max_size=3), VALUES, st.data())
def test_adding_then_deleting_keeps_all_but_spacing(root, value, data):
    text = spell(root, data.draw)
    document = Document(Path("settings.json"), JSONC, text.encode())
    keys, parent = data.draw(st.sampled_from(list(containers(root))))
    key = "new" if isinstance(parent, dict) else len(parent)

    document.put((*keys, key), value)
    assert Document(document.path, JSONC, document.content()).find((*keys, key)) == value
    document.delete((*keys, key))
    assert re.sub(r"\s", "", document.content().decode()) == re.sub(r"\s", "", text)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(TEXT, min_size=1, max_size=4), st.data())
def test_deleting_any_element_keeps_every_comment(elements, data):
    text = spell({"list": elements}, data.draw)
    index = data.draw(st.integers(0, len(elements) - 1))
    edited = JSONC.delete(text, ("list", index))
    assert JSONC.parse(edited) == {"list": elements[:index] + elements[index + 1 :]}
    assert edited.count("NOTE") == text.count("NOTE")


def test_a_new_member_follows_the_files_style():
    text = '// top\n{\n\t"a": 1, // about a\n\t// "b": 2,\n}\n'
    expected = '// top\n{\n\t"a": 1, // about a\n\t// "b": 2,\n\t"c": [\n\t\t3\n\t],\n}\n'
    assert JSONC.put(text, ("c",), [3]) == expected
    assert JSONC.delete(expected, ("c",)) == text


@pytest.mark.parametrize("text", ['{"a": [,]}', '{"a": 1,,}', "{} /* open", '{"a": "open}', "{} {}"])
def test_broken_text_is_refused(text):
    with pytest.raises(InstallError, match="line 1"):
        Document(Path("settings.json"), JSONC, text.encode())


def test_a_dialect_with_comments_need_not_take_trailing_commas():
    assert JSON_WITH_COMMENTS.parse('{"url": "http://x" // why\n}') == {"url": "http://x"}
    with pytest.raises(json.JSONDecodeError):
        JSON_WITH_COMMENTS.parse('{"a": 1,}')


def test_an_edit_that_would_uncover_a_duplicate_key_is_refused():
    document = Document(Path("settings.json"), JSONC, b'{"a": 1, "a": 2}')
    with pytest.raises(InstallError, match="cannot be edited safely"):
        document.delete(("a",))
