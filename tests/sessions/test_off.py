"""What is said while memory is off is never stored: off follows the records and the place."""

import json
import shutil
import time
from pathlib import Path

import pytest

from tests.sandbox import files_with, git, repository
from tests.sessions.writers import WRITERS, Codex, Gemini

PRIVATE, PUBLIC = "Always feed the wombat by hand.", "Talk about the zebras"


def heard(slm):
    slm.settle()
    return [word for word in ("wombat", "zebra") if files_with(slm.home, word)]


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("way", ["variable", "command", "project"])
def test_a_fork_does_not_bring_in_what_its_parent_said_while_off(slm, talk, tmp_path, way, killed):
    parent, off = talk(), way == "variable"
    parent.fire("SessionStart", off=off)
    if not off:
        slm("off", conversation="last" if way == "command" else None)
    parent.user(PRIVATE)
    parent.run("make wombat", "make: error: no wombat here", 2)
    parent.edit("Makefile", "a", "b")
    parent.run("make wombat")
    parent.assistant("The wombat is fed.")
    if not killed:
        parent.fire("Stop", off=off)
    fork = talk(folder=repository(tmp_path / "elsewhere"))
    fork.fork_from(parent)
    fork.fire("SessionStart", source="fork")
    fork.exchange(PUBLIC)
    fork.fire("SessionEnd")
    assert heard(slm) == ["zebra"]


def test_a_codex_fork_that_copies_turns_under_new_times_is_read_from_its_own(slm, talk):
    def id_at(seconds):
        digits = f"{int(seconds * 1000):012x}"
        return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"

    fork, now = talk(Codex), time.time()
    fork.path.write_text("")
    fork.write(
        type="session_meta", payload={"id": id_at(now), "cwd": str(slm.project), "forked_from_id": "p"}
    )
    for began, prompt in ((now - 60, PRIVATE), (now + 1, PUBLIC)):
        fork.write(type="turn_context", payload={"turn_id": id_at(began), "cwd": str(slm.project)})
        fork.user(prompt)
    fork.fire("Stop")
    assert heard(slm) == ["zebra"]


@pytest.mark.parametrize("store", ["whole", "deleted", "deleted with its backups"])
@pytest.mark.parametrize("still_off", [False, True])
def test_off_outlives_a_restore(slm, talk, tmp_path, store, still_off):
    conversation = talk()
    conversation.exchange(PUBLIC)
    backup = shutil.copy(slm("backup").path, tmp_path / "copy.db")
    slm("off")
    conversation.exchange(PRIVATE)
    if not still_off:
        slm("on")
    slm.restart()
    if store != "whole":
        (slm.home / "memory.db").unlink()
    if store == "deleted with its backups":
        shutil.rmtree(slm.home / "backups")
        assert slm("status").automatic.off == still_off
    slm("backup restore", name=str(backup))
    assert slm("status").automatic.off == still_off
    conversation.exchange("And now for something else")
    slm("on")
    slm("import", path=str(conversation.path))
    assert heard(slm) == ["zebra"]


def test_restoring_a_backup_made_while_off_does_not_switch_off_again(slm):
    slm("off")
    slm("backup")
    slm("on")
    slm("backup restore")
    assert not slm("status").automatic.off


@pytest.mark.parametrize("inner", ["folder", "repository", "folder in use"])
def test_off_covers_all_that_lies_in_the_folder(slm, talk, tmp_path, inner):
    below = tmp_path / "client" / "part"
    below.mkdir(parents=True)
    if inner == "repository":
        repository(below)
    if inner == "folder in use":
        slm("remember", text="A rule of its own", pin=True, folder=below)
    slm("off", folder=below.parent)
    conversation = talk(folder=below)
    assert conversation.exchange(PRIVATE) == ""
    assert slm("status", folder=below).automatic.off
    if inner != "folder":
        assert f"was run in {below.parent}" in slm("on", folder=below).render()
    slm("on", folder=below.parent)
    conversation.exchange(PUBLIC)
    slm("import", path=str(conversation.path), folder=below)
    assert heard(slm) == ["zebra"]


@pytest.mark.parametrize("writer", WRITERS)
def test_a_change_of_folder_into_an_off_project_and_back(slm, talk, tmp_path, writer):
    slm("remember", text="The wallaby lives in pen 4")
    slm("off", folder=(secret := repository(tmp_path / "secret")))
    conversation = talk(writer)
    conversation.fire("SessionStart")
    conversation.folder = secret
    assert conversation.exchange(f"Where does the wallaby live? {PRIVATE}", "The wombat is fed.") == ""
    conversation.folder = slm.project
    conversation.exchange(PUBLIC)
    slm("import", path=str(conversation.path))
    assert heard(slm) == ["zebra"]


