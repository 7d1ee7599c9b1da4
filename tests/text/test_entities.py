from hypothesis import given, settings
from hypothesis import strategies as st

from slm_mcp.text.entities import entities
from slm_mcp.text.terms import terms


def test_each_kind():
    text = "Yesterday we told Priya that src/api/auth.py calls refresh_token against redis. Ask @sam."
    assert [(entity.name, entity.kind) for entity in entities(text)] == [
        ("Priya", "name"),
        ("src/api/auth.py", "file"),
        ("refresh_token", "symbol"),
        ("redis", "technology"),
        ("sam", "name"),
    ]


def test_chinese_names_and_titles():
    assert [entity.name for entity in entities("王小明：我和李雷在读《三体》")] == ["王小明", "李雷", "三体"]


def test_spellings_of_one_thing_are_one_entity():
    assert len(entities("see lib/auth.py, auth.py, get_user and getUser")) == 2


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["Ana", "a/b.py", "getX", "C++", "《书名》", "the", "JWT", "x_y", "."])).map(
        " ".join
    )
)
def test_the_keyword_index_holds_every_entity(text):
    assert {term for entity in entities(text) for term in entity.terms} <= set(terms(text))
