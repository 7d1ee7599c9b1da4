import contextlib
from types import SimpleNamespace

import apsw
import psutil
import pytest

from slm_hooks.errors import SlmError
from slm_mcp.store import facts, keywords, location, schema
from slm_mcp.store.database import Store, column

MIGRATIONS = schema.migrations_in("migrations")


def tamper(slm, sql):
    with contextlib.closing(apsw.Connection(str(slm.home / "memory.db"))) as db:
        db.execute(sql)


def layout(path, migrations):
    with contextlib.closing(Store(path, migrations)) as store, store.read() as db:
        return column(db, "SELECT sql FROM sqlite_schema ORDER BY name")


def test_a_full_disk_is_reported_and_loses_nothing(slm):
    kept = slm("remember", text="saved in time").id
    with slm.engine.store.write() as db:
        db.pragma("max_page_count", db.pragma("page_count"))
    with pytest.raises(SlmError, match="is full"):
        slm("remember", text="too late " * 5000)
    assert [result.id for result in slm("recall", query="saved in time").results] == [kept]
    with slm.engine.store.write() as db:
        db.pragma("max_page_count", 1_000_000)
    slm("remember", text="room again")
    assert slm("list").total == 2
    assert slm("audit").ok


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: b"junk" * 999, lambda data: data[:9000]])
def test_a_damaged_store_is_reported_and_never_replaced(slm, damage):
    slm("remember", text="precious")
    slm.restart()
    path = slm.home / "memory.db"
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    for operation, arguments in [("recall", {"query": "x"}), ("remember", {"text": "x"}), ("status", {})]:
        with pytest.raises(SlmError, match="is damaged"):
            slm(operation, **arguments)
    assert path.read_bytes() == damage(whole)
    path.write_bytes(whole)
    assert slm.texts("precious") == ["precious"]


def test_doctor_notices_when_inserts_fail(slm):
    assert slm("doctor").ok
    tamper(slm, "CREATE TRIGGER stuck BEFORE INSERT ON memories BEGIN SELECT raise(FAIL, 'no'); END")
    assert slm("doctor").failure.startswith("round trip")


@pytest.mark.parametrize("applied", range(1, len(MIGRATIONS) + 1))
def test_a_migrated_store_equals_a_fresh_one(tmp_path, applied):
    latest = {**MIGRATIONS, "999_later": "ALTER TABLE memories ADD COLUMN later TEXT"}
    layout(tmp_path / "old.db", dict(list(MIGRATIONS.items())[:applied]))
    assert layout(tmp_path / "old.db", latest) == layout(tmp_path / "new.db", latest)


def test_a_failed_migration_changes_nothing(tmp_path):
    before = layout(tmp_path / "memory.db", MIGRATIONS)
    with pytest.raises(apsw.SQLError):
        layout(tmp_path / "memory.db", {**MIGRATIONS, "999_bad": "CREATE TABLE half (a); DROP TABLE absent"})
    assert layout(tmp_path / "memory.db", MIGRATIONS) == before


def test_older_code_refuses_a_newer_store(tmp_path):
    layout(tmp_path / "memory.db", {**MIGRATIONS, "999_later": "CREATE TABLE later (a)"})
    with pytest.raises(SlmError, match="newer slm"):
        layout(tmp_path / "memory.db", MIGRATIONS)


def test_reading_does_not_wait_for_a_writer(slm):
    slm("remember", text="readable")
    slm.settle()
    with contextlib.closing(apsw.Connection(str(slm.home / "memory.db"))) as rival:
        rival.execute("BEGIN IMMEDIATE")
        reply = slm("recall", query="readable")
    assert ([result.text for result in reply.results], reply.degraded) == (["readable"], [])


def test_a_note_whose_vector_cannot_be_written_is_found_by_keyword(slm, monkeypatch):
    monkeypatch.setattr("slm_mcp.store.database._BUSY_MILLISECONDS", 50)
    slm.engine.embedder()
    slm("remember", text="readable")
    with contextlib.closing(apsw.Connection(str(slm.home / "memory.db"))) as rival:
        rival.execute("BEGIN IMMEDIATE")
        reply = slm("recall", query="readable")
    assert [result.text for result in reply.results] == ["readable"]
    assert "another program holds" in reply.degraded[0]


@pytest.mark.parametrize(
    ("sql", "problem"),
    [
        ("UPDATE audit SET actor = 'other' WHERE seq = 2", "broken at entry 2"),
        ("DELETE FROM audit WHERE seq = 1", "broken at entry 2"),
        ("DELETE FROM audit WHERE seq >= 3", "after 2 are missing"),
        ("DELETE FROM memories WHERE num = 1", "never erased"),
        ("UPDATE memories SET text = 'forged' WHERE num = 1", "changed outside slm"),
        ("DELETE FROM keywords WHERE rowid = 1", "missing from the keyword index"),
    ],
)
def test_the_audit_finds_tampering(slm, sql, problem):
    for number in range(3):
        slm("remember", text=f"note {number}")
    assert slm("audit").ok
    tamper(slm, sql)
    assert problem in " ".join(slm("audit").problems)


def test_network_and_synced_folders_are_warned_of(slm, tmp_path, monkeypatch):
    assert "synced" in location.hazard(tmp_path / "OneDrive - Work" / "slm")
    assert slm("status").warnings == []
    mount = SimpleNamespace(mountpoint=str(tmp_path), fstype="nfs4", opts="rw")
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [mount])
    assert "network drive" in slm("status").warnings[0]
    assert "SLM_HOME" in slm("doctor").failure


def test_an_audit_does_not_trust_what_its_connection_last_saw_of_the_keyword_index(slm):
    for round in range(3):
        slm("remember", text=f"Round {round} begins")
        slm("recall", query="round")
        with slm.engine.store.write() as db:
            keywords.put(db, 1, 2, ["round", str(round)])
            keywords.purge(db)
        assert slm("audit").problems == []


def test_the_log_that_a_long_lived_reader_held_up_shrinks_once_it_leaves(slm):
    slm("remember", text="first")
    log = slm.home / "memory.db-wal"
    with contextlib.closing(apsw.Connection(str(slm.home / "memory.db"))) as reader:
        reader.execute("BEGIN; SELECT count(*) FROM memories").fetchall()
        for number in range(20):
            with slm.engine.store.write() as db:
                facts.put(db, "ballast", chr(ord("a") + number) * 1_000_000)
        assert log.stat().st_size > 20_000_000
    for number in range(2):
        slm("remember", text=f"later {number}")
    assert log.stat().st_size <= 16 << 20