@pytest.mark.parametrize("writer", WRITERS)
def test_an_exchange_that_touches_an_off_project_is_withheld_whole(slm, talk, tmp_path, writer):
    slm("off", folder=(secret := repository(tmp_path / "secret")))
    conversation = talk(writer)
    conversation.user(PRIVATE)
    conversation.edit(str(secret / "pen.py"), "a", "b")
    conversation.fire("Stop")  # as when another conversation starts, in the middle of this one's answer
    conversation.assistant("The wombat is fed.")
    conversation.exchange(PUBLIC)
    assert heard(slm) == ["zebra"]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "command",
    [
        "cat ../secret/pen.py",
        "git -C ../secret log",
        "cd .. && cd secret && ls",
        "sed -i s/a/b/ '{}'/*.py",
        'grep -r x "{}/the pens"',
    ],
)
def test_a_command_that_names_an_off_project_withholds_its_exchange(slm, talk, writer, command):
    slm("off", folder=(secret := repository(slm.project.parent / "secret")))
    (secret / "the pens").mkdir()
    conversation = talk(writer)
    conversation.user("Look next door")
    conversation.run(command.format(secret))
    conversation.assistant("The wombat is fed.")
    conversation.user(PUBLIC)
    conversation.run("cat ../secretary/a.py /etc/hosts && echo secret")
    conversation.fire("Stop")
    assert heard(slm) == ["zebra"]


@pytest.mark.parametrize("way", ["mention", "search", "task", "subagent"])
def test_an_off_project_that_is_reached_without_a_command(slm, talk, way):
    slm("off", folder=(secret := repository(slm.project.parent / "secret")))
    conversation = talk()
    conversation.fire("SessionStart")
    conversation.user("Explain @../secret/pen.py" if way == "mention" else "Look next door")
    if way == "subagent":
        given = {"file_path": str(secret / "pen.py")}
        conversation.fire("PostToolUse", agent_id="a1", tool_name="Read", tool_input=given)
    elif way != "mention":
        call = (
            ("Grep", {"path": str(secret)})
            if way == "search"
            else ("Agent", {"prompt": f"Read {secret} well"})
        )
        conversation.result(conversation.call(*call), "Found.")
    conversation.assistant("The wombat is fed.")
    conversation.exchange(PUBLIC)
    assert heard(slm) == ["zebra"]


def test_a_commit_made_while_off_stays_out_of_the_summary(slm, talk):
    conversation = talk()
    conversation.exchange(PUBLIC)
    conversation.exchange("`slm off`")
    git(slm.project, "commit", "--allow-empty", "-m", "Feed the wombat")
    conversation.exchange("slm on")
    conversation.exchange("Carry on with the work", "Done with it.")
    conversation.fire("SessionEnd")
    assert slm("list", kind="summary").total == 1
    assert heard(slm) == ["zebra"]


def test_a_conversation_of_an_off_project_that_is_resumed_elsewhere(slm, talk, tmp_path):
    slm("off")
    conversation = talk(Gemini)
    conversation.fire("SessionStart")
    conversation.user(PRIVATE)
    conversation.folder = repository(tmp_path / "elsewhere")
    conversation.fire("SessionStart", source="resume")
    conversation.exchange(PUBLIC)
    assert heard(slm) == ["zebra"]


def test_off_follows_a_rename_and_a_clone_and_stays_with_the_folder(slm, tmp_path):
    git(slm.project, "remote", "add", "origin", "git@example.invalid:a/b")
    slm("off")
    git(clone := repository(tmp_path / "clone"), "remote", "add", "origin", "git@example.invalid:a/b")
    renamed = slm.project.rename(tmp_path / "renamed")
    git(clone, "remote", "set-url", "origin", "git@example.invalid:a/c")
    folders = (renamed, clone, repository(slm.project))
    git(clone, "remote", "set-url", "origin", "git@example.invalid:a/b")
    assert [slm("status", folder=folder).automatic.off for folder in folders] == [True, True, True]
    git(clone, "remote", "set-url", "origin", "git@example.invalid:a/c")
    slm("on")
    assert [slm("status", folder=folder).automatic.off for folder in folders] == [True, True, False]


@pytest.mark.parametrize("inner", ["", "folder", "repository"])
@pytest.mark.parametrize("destination", ["beside", "into a repository"])
def test_off_follows_a_renamed_folder_without_git(slm, talk, tmp_path, inner, destination):
    (tmp_path / "client" / inner).mkdir(parents=True)
    if inner == "repository":
        repository(tmp_path / "client" / inner)
    slm("off", folder=tmp_path / "client")
    renamed = (tmp_path / "client").rename((tmp_path if destination == "beside" else slm.project) / "renamed")
    conversation = talk(folder=renamed / inner)
    conversation.exchange(PRIVATE)
    assert slm("status", folder=renamed / inner).automatic.off
    assert not slm("status", folder=shutil.copytree(renamed, tmp_path / "copy")).automatic.off
    slm("on", folder=renamed)
    conversation.exchange(PUBLIC)
    assert heard(slm) == ["zebra"]


def test_off_under_a_clock_that_was_ahead(slm, talk):
    slm.now = time.time() + 365 * 86400
    slm("off")
    slm.now = None
    conversation = talk()
    conversation.exchange(PRIVATE)
    slm("on")
    conversation.exchange(PUBLIC)
    slm("import", path=str(conversation.path))
    assert heard(slm) == ["zebra"]


def test_a_transcript_is_not_imported_before_the_spool_has_said_that_it_was_off(slm, talk):
    conversation = talk()
    conversation.user(PRIVATE)
    (slm.home / "spool").mkdir()
    pointer = ["claude-code", "Stop", "off", conversation.payload()]
    (slm.home / "spool" / "a.json").write_text(json.dumps(pointer))
    with pytest.raises(Exception, match="memory is off"):
        slm("import", path=str(conversation.path))
    assert heard(slm) == []


def test_off_in_the_home_folder_says_that_it_leaves_projects_on(slm):
    assert "outside any project is off" in slm("off", folder=Path.home()).render()
    assert not slm("status").automatic.off
