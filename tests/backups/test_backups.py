import contextlib
import os
import shutil
import threading

import apsw
import pytest

from slm_hooks.errors import SlmError
from slm_mcp.ingest import saving
from slm_mcp.lifecycle import backups
from slm_mcp.store import memories, schema, snapshots
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Store, plain
from tests.sandbox import files_with, repository

DAY = 86_400
SECRET = "the vault is behind the zanzibarquux poster"


def texts(slm, **arguments):
    return sorted(entry.text for entry in slm("list", **arguments).memories)


def reasons(slm):
    return [backup.reason for backup in slm("backup list").backups]


def wreck(slm, how):
    slm.restart()
    path = slm.home / "memory.db"
    if how == "missing":
        path.unlink()
    elif how != "whole":
        path.write_bytes({"empty": b"", "junk": b"junk" * 999, "cut": path.read_bytes()[:9000]}[how])


def test_a_restore_gives_back_every_field_and_can_be_undone(slm):
    first = slm("remember", text="Đ → 🎉 port 5432", key="port", tags=["db"], pin=True).id
    slm("remember", text="port 5433", replaces=first)
    before = slm("export").render()
    assert slm("backup").memories == 2
    slm("remember", text="said afterwards")
    assert slm.texts("said afterwards")[0] == "said afterwards"
    replaced = slm("backup restore").replaced
    assert slm("export").render() == before
    assert "said afterwards" not in slm.texts("said afterwards")
    assert slm("audit").ok
    assert slm("backup restore").memories == 2  # a repeat does not swing back
    slm("backup restore", name=replaced)
    assert "said afterwards" in texts(slm)


@pytest.mark.parametrize("how", ["missing", "empty", "junk", "cut"])
def test_a_lost_store_names_the_command_that_brings_it_back(slm, how):
    slm("remember", text="precious")
    slm("backup")
    wreck(slm, how)
    with pytest.raises(SlmError, match="slm backup restore"):
        slm("remember", text="must not start an empty store")
    slm("backup restore")
    assert slm.texts("precious") == ["precious"]
    assert ("damaged" in reasons(slm)) == (how != "missing")
    assert slm("doctor").ok
    assert ("damaged" in reasons(slm)) == (how != "missing")  # it never knew the note that doctor erased


def test_a_damaged_backup_is_passed_over_and_a_named_one_changes_nothing(slm):
    slm("remember", text="older")
    slm("backup")
    slm("remember", text="newer")
    spoilt = slm("backup")
    os.truncate(spoilt.path, 20_000)
    for name in (spoilt.name, "absent"):
        with pytest.raises(SlmError, match="backup list"):
            slm("backup restore", name=name)
    assert texts(slm) == ["newer", "older"]
    assert slm("backup restore").passed_over == [spoilt.name + ".db"]
    assert texts(slm) == ["older"]


def test_automatic_backups_follow_changes_and_rotate(slm):
    slm.now = 1_800_000_000
    slm.settle()
    assert reasons(slm) == []
    slm("backup")
    for day in range(7):
        slm.now += DAY
        slm("remember", text=f"day {day}")
        slm.settle()
        slm("remember", text=f"later on day {day}")
        slm.settle()
    assert reasons(slm) == ["automatic"] * 5 + ["manual"]
    assert [backup.memories for backup in slm("backup list").backups] == [13, 11, 9, 7, 5, 0]


def test_a_store_that_has_not_changed_is_not_copied_again(slm):
    slm.now = 1_800_000_000
    slm("remember", text="once")
    slm.settle()
    slm.restart()
    slm.now += 2 * DAY
    slm.settle()
    assert reasons(slm) == ["automatic"]


