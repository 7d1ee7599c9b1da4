"""What `remember` says of earlier notes, and what it leaves for the next search."""

import pytest

from slm_hooks.errors import SlmError
from slm_mcp.ingest.embedding import BATCH
from slm_mcp.store import jobs

OLD = "Thumbnails are resized with ImageMagick in the upload worker"
NEW = "The upload worker resizes thumbnails with libvips, as ImageMagick was too slow"


def similar(slm, text, **options):
    return [entry.text for entry in slm("remember", text=text, **options).similar]


@pytest.mark.parametrize(
    ("old", "new"), [(OLD, NEW), ("缩略图在上传时用ImageMagick生成", "缩略图改在上传时用libvips生成")]
)
def test_a_note_on_the_same_matter_is_named_and_no_other(slm, old, new):
    assert similar(slm, old) == []
    assert similar(slm, "The worker pool has eight threads") == []
    assert similar(slm, "数据库每天凌晨三点备份") == []
    assert similar(slm, new) == [old]


@pytest.mark.parametrize("removal", ["retract", "forget"])
def test_what_has_gone_is_not_named(slm, removal):
    id = slm("remember", text=OLD).id
    slm(removal, **({"id": id} if removal == "retract" else {"ids": [id]}))
    assert similar(slm, NEW) == []


def test_a_restored_note_is_named_again_and_after_a_restart(slm):
    id = slm("remember", text=OLD).id
    slm("retract", id=id)
    similar(slm, "Something else entirely")
    slm("restore", id=id)
    assert similar(slm, NEW) == [OLD]
    slm.restart()
    assert similar(slm, NEW) == [OLD]


def test_turns_and_other_projects_are_not_named(slm, tmp_path):
    (tmp_path / "other").mkdir()
    slm("remember", text=OLD, folder=tmp_path / "other")
    slm.load([{"text": OLD, "session": "s"}])
    assert similar(slm, NEW) == []


def waiting(slm):
    with slm.engine.store.read() as db:
        return jobs.backlog(db, jobs.EMBED).waiting


def test_a_burst_of_notes_is_all_found_by_meaning_at_once(slm):
    slm.engine.embedder()
    slm("remember", text="The puppy is called Biscuit")
    for number in range(3 * BATCH):
        slm("remember", text=f"Release {number} passed its checks")
        assert waiting(slm) <= BATCH + 1
    reply = slm("recall", query="dog's name")
    assert (reply.results[0].text, reply.degraded, waiting(slm)) == ("The puppy is called Biscuit", [], 0)


def test_a_new_note_is_found_by_meaning_ahead_of_a_backlog(slm):
    slm.load({"text": f"Release {number} passed its checks"} for number in range(3 * BATCH))
    slm("remember", text="The puppy is called Biscuit")
    with slm.engine.store.write() as db:
        for num in range(1000, 1000 + 3 * BATCH):
            jobs.queue(db, jobs.EMBED, num, 0)
    assert slm.texts("dog's name")[0] == "The puppy is called Biscuit"


@pytest.mark.parametrize("text", ["\u200b\u200b", "<private>all of it</private>"])
def test_a_note_of_which_nothing_would_be_left_is_refused(slm, text):
    with pytest.raises(SlmError, match="nothing would be kept"):
        slm("remember", text=text)
    assert slm("list").total == 0


def test_a_date_in_the_future_is_pointed_out(slm):
    slm.now = 1_800_000_000
    assert "in the future" in slm("remember", text=OLD, at="2099-01-01").render()
