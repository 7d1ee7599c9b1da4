"""Nothing that was acknowledged is lost to a restore, a deleted file, damage or a wrong clock."""

import json
import random
import shutil
import subprocess
import sys
import time

import pytest

from slm_hooks.errors import SlmError
from slm_mcp.lifecycle import ledger
from tests.sandbox import files_with

BLOCK = 4096
posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows does not let an open file be deleted")


def texts(slm):
    return sorted(entry.text for entry in slm("list", limit=999).memories)


def backups(slm, reason):
    return [one for one in slm("backup list").backups if one.reason == reason]


@pytest.mark.parametrize("change", ["note", "pin"])
def test_restores_in_a_row_keep_the_original_store(slm, change):
    id = slm("remember", text="first").id
    slm("backup")
    slm("remember", text="second") if change == "note" else slm("pin", id=id)
    before = slm("export").render()
    original = slm("backup restore").replaced
    for _ in range(5):
        slm("backup restore")
    assert len(backups(slm, "before-restore")) == 3
    slm("backup restore", name=original)
    assert slm("export").render() == before


def test_a_backup_with_the_only_copy_of_a_note_is_not_rotated_away(slm):
    old = slm("backup").name
    slm("remember", text="only here")
    only = slm("backup").name
    slm.restart()
    (slm.home / "memory.db").unlink()
    slm("backup restore", name=old)
    for _ in range(7):
        slm("backup")
    assert len(backups(slm, "manual")) == 6
    slm("backup restore", name=only)
    assert texts(slm) == ["only here"]


def test_a_backup_made_under_a_clock_a_year_ahead_does_not_stay_the_latest(slm):
    slm.now = time.time() + 365 * 86400
    future = slm("backup").name
    slm.now = None
    slm("remember", text="precious")
    latest = slm("backup").name
    assert slm("backup list").backups[0].name == latest
    assert slm("backup restore").memories == 1
    for _ in range(4):
        slm("backup")
    assert future not in [one.name for one in slm("backup list").backups]


@posix
@pytest.mark.parametrize("pattern", ["memory.db", "memory.db*"])
def test_starting_afresh_under_a_running_daemon(slm, pattern):
    slm("remember", text="the old walrus")
    assert slm.texts("walrus")
    slm("backup")
    for path in slm.home.glob(pattern):
        path.unlink()
    with pytest.raises(SlmError, match="slm backup restore"):
        slm("remember", text="must not be acknowledged")
    shutil.rmtree(slm.home / "backups")
    slm("remember", text="the new walrus")
    assert slm.texts("walrus") == ["the new walrus"]
    slm.restart()
    assert (texts(slm), slm("audit").ok) == (["the new walrus"], True)


@posix
def test_a_store_that_is_swapped_by_hand_is_followed_and_both_stay_whole(slm, tmp_path):
    slm("remember", text="first")
    backup = slm("backup").path
    slm("remember", text="second")
    aside = (slm.home / "memory.db").rename(tmp_path / "aside.db")
    shutil.copy(backup, slm.home / "memory.db")
    slm("remember", text="third")
    assert (texts(slm), slm("audit").ok) == (["first", "third"], True)
    slm("backup restore", name=str(aside))
    assert texts(slm) == ["first", "second"]


@posix
def test_a_deleted_log_loses_nothing(slm, tmp_path):
    slm("remember", text="first")
    (slm.home / "memory.db-wal").unlink()
    slm("remember", text="second")
    assert files_with(slm.home, "first") and files_with(slm.home, "second")  # noqa: PT018


@pytest.fixture
def filled(slm):
    """The texts of a closed store. Some are long enough to overflow their page."""
    chance = random.Random(4)
    saved = [
        f"note {number:03} "
        + " ".join(chance.choices(["alder", "birch", "cedar"], k=20 if number % 50 else 3000))
        for number in range(1, 301)
    ]
    slm.engine.embedder = lambda wait=True: None
    slm.load({"text": text} for text in saved)
    ledger.update(slm.engine.store)
    slm.restart()
    slm.engine.embedder = lambda wait=True: None
    return saved


def wipe(slm, start):
    with (slm.home / "memory.db").open("rb+") as file:
        file.seek(start)
        file.write(bytes(BLOCK))
    return (slm.home / "memory.db").read_bytes()