def test_backups_and_restores_amid_other_calls(slm):
    slm("remember", text="constant")
    done, failures = threading.Event(), []

    def work():
        while not done.is_set():
            try:
                slm("remember", text=f"busy {os.urandom(4).hex()}")
                assert "constant" in slm.texts("constant")
            except (SlmError, AssertionError) as error:
                failures.append(error)

    threads = [threading.Thread(target=work) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(3):
            slm("backup")
            slm("backup restore")
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert failures == []
    assert slm("audit").ok


def test_a_migration_is_preceded_by_a_backup_of_the_old_schema(tmp_path):
    known = schema.migrations_in("migrations")
    for migrations in (known, known, {**known, "999_later": "CREATE TABLE later (a)"}):
        store = Store(tmp_path / "memory.db", migrations, tmp_path / "backups")
        with contextlib.closing(store), store.read():
            pass
    [backup] = snapshots.listed(tmp_path / "backups")
    with plain(backup.path) as db:
        assert (backup.reason, db.table_exists(None, "later")) == ("before-migration", False)


def test_a_store_from_a_newer_version_can_be_left_for_a_backup(slm):
    slm("remember", text="precious")
    slm("backup")
    slm.restart()
    with contextlib.closing(apsw.Connection(str(slm.home / "memory.db"))) as db:
        db.execute("INSERT INTO migrations VALUES ('999_later')")
    slm("backup restore")
    assert slm.texts("precious") == ["precious"]


@pytest.mark.parametrize("how", ["whole", "missing", "junk"])
def test_forget_reaches_backups_and_no_restore_undoes_it(slm, tmp_path, how):
    line = {"text": SECRET, "ref": "1"}
    slm("remember", text="kept")
    slm("backup")
    slm.load([line])
    elsewhere = shutil.copy(slm("backup").path, tmp_path / "elsewhere.db")
    assert slm("forget", ids=[slm("recall", query=SECRET).results[0].id]).receipt.verified
    assert files_with(slm.home, "zanzibarq") == []
    wreck(slm, how)
    for name in (str(elsewhere), slm("backup list").backups[-1].name):
        slm("backup restore", name=name)
        assert slm.load([line]).imported == 0
        assert texts(slm) == ["kept"]
        assert files_with(slm.home, "zanzibarq") == []
        assert slm("audit").ok


def test_a_quote_is_cut_from_a_backup_that_is_older_than_the_note(slm):
    slm.load([{"text": f"Well, {SECRET}, you know", "session": "s"}])
    slm("backup")
    with slm.engine.store.write() as db:
        turn = memories.by_nums(db, [1])[0]
        draft = saving.Draft(text=SECRET, project=turn.project, derived_from=(turn.num,))
        note = saving.save(db, Actor("user", turn.at), saving.prepare(draft)).record
    slm("forget", ids=[note.id])
    assert files_with(slm.home, "zanzibarq") == []
    slm("backup restore")
    assert texts(slm) == ["Well, [forgotten], you know"]


def test_a_crash_before_the_backups_are_reached_is_made_good(slm, monkeypatch):
    id = slm("remember", text=SECRET).id
    shutil.copy(slm("backup").path, slm.home / "backups" / "manual.part")
    with monkeypatch.context() as patch:
        patch.setattr(backups, "catch_up", lambda *_: 1 / 0)
        with pytest.raises(SlmError):
            slm("forget", ids=[id])
    assert files_with(slm.home, "zanzibarq")
    slm.restart()
    slm.settle()
    assert files_with(slm.home, "zanzibarq") == []


def test_a_damaged_file_that_holds_an_erased_memory_goes_whole(slm):
    id = slm("remember", text=SECRET).id
    slm("backup")
    slm.restart()
    with (slm.home / "memory.db").open("rb+") as file:
        file.write(b"no longer SQLite")
    slm("backup restore")
    slm.settle()
    assert "damaged" in reasons(slm)
    slm("forget", ids=[id])
    assert files_with(slm.home, "zanzibarq") == []


def test_numbers_given_out_since_the_backup_are_not_given_out_again(slm, tmp_path):
    slm("backup")
    slm("remember", text="lost with the restore")
    number = slm("project list").projects[0].number
    slm("backup restore")
    other = repository(tmp_path / "other")
    slm("remember", text="elsewhere", folder=other)
    assert slm("project list", folder=other).projects[0].number > number
    with slm.engine.store.read() as db:
        assert memories.by_nums(db, [1]) == []


def test_from_the_command_line(box):
    box.json("remember", "precious")
    box.json("backup")
    box.close()
    (box.home / "memory.db").write_bytes(b"junk" * 999)
    assert "slm backup restore" in box.error("recall", "precious")
    assert box.json("backup", "restore")["memories"] == 1
    assert box.json("recall", "precious")["results"][0]["text"] == "precious"
