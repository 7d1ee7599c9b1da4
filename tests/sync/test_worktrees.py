"""Team notes across branches and working trees."""

import shutil
from pathlib import Path

import pytest

from slm_mcp.operations import hook
from slm_mcp.sessions.payloads import Event
from slm_mcp.store import audit, memories
from slm_mcp.store.audit import Actor
from tests.sandbox import git


def listed(slm, folder=None):
    return sorted((e.text, e.kind, e.pinned) for e in slm("list", folder=folder, limit=200).memories)


def briefing(slm, folder):
    told = []
    hook.answer(slm.engine, Event("claude-code", "SessionStart", folder.name, str(folder)), told.append)
    return "".join(told)


def audit_length(slm):
    with slm.engine.store.read() as db:
        return audit.length(db)


def write(folder, name, text):
    (folder / ".slm").mkdir(exist_ok=True)
    (folder / ".slm" / name).write_text(text)


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change", "--allow-empty")


@pytest.fixture
def second(slm, tmp_path):
    commit(slm.project)
    git(slm.project, "worktree", "add", "-qb", "second", str(tmp_path / "second"))
    return tmp_path / "second"


OWN, EDITED = [("Use npm", "rule", True)], [("Use pnpm", "convention", False)]


@pytest.fixture
def shared(slm):
    return Path(slm("share", id=slm("remember", text="Use npm", kind="rule", pin=True).id).path)


def edit(path):
    path.write_text(path.read_text().replace("npm", "pnpm"))


@pytest.mark.parametrize("restarts", [False, True])
def test_a_shared_rule_comes_back_on_a_branch_without_its_file(slm, shared, restarts):
    git(slm.project, "commit", "-qm", "Empty", "--allow-empty")
    git(slm.project, "switch", "-qc", "edited")
    edit(shared)
    commit(slm.project)
    for branch, expected in [("edited", EDITED), ("main", OWN)] * 2:
        git(slm.project, "switch", "-q", branch)
        if restarts:
            slm.restart()
        assert listed(slm) == expected
    assert slm("audit").ok


def test_a_rule_that_an_earlier_release_lost_comes_back(slm, shared):
    shared.unlink()
    with slm.engine.store.write() as db:
        [own] = memories.select(db, "pinned")
        memories.update(db, Actor("repository", 1.0), "supersede", own, status="superseded", ended=1.0)
    slm.restart()
    assert listed(slm) == OWN


@pytest.mark.parametrize("team_edits", [False, True])
def test_a_rule_that_its_author_corrected_stays_corrected(slm, shared, team_edits):
    if team_edits:
        edit(shared)
    slm("edit", id=slm("list").memories[0].id, text="Use bun")
    shared.unlink()
    assert [text for text, *_ in listed(slm)] == ["Use bun"]


def test_a_rule_comes_back_on_the_authors_other_machine_too(machine):
    desk, laptop = machine(), machine()
    path = Path(desk("share", id=desk("remember", text="Use npm", kind="rule", pin=True).id).path)
    desk("sync")
    laptop("sync")
    write(laptop.project, path.name, path.read_text())
    assert listed(laptop) == OWN
    edit(path)
    desk("sync")
    laptop("sync")
    assert (listed(desk), listed(laptop)) == (EDITED, OWN)


def test_alternating_reads_write_nothing_and_each_tree_is_told_its_own(slm, second):
    write(slm.project, "main.md", "---\nkind: convention\n---\nThe walrus service deploys on Fridays")
    for number in range(200):
        write(second, f"{number}.md", f"---\nkind: convention\n---\nThe walrus service has part {number}")

    def read_both():
        assert [slm("list", folder=folder).total for folder in (slm.project, second)] == [1, 200]

    read_both()
    before = audit_length(slm)
    for _ in range(2):
        read_both()
        slm.restart()
    assert audit_length(slm) == before
    assert slm.texts("walrus service") == ["The walrus service deploys on Fridays"]
    assert not any("Fridays" in text for text in slm.texts("walrus deploys on Fridays", folder=second))
    assert briefing(slm, slm.project).count("walrus") == 1
    (slm.project / ".slm" / "main.md").unlink()
    assert listed(slm) == []


def test_two_versions_of_a_file_each_hold_in_their_own_tree(slm, second):
    for folder, port in ((slm.project, 5432), (second, 5433)):
        write(folder, "db.md", f"---\nkind: decision\n---\nStaging uses port {port}")
        slm("list", folder=folder)
    before = audit_length(slm)
    for folder, port in ((slm.project, 5432), (second, 5433)):
        [found] = slm("recall", query="staging port", folder=folder).results
        assert (found.text, found.marks) == (f"Staging uses port {port}", [])
        assert str(port) in briefing(slm, folder)
    assert slm("show", id=found.id).marks == ["only in another working tree"]
    assert audit_length(slm) == before


def test_the_authors_rule_holds_in_the_tree_that_has_not_edited_it(slm, second, shared):
    write(second, shared.name, shared.read_text())
    edit(second / ".slm" / shared.name)
    assert (listed(slm), listed(slm, second)) == (OWN, EDITED)
    before = audit_length(slm)
    assert (listed(slm), listed(slm, second)) == (OWN, EDITED)
    assert audit_length(slm) == before
    assert "Use npm" not in briefing(slm, second)


def test_a_note_shared_in_one_tree_is_still_the_users_in_the_other(slm, second):
    id = slm("remember", text="Use npm", kind="rule", pin=True).id
    assert listed(slm, second) == OWN
    slm("share", id=id)
    assert listed(slm) == listed(slm, second) == OWN


def test_remembering_what_only_another_tree_says_makes_a_note_here(slm, second):
    write(second, "a.md", "Use npm")
    slm("list", folder=second)
    slm("remember", text="Use npm", kind="rule", pin=True)
    assert listed(slm) == OWN


def test_the_notes_of_a_removed_tree_are_retired(slm, second):
    write(second, "a.md", "Only there")
    [note] = slm("list", folder=second).memories
    shutil.rmtree(second)
    slm.restart()
    assert slm("show", id=note.id).status == "superseded"
