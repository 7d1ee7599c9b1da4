"""Secrets that an earlier version stored are masked on every way out, until `scrub` takes them off the disk."""

import pytest

from slm_mcp.ingest import saving
from slm_mcp.text.redact import Redacted
from tests.sandbox import files_with, git

SECRET, FIXED = "Zq7vK2mXp9Lw", "Hj4nT8wQr2Zc"
NOTE = f"The walrus database is reached with DB_PASSWORD={SECRET}"
FIX = f"`rake db` failed with: denied\nIt passed after editing config/database.yml (`pw: {FIXED}` to `pw: otter`)."


@pytest.fixture
def old(machine, monkeypatch):
    """A store as an older masker left it. A backup has a secret that the store no longer has."""
    slm = machine()
    with monkeypatch.context() as patch:
        patch.setattr(saving, "redact", lambda text: Redacted(text, 0))
        patch.setattr(saving, "without_values", str)
        slm("remember", text="Nothing secret here")
        slm("remember", text=NOTE, pin=True, tags=[f"token={SECRET}"])
        slm.load(
            [
                {"text": NOTE, "session": "s", "speaker": "user"},
                {"text": FIX, "kind": "fix", "source": "tool"},
            ]
        )
        with slm.engine.store.write() as db:
            db.execute("INSERT INTO unmasked (memory) SELECT num FROM memories")
        slm("backup")
        slm("remember", text=f"Only in a backup: API_TOKEN={SECRET}")
    with slm.engine.store.write() as db:
        db.execute("INSERT OR IGNORE INTO unmasked (memory) SELECT num FROM memories")
    slm("backup restore")
    return slm


def test_no_way_out_shows_them(old, talk, remote):
    id = old("list", kind="note").memories[0].id
    replies = [old("recall", query="walrus database"), old("show", id=id), old("history", id=id)]
    replies += [old(name) for name in ("list", "export", "conversations", "events", "review", "scrub")]
    old("share", id=id)
    old("sync")
    said = [
        *(reply.model_dump_json() + reply.render() for reply in replies),
        talk(on=old).fire("SessionStart"),
        git(remote, "log", "-p", "--all"),
        *(path.read_text() for path in old.project.glob(".slm/*")),
    ]
    assert [text for text in said if SECRET in text or FIXED in text] == []
    assert all("walrus" in text for text in said[-3:])
    assert "memory.db" in " ".join(files_with(old.home, SECRET))  # nothing was rewritten unasked


def test_status_offers_a_scrub_that_previews_and_then_clears_every_file(old):
    assert "3 memories hold secrets" in old("status").render()
    preview = old("scrub")
    assert (len(preview.memories), len(preview.backups), preview.done) == (4, 2, False)
    assert "DB_PASSWORD=[redacted]" in preview.render()
    before = old("export").render()
    old("scrub", confirm=True)
    assert files_with(old.home, SECRET) == files_with(old.home, FIXED) == []
    assert (old("export").render(), old("audit").ok, old("status").warnings) == (before, True, [])
    assert old("scrub").question is None
    old("backup restore", name=old("backup list").backups[0].name)
    assert (old("list").total, old("audit").ok) == (5, True)
