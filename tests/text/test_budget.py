from hypothesis import given
from hypothesis import strategies as st

from slm_mcp.text.budget import clip, shares, tokens


@given(st.text(), st.integers(1, 60))
def test_clipping_fits_and_keeps_what_fits(text, budget):
    clipped = clip(text, budget)
    assert tokens(clipped) <= budget
    assert (clipped == text) == (tokens(text) <= budget)


@given(st.lists(st.integers(0, 500)), st.integers(0, 2000))
def test_shares_use_the_budget_without_exceeding_it(sizes, budget):
    given_out = shares(sizes, budget)
    assert sum(given_out) == min(budget, sum(sizes))
    assert all(share <= size for share, size in zip(given_out, sizes, strict=True))
