import contextlib
import json
import tarfile
from pathlib import Path

import apsw
import pytest

from slm_mcp.store.memories import fingerprint
from tests.sandbox import files_with
from tests.store.formats.build import contents

SAVED = sorted(Path(__file__).with_name("formats").glob("*.tar.xz"))


@pytest.mark.parametrize("saved", SAVED, ids=lambda path: path.name)
def test_a_store_of_each_format_opens_whole(slm, saved):
    with tarfile.open(saved) as archive:
        archive.extractall(slm.home, filter="data")
    expected = json.loads((slm.home / "expected.json").read_text())
    slm.project, slm.now = Path.home(), 1_800_000_000
    found = contents(slm)
    for then, now in zip(expected.pop("memories"), found.pop("memories"), strict=True):
        assert then.items() <= now.items()
    assert found == expected
    assert slm("audit").ok
    assert slm("remember", text="Staging listens on port 7000", key="port").replaced


def test_what_format_1_knew_of_off_and_secrets_still_holds(slm, talk, tmp_path):
    with tarfile.open(SAVED[0]) as archive:
        archive.extractall(slm.home, filter="data")
    (folder := tmp_path / "client").mkdir()
    parent = talk()
    parent.user("Always feed the wombat.")
    text = "The walrus is reached with DB_PASSWORD=Zq7vK2mXp9Lw"
    with contextlib.closing(apsw.Connection(str(slm.home / "memory.db"))) as db:
        db.execute("INSERT INTO projects VALUES (7, 'client'); INSERT INTO pauses VALUES (7, NULL, 5, NULL)")
        db.execute("INSERT INTO checkouts (project, folder) VALUES (7, ?)", (str(folder),))
        db.execute("INSERT INTO pauses VALUES (1, ?, 0, NULL)", (parent.id,))
        row = (parent.id, str(Path.home()), str(parent.path))
        db.execute(
            "INSERT INTO conversations VALUES (?, 'claude-code', 1, ?, ?, 0, 1, NULL, NULL, 'closed', 1)", row
        )
        db.execute("UPDATE memories SET text = ?, digest = ? WHERE num = 1", (text, fingerprint(text)))
    assert slm("status", folder=folder).automatic.off
    fork = talk()
    fork.fork_from(parent)
    fork.exchange("Talk about zebras")
    assert (files_with(slm.home, "wombat"), bool(files_with(slm.home, "zebra"))) == ([], True)
    assert "slm scrub" in slm("status").render()
    assert "DB_PASSWORD=[redacted]" in slm("export", folder=Path.home()).render()
    slm("scrub", confirm=True)
    assert files_with(slm.home, "Zq7vK2mXp9Lw") == []
    slm("backup restore")
    assert (slm("status", folder=folder).automatic.off, slm("audit").ok) == (True, True)