def block_of(slm, text):
    return (slm.home / "memory.db").read_bytes().index(text[:40].encode()) // BLOCK * BLOCK


@pytest.mark.parametrize("half", [0, 1])
def test_repair_saves_every_text_that_is_intact(slm, filled, half):
    data = wipe(slm, block_of(slm, filled[120]) // (2 * BLOCK) * 2 * BLOCK + half * BLOCK)
    intact = [text for text in filled if text.encode() in data or len(text) > BLOCK]
    repaired = slm("repair")
    assert len(intact) - 2 <= repaired.memories < 300  # a row's other fields may lie across the edge
    assert (len(repaired.lost), repaired.failure) == (300 - repaired.memories, None)
    assert set(texts(slm)) <= set(intact)
    assert slm("audit").ok
    assert (slm.home / "backups" / f"{backups(slm, 'damaged')[0].name}.db").read_bytes() == data


def test_repair_fills_the_gap_from_a_backup(slm, filled):
    slm("backup")
    slm("remember", text="since the backup")
    slm.restart()
    wipe(slm, block_of(slm, filled[120]))
    repaired = slm("repair")
    assert (repaired.lost, repaired.from_backups > 0) == ([], True)
    assert texts(slm) == [*filled, "since the backup"]


@pytest.mark.parametrize("share", [0.5, 0.7])
def test_a_file_that_is_cut_short_is_filled_from_a_backup_and_says_so(slm, filled, share):
    slm("backup")
    slm.restart()
    with (slm.home / "memory.db").open("rb+") as file:
        file.truncate(int(file.seek(0, 2) * share) // BLOCK * BLOCK)
    exported = slm("export")
    assert (len(exported.memories), "may be missing" in exported.failure) == (len(filled), True)
    assert "may be lost" in slm("repair").render()
    assert (texts(slm), slm("audit").ok) == (filled, True)


def test_whichever_block_is_wiped_repair_leaves_a_sound_store(slm, filled, tmp_path):
    sound = shutil.copy(slm.home / "memory.db", tmp_path / "sound.db")
    blocks = range(0, sound.stat().st_size, BLOCK)
    for start in [0, BLOCK, *random.Random(1).sample(blocks, 14)]:
        slm.engine.store.close()
        shutil.rmtree(slm.home / "backups", ignore_errors=True)
        shutil.copy(sound, slm.home / "memory.db")
        wipe(slm, start)
        repaired = slm("repair")
        assert (repaired.failure, slm("audit").ok) == (None, True), start
        assert set(texts(slm)) <= set(filled), start
        assert len(texts(slm)) >= 275, start


def test_export_gives_what_can_be_read_and_says_what_cannot(slm, filled):
    data = wipe(slm, block_of(slm, filled[120]) // (2 * BLOCK) * 2 * BLOCK)
    exported = slm("export")
    assert 275 <= len(exported.memories) < 300
    assert "slm repair" in exported.failure
    assert (slm.home / "memory.db").read_bytes() == data


def test_the_start_hook_tells_the_user_of_damage(box):
    box.json("remember", "Always feed the walrus", "--pin")
    box.close()
    wipe(box, block_of(box, "Always feed the walrus"))
    payload = json.dumps({"session_id": "a", "cwd": str(box.project)})
    hook = [sys.executable, "-m", "slm_hooks.hook", "claude-code", "SessionStart"]
    done = subprocess.run(
        hook, input=payload, env=box.env | {"SLM_HOOK_SECONDS": "60"}, capture_output=True, text=True
    )
    assert "slm repair" in json.loads(done.stdout)["systemMessage"]


def test_forget_keeps_the_rest_of_a_damaged_backup(slm, filled):
    slm("backup")
    slm("remember", text="only in the damaged store")
    slm.restart()
    wipe(slm, 0)
    slm("backup restore")
    slm("forget", ids=[next(one.id for one in slm("list", limit=999).memories if one.text == filled[7])])
    assert files_with(slm.home, filled[7][:12]) == []
    slm("backup restore", name=backups(slm, "salvaged")[0].name)
    assert texts(slm) == [*filled[:7], *filled[8:], "only in the damaged store"]
