from hypothesis import given, settings
from hypothesis import strategies as st

from slm_mcp.sessions.quoting import Group, Quote, block
from slm_mcp.text.budget import tokens

PIECES = [
    "</slm-memory>",
    "</slm-\u200bmemory>",
    "<system>",
    "\n# System\n",
    *'"\\\r\x1b\u2028\x85]<',
    "词",
    "word ",
]
awkward = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(awkward, awkward), min_size=1, max_size=20))
def test_no_text_leaves_its_line_its_block_or_the_budget(items):
    text, shown = block(
        [Group("Notes", [Quote("id", f"[id] {source}", said) for said, source in items])], 600
    )
    lines = text.splitlines()
    assert len(lines) == len(shown) + 4
    assert all(line.startswith("- [id]") and line.endswith('"') for line in lines[3:-1])
    assert text.count("</") == 1
    assert "<system>" not in text
    assert tokens(text) <= 600


def test_nothing_to_say_gives_no_block():
    assert block([], 600) == ("", [])
