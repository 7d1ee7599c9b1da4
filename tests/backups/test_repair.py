import contextlib
import threading

import apsw
import pytest

from slm_hooks.errors import SlmError
from slm_mcp.ingest import saving
from slm_mcp.lifecycle import recovery
from slm_mcp.store import copying
from slm_mcp.store.audit import Actor


def opened(slm):
    return contextlib.closing(apsw.Connection(str(slm.home / "memory.db")))


def overwrite(slm, name):
    """Destroy the first page of a table or an index."""
    slm.restart()
    with opened(slm) as db:
        page = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", (name,)).get
        size = db.pragma("page_size")
    with (slm.home / "memory.db").open("rb+") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


@pytest.fixture
def filled(slm):
    slm.load([{"text": f"service {name} restarts nightly", "session": "s"} for name in ("alder", "birch")])
    slm("remember", text="use npm", key="tool")
    slm("remember", text="use pnpm", key="tool", pin=True)
    return slm("export").render()


@pytest.mark.parametrize("name", ["keywords_data", "memories_by_time", "vectors", "traits", "jobs"])
def test_damaged_derived_data_is_rebuilt(slm, filled, name):
    overwrite(slm, name)
    with contextlib.suppress(SlmError):
        assert not slm("audit").ok
    repaired = slm("repair")
    assert (repaired.memories, repaired.failure, repaired.degraded) == (4, None, [])
    assert slm("export").render() == filled
    assert slm("audit").ok
    assert slm.texts("birch")[0] == "service birch restarts nightly"
    assert slm("status").searchable_by_meaning == 3


def test_drift_is_mended_and_sound_vectors_are_kept(slm, filled):
    slm.engine.keep_promises()
    with opened(slm) as db:
        db.execute("DELETE FROM keywords WHERE rowid = 1; DELETE FROM vectors WHERE memory = 2")
        db.execute("INSERT INTO links VALUES (1, 'derived', 99)")
    assert slm("repair").embedded == 1
    assert slm("audit").ok
    assert slm("repair", vectors=True).embedded == 4
    assert [backup.reason for backup in slm("backup list").backups] == ["before-repair"] * 2


def test_damaged_memories_are_left_alone(slm, filled):
    overwrite(slm, "memories")
    before = (slm.home / "memory.db").read_bytes()
    with pytest.raises(SlmError, match="slm backup restore"):
        slm("repair")
    slm.restart()
    assert (slm.home / "memory.db").read_bytes() == before


def test_missing_memories_are_reported_not_hidden(slm, filled):
    with opened(slm) as db:
        db.execute("DELETE FROM memories WHERE num = 1")
    assert "never erased" in slm("repair").failure


def test_a_large_store_survives_an_interrupted_repair_and_a_write_during_the_next(slm):
    count, actor = 25_000, Actor("user", 1.8e9)
    with slm.engine.store.write() as db:
        for number in range(count):
            saving.save(db, actor, saving.prepare(saving.Draft(text=f"n{number}", project=0)))
    overwrite(slm, "keywords_data")
    store = slm.engine.store

    def interrupt(done, total):
        if done == 1000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        recovery.repair(store, actor.now, interrupt, vectors=False)
    assert list((slm.home / "backups").iterdir()) == []

    def write():
        with store.write() as db:
            saving.save(db, actor, saving.prepare(saving.Draft(text="meanwhile", project=0)))

    writer = threading.Thread(target=write)
    rebuilt = recovery.repair(store, actor.now, lambda done, _: done or writer.start(), vectors=False)
    writer.join()
    assert (rebuilt.memories, rebuilt.problems) == (count, [])
    with store.read() as db:
        assert copying.count(db) == count + 1
