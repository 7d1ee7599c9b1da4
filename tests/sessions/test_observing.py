import time

import pytest

from slm_mcp.sessions.file_events import watch_plan
from slm_mcp.sessions.observing import Watcher
from tests.sandbox import eventually


def observed(slm):
    slm.engine.part(Watcher).flush()
    with slm.engine.store.read() as db:
        return db.execute("SELECT path, conversation FROM observations ORDER BY at, path").fetchall()


def test_an_assistants_edits_are_observed_once_in_five_minutes(slm, talk, tmp_path):
    (slm.project / ".gitignore").write_text("dist/\n")
    conversation, start = talk(), time.time()
    for seconds, path in [
        (0, "a.py"),
        (1, "dist/b.js"),
        (2, str(tmp_path / "c.py")),
        (299, "a.py"),
        (301, "a.py"),
    ]:
        slm.now = start + seconds
        conversation.fire("PostToolUse", tool_name="Write", tool_input={"file_path": path})
    assert observed(slm) == [("a.py", conversation.id)] * 2


def test_the_users_edits_are_observed_while_a_conversation_is_open(slm, talk):
    (slm.project / ".gitignore").write_text("*.log\n")
    (slm.project / "src").mkdir()
    conversation = talk()
    conversation.fire("SessionStart")
    conversation.user("Review my change")
    for name in ("src/run.log", "src/.mine.py.swp", "src/mine.py", "src/mine.py"):
        (slm.project / name).write_text("x")
    assert eventually(lambda: observed(slm)) == [("src/mine.py", None)]
    conversation.fire("SessionEnd")
    assert slm.engine.part(Watcher)._watches == {}
    assert "Also changed meanwhile: src/mine.py" in talk().fire("SessionStart")


def test_ignored_trees_are_not_watched(slm):
    for folder in ("src/deep/__pycache__", "packages/web/node_modules/left-pad", "packages/web/src"):
        (slm.project / folder).mkdir(parents=True)
    assert watch_plan(slm.project) == [
        ("", False),
        ("packages/", False),
        ("src/", True),
        ("packages/web/", False),
        ("packages/web/src/", True),
    ]


def test_a_folder_made_during_the_conversation_is_watched_too(slm, talk):
    talk().fire("SessionStart")
    (slm.project / "lib").mkdir()
    assert eventually(lambda: (slm.project / "lib/new.py").write_text("x") and observed(slm)) == [
        ("lib/new.py", None)
    ]


@pytest.mark.parametrize(("files", "kept"), [(200, 200), (201, 0)])
def test_a_burst_of_changes_is_not_someones_work(slm, talk, monkeypatch, files, kept):
    talk().fire("SessionStart")
    [watch] = slm.engine.part(Watcher)._watches.values()
    monkeypatch.setattr(watch.events, "take", lambda: {f"{n}.py": time.time() for n in range(files)})
    assert len(observed(slm)) == kept


def test_observations_are_kept_for_thirty_days(slm, talk):
    slm.now = 1_800_000_000
    talk().fire("PostToolUse", tool_name="Write", tool_input={"file_path": "a.py"})
    for seconds, kept in ((30 * 86_400 - 1, 1), (2, 0)):
        slm.now += seconds
        talk().fire("SessionStart")
        assert len(observed(slm)) == kept
