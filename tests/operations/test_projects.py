import shutil
import sys

import pytest

from slm_hooks.errors import SlmError
from tests.sandbox import git, repository


def seen(slm, folder):
    return [entry.text for entry in slm("list", folder=folder).memories]


def test_namesakes_stay_apart_on_every_read_path(slm, tmp_path):
    one, two = repository(tmp_path / "one" / "api"), repository(tmp_path / "two" / "api")
    own = slm("remember", text="The tapir limit is 10", folder=one).id
    slm("remember", text="Answer in British English", global_=True, folder=one)
    assert seen(slm, two) == ["Answer in British English"]
    assert "The tapir limit is 10" not in slm.texts("tapir limit", folder=two)
    assert "tapir" not in slm("export", folder=two).render()
    for operation, arguments in [
        ("show", {"id": own}),
        ("forget", {"ids": [own]}),
        ("remember", {"text": "x", "replaces": own}),
    ]:
        with pytest.raises(SlmError, match="no memory"):
            slm(operation, folder=two, **arguments)
    asked = slm("recall", query="tapir limit", all_projects=True, folder=two).results[0]
    assert (asked.id, asked.marks) == (own, ["project api"])


def test_the_home_folder_is_no_project_even_as_a_repository(slm, tmp_path):
    home = repository(tmp_path / "user")
    (home / "notes").mkdir()
    assert "outside any project" in slm("remember", text="unfiled", folder=home).render()
    assert seen(slm, tmp_path.anchor) == ["unfiled"]
    assert seen(slm, home / "notes") == seen(slm, slm.project) == []


def test_one_project_through_subfolders_worktrees_links_renames_and_remotes(slm, tmp_path):
    project = slm.project
    git(project, "commit", "--allow-empty", "-qm", "first")
    git(project, "remote", "add", "origin", "git@example.invalid:team/app.git")
    slm("remember", text="kept")
    (project / "src").mkdir()
    git(project, "worktree", "add", "-qb", "feature", str(tmp_path / "tree"))
    assert seen(slm, project / "src") == seen(slm, tmp_path / "tree") == ["kept"]
    assert slm("show", id=slm("remember", text="kept", key="k", folder=tmp_path / "tree").id).branch == "main"
    if sys.platform != "win32":
        (tmp_path / "link").symlink_to(project)
        assert seen(slm, tmp_path / "link") == ["kept"]

    clone = repository(tmp_path / "clone")
    git(clone, "remote", "add", "origin", "https://example.invalid/Team/app")
    assert seen(slm, clone) == ["kept"]

    git(project, "remote", "set-url", "origin", "https://example.invalid/elsewhere/app")
    renamed = project.rename(tmp_path / "renamed")
    assert seen(slm, repository(project)) == []
    assert seen(slm, renamed) == ["kept"]


def test_a_folder_keeps_its_memories_when_it_becomes_a_repository(slm, tmp_path):
    (plain := tmp_path / "plain").mkdir()
    slm("remember", text="kept", folder=plain)
    assert seen(slm, repository(plain)) == ["kept"]


def test_a_repository_restored_in_place_is_recognised(slm, tmp_path):
    slm("remember", text="kept")
    shutil.copytree(slm.project.rename(tmp_path / "backup"), slm.project)
    assert seen(slm, slm.project) == ["kept"]


def test_projects_are_joined_on_request(slm, tmp_path):
    (before := tmp_path / "before").mkdir()
    slm("remember", text="The tapir limit is 10", folder=before)
    after = before.rename(tmp_path / "after")
    assert seen(slm, after) == []
    with pytest.raises(SlmError, match="0 other projects"):
        slm("project join", project="befor", folder=after)
    slm("project join", project="before", folder=after)
    assert [entry.text for entry in slm("forget", query="tapir", folder=after).preview] == [
        "The tapir limit is 10"
    ]
    assert slm("audit").ok
