"""The limits in docs/data.md: the limit itself passes, and one more is refused by name."""

import pytest

from slm_hooks.errors import SlmError
from slm_mcp import Memory

DAY = 86_400


@pytest.mark.parametrize(
    ("operation", "limit", "arguments"),
    [
        ("remember", 100_000, lambda n: {"text": ("word " * n)[: n - 1] + "."}),
        ("remember", 500, lambda n: {"text": "keyed", "key": "k" * n}),
        ("remember", 500, lambda n: {"text": "tagged", "tags": ["t" * n]}),
        ("remember", 32, lambda n: {"text": "tagged", "tags": [f"tag{i}" for i in range(n)]}),
        ("recall", 100_000, lambda n: {"query": ("word " * n)[:n]}),
        ("recall", 200, lambda n: {"query": "word", "limit": n}),
        ("recall", 10_000, lambda n: {"query": "word", "max_tokens": n}),
    ],
)
def test_just_past_a_limit_is_refused_and_stores_nothing(slm, operation, limit, arguments):
    with pytest.raises(SlmError, match=f"{limit:,}|{limit}"):
        slm(operation, **arguments(limit + 1))
    assert slm("list").total == 0
    slm(operation, **arguments(limit))


def test_too_many_ids_erase_nothing(slm):
    id = slm("remember", text="Still here").id
    with pytest.raises(SlmError, match="10000"):
        slm("forget", ids=[id] * 10_001)
    assert slm("forget", ids=[id] * 10_000).erased == [id]


def test_an_oversized_request_is_refused_and_the_connection_goes_on(box):
    box.json("daemon", "start")
    with Memory(box.project, box.home) as memory:
        with pytest.raises(SlmError, match="larger than 64 MB"):
            memory.import_(content="x" * (64 << 20))
        assert memory.status().notes == 0


def test_a_clock_set_back_is_reported_and_loses_nothing(slm):
    slm.now = 1_800_000_000
    slm("remember", text="Staging listens on 5433", key="port")
    slm.now -= 400 * DAY
    slm("remember", text="Staging listens on 6000", key="port")
    assert slm.texts("staging port") == ["Staging listens on 6000"]
    assert slm("maintain").tiers["active"] == 2
    assert any("clock" in warning for warning in slm("status").warnings)
    assert slm("audit").ok
    slm.now += 401 * DAY
    assert slm("status").warnings == []
    assert slm.texts("staging port") == ["Staging listens on 6000"]
