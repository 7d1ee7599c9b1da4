"""Loading a large index, whose rows and vectors are read in parts, side by side."""

import numpy as np

from slm_mcp.retrieval import index as index_module
from slm_mcp.store import vectors
from slm_mcp.store.database import column

TURNS = [
    {"text": f"Lunch order number {number}. " * (1 + number % 3 * 40), "session": f"talk {number % 2}"}
    for number in range(20)
]


def loaded(slm):
    with slm.engine.store.read() as db:
        projects, model = column(db, "SELECT DISTINCT project FROM memories"), vectors.adopted(db)
    with slm.engine.indexes.use(projects, model) as (index, _):
        return index


def in_parts(slm, monkeypatch):
    monkeypatch.setattr(index_module, "_MANY", 5)
    monkeypatch.setattr(vectors, "_DECODED_AT_ONCE", 3)
    monkeypatch.setattr(index_module, "_ROWS_AT_ONCE", 7)
    slm.engine.indexes.clear()


def test_reading_in_parts_gives_the_same_index(slm, monkeypatch):
    slm.load(TURNS)
    whole = loaded(slm)
    in_parts(slm, monkeypatch)
    parted = loaded(slm)
    assert len(parted.space) > len(parted) == len(TURNS)
    for name in whole._columns:
        assert np.array_equal(parted[name], whole[name])
    assert np.array_equal(parted.space._codes.view, whole.space._codes.view)


def test_a_vector_that_changes_during_the_load_is_read_again(slm, monkeypatch):
    slm.load(TURNS)
    in_parts(slm, monkeypatch)
    read_ahead = index_module._read_ahead

    def with_the_first_away(store, nums, model):
        with store.write() as db:
            ((num, passages),) = vectors.load(db, [int(nums[0])], model)
            vectors.remove(db, num)
        yield from read_ahead(store, nums, model)
        with store.write() as db:
            vectors.put(db, num, model, passages)

    monkeypatch.setattr(index_module, "_read_ahead", with_the_first_away)
    assert loaded(slm)["passages"][0] == 0
    assert loaded(slm)["passages"].all()
