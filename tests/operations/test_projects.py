import os
import shutil
import subprocess
import sys
import time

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


@pytest.mark.parametrize("first", ["old path", "new path", "subfolder"])
@pytest.mark.parametrize("successor", ["folder", "repository"])
def test_a_plain_folder_keeps_its_memories_through_a_rename(slm, tmp_path, first, successor):
    (old := tmp_path / "old").joinpath("src").mkdir(parents=True)
    slm("remember", text="kept", folder=old)
    time.sleep(0.02)  # a file system's clock ticks that coarsely
    new = old.rename(tmp_path / "new")
    {"folder": os.mkdir, "repository": repository}[successor](old)
    seen(slm, {"old path": old, "new path": new, "subfolder": new / "src"}[first])
    assert [seen(slm, folder) for folder in (new / "src", new, old)] == [["kept"], ["kept"], []]


@pytest.mark.parametrize("first", ["", "src"])
def test_a_plain_folder_restored_in_place_keeps_its_memories(slm, tmp_path, first):
    (plain := tmp_path / "plain").joinpath("src").mkdir(parents=True)
    slm("remember", text="kept", folder=plain)
    time.sleep(0.02)
    shutil.copytree(plain.rename(tmp_path / "backup"), plain)
    assert [seen(slm, plain / first), seen(slm, plain)] == [["kept"], ["kept"]]


def test_a_split_outlives_the_restore_of_an_earlier_backup(slm):
    (billing := slm.project / "billing").mkdir()
    slm("remember", text="inner", folder=billing)
    slm("remember", text="outer")
    slm("backup")
    slm("project split", folder_="billing")
    slm("backup restore")
    assert (seen(slm, billing), seen(slm, slm.project), slm("audit").ok) == (["inner"], ["outer"], True)


def test_a_plain_folder_that_is_renamed_and_made_a_repository_at_once(slm, tmp_path):
    (old := tmp_path / "old").mkdir()
    slm("remember", text="kept", folder=old)
    new = repository(old.rename(tmp_path / "new"))
    assert [(known.memories, known.folders) for known in slm("project list", folder=new).projects] == [
        (1, [str(new)])
    ]


def test_a_repository_in_a_renamed_folder_knows_where_its_memories_were_saved(slm, tmp_path):
    repository(tmp_path / "old" / "api").joinpath("billing").mkdir()
    slm("remember", text="inner", folder=tmp_path / "old" / "api" / "billing")
    seen(slm, tmp_path / "old")
    seen(slm, new := (tmp_path / "old").rename(tmp_path / "new"))
    slm("project split", folder_="billing", folder=new / "api")
    assert seen(slm, new / "api" / "billing") == ["inner"]


def test_a_split_subfolder_may_be_renamed_or_made_anew(slm):
    (billing := slm.project / "billing").mkdir()
    slm("remember", text="inner", folder=billing)
    slm("project split", folder_="billing")
    billing.rmdir()  # as a change of branch does
    time.sleep(0.02)
    billing.mkdir()
    assert seen(slm, billing) == ["inner"]
    assert (seen(slm, billing.rename(slm.project / "invoices")), seen(slm, slm.project)) == (["inner"], [])


def test_a_repository_restored_in_place_is_recognised(slm, tmp_path):
    slm("remember", text="kept")
    shutil.copytree(slm.project.rename(tmp_path / "backup"), slm.project)
    assert seen(slm, slm.project) == ["kept"]


def test_projects_are_joined_on_request(slm, tmp_path):
    (before := tmp_path / "before").mkdir()
    slm("remember", text="The tapir limit is 10", folder=before)
    after = shutil.copytree(before, tmp_path / "after")
    assert seen(slm, after) == []
    with pytest.raises(SlmError, match="0 other projects"):
        slm("project join", project="befor", folder=after)
    slm("project join", project="before", folder=after)
    assert [entry.text for entry in slm("forget", query="tapir", folder=after).preview] == [
        "The tapir limit is 10"
    ]
    assert slm("audit").ok


STARTER = "git@example.invalid:vendor/starter.git"


def cloned(folder, url=STARTER):
    git(repository(folder), "remote", "add", "origin", url)
    return folder


def repoint(folder, name):
    git(folder, "remote", "set-url", "origin", f"git@example.invalid:{name}/app.git")


def test_clones_of_a_starter_part_when_they_get_their_own_remotes(slm, talk, tmp_path):
    one, two = cloned(tmp_path / "one"), cloned(tmp_path / "two")
    for folder in (one, two):
        slm("remember", text=f"The {folder.name} tapir pays monthly", key="billing", folder=folder)
        slm("remember", text="Lint before pushing", folder=folder)
    talk(folder=two).exchange("Always invoice in euros.")
    assert slm.texts("tapir", folder=one)[0] == "The two tapir pays monthly"
    repoint(one, "acme")
    repoint(two, "globex")
    assert sorted(seen(slm, one)) == ["Lint before pushing", "The one tapir pays monthly"]
    assert set(seen(slm, two)) == {
        "Lint before pushing",
        "The two tapir pays monthly",
        "Always invoice in euros.",
    }
    assert "The two tapir pays monthly" not in slm.texts("tapir", folder=one)
    assert "euros" not in talk(folder=one).fire("SessionStart")
    assert seen(slm, cloned(tmp_path / "three")) == []
    assert slm("audit").ok


@pytest.mark.parametrize("renamed", [False, True])
def test_a_new_clone_does_not_join_one_that_was_repointed_unseen(slm, tmp_path, renamed):
    one = cloned(tmp_path / "starter")
    slm("remember", text="For acme", folder=one)
    repoint(one, "acme")
    one = one.rename(tmp_path / "acme") if renamed else one
    two = cloned(tmp_path / ("starter" if renamed else "two"))
    slm("remember", text="For globex", folder=two)
    repoint(two, "globex")
    assert (seen(slm, one), seen(slm, two)) == (["For acme"], ["For globex"])


def test_clones_of_a_repository_that_moves_come_together_again(slm, tmp_path):
    one, two = cloned(tmp_path / "one"), cloned(tmp_path / "two")
    for folder in (one, two):
        slm("remember", text=f"{folder.name} tapir", folder=folder)
    for folder in (two, one):
        repoint(folder, "moved")
        slm.texts("tapir", folder=folder)
    assert sorted(slm.texts("tapir", folder=two)) == sorted(seen(slm, one)) == ["one tapir", "two tapir"]


def test_remotes_that_differ_after_a_space_stay_apart(slm, tmp_path):
    slm("remember", text="kept", folder=cloned(tmp_path / "one", "/srv/Client Work/acme.git"))
    assert seen(slm, cloned(tmp_path / "two", "/srv/Client Work/globex.git")) == []


@pytest.mark.parametrize("first", ["folder", "repository"])
def test_a_new_thing_at_an_old_path_is_a_new_project(slm, tmp_path, first):
    makers = [lambda folder: folder.mkdir(), repository]
    make, remake = makers if first == "folder" else reversed(makers)
    make(folder := tmp_path / "app")
    slm("remember", text="kept", folder=folder)
    shutil.rmtree(folder)
    time.sleep(0.02)  # a file system's clock ticks that coarsely
    remake(folder)
    assert seen(slm, folder) == []


def test_a_submodule_is_part_of_its_repository_until_it_is_split_off(slm, tmp_path):
    git(library := repository(tmp_path / "library"), "commit", "--allow-empty", "-qm", "first")
    git(slm.project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "vendor/lib")
    inside = slm.project / "vendor" / "lib"
    slm("remember", text="outer")
    slm("remember", text="inner", folder=inside)
    assert seen(slm, inside) == seen(slm, slm.project) == ["inner", "outer"]
    assert seen(slm, library) == seen(slm, repository(slm.project / "unrelated")) == []
    slm("project split", folder_="vendor/lib")
    assert (seen(slm, inside), seen(slm, slm.project)) == (["inner"], ["outer"])


def test_subfolders_of_a_plain_folder_are_one_project(slm, tmp_path):
    (deep := tmp_path / "plain" / "src" / "api").mkdir(parents=True)
    assert seen(slm, deep) == []
    slm("remember", text="top", folder=tmp_path / "plain")
    slm("remember", text="deep", folder=deep)
    assert seen(slm, deep) == seen(slm, tmp_path / "plain") == ["deep", "top"]

    (marked := tmp_path / "marked" / "src").mkdir(parents=True)
    (marked.parent / "package.json").touch()
    slm("remember", text="first used from below", folder=marked)
    assert seen(slm, marked.parent) == ["first used from below"]


@pytest.mark.parametrize("sign", ["repository", "marker", "name"])
def test_a_folder_of_unrelated_things_does_not_swallow_them(slm, tmp_path, sign):
    top = tmp_path / "user" / ("Downloads" if sign == "name" else "clients")
    (acme := top / "acme").mkdir(parents=True)
    if sign == "repository":
        repository(top / "globex")
    if sign == "marker":
        (acme / "pyproject.toml").touch()
    slm("remember", text="kept", folder=top)
    assert seen(slm, acme) == []


@pytest.mark.parametrize("hooks", [True, False])
def test_a_conversation_in_a_folder_of_repositories_belongs_to_the_one_it_works_in(
    slm, talk, tmp_path, hooks
):
    api, web = (repository(tmp_path / "all" / name) for name in ("api", "web"))
    slm("remember", text="The api speaks gRPC", pin=True, folder=api)
    conversation = talk(folder=api.parent)
    say = conversation.exchange if hooks else conversation.user
    say("Always pin the versions.")
    conversation.user("Fix the handler")
    conversation.edit("api/handler.py", "a", "b")
    if hooks:
        conversation.fire("PostToolUse", tool_name="Write", tool_input={"file_path": "api/handler.py"})
        assert "gRPC" in say("And the tests")
        assert slm("remember", text="The api speaks gRPC", surface="mcp", folder=api.parent).project == "api"
    conversation.folder = web
    say("Never use inline styles.")
    slm("import", path=str(conversation.path), folder=api.parent)
    assert {"Always pin the versions.", "Fix the handler"} <= set(seen(slm, api))
    assert [text for text in seen(slm, api) if "inline" in text] == []
    assert [text for text in seen(slm, web) if "inline" not in text] == seen(slm, api.parent) == []


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs ssh, which reads its own configuration")
def test_ssh_host_aliases(slm, tmp_path):
    (tmp_path / "user" / ".ssh").mkdir(parents=True)
    (tmp_path / "user" / ".ssh" / "config").write_text(
        "Host work\n  HostName code.example\nHost inner.example\n  HostName 192.0.2.7\n"
    )
    for number, (ssh, https) in enumerate([("work", "code.example"), ("inner.example", "inner.example")]):
        slm("remember", text=ssh, folder=cloned(tmp_path / f"ssh{number}", f"git@{ssh}:team/app.git"))
        assert seen(slm, cloned(tmp_path / f"https{number}", f"https://{https}/team/app")) == [ssh]


def test_azure_devops_over_ssh_and_https(slm, tmp_path):
    slm("remember", text="kept", folder=cloned(tmp_path / "one", "git@ssh.dev.azure.com:v3/acme/shop/api"))
    assert seen(slm, cloned(tmp_path / "two", "https://acme@dev.azure.com/acme/shop/_git/api")) == ["kept"]


def test_the_placeholder_of_a_reftable_is_no_branch(slm):
    (slm.project / ".git" / "HEAD").write_text("ref: refs/heads/.invalid\n")
    assert slm("show", id=slm("remember", text="kept").id).branch is None


def test_the_branch_of_a_reftable_repository(slm, tmp_path, monkeypatch):
    if newer := os.environ.get("SLM_TEST_NEW_GIT"):
        monkeypatch.setenv("PATH", newer, prepend=os.pathsep)
    try:
        git(tmp_path, "init", "-q", "--ref-format=reftable", "-b", "first", "new")
    except subprocess.CalledProcessError:
        pytest.skip("needs git 2.45")
    for branch in ("second", "third"):
        git(tmp_path / "new", "switch", "-qc", branch)
        slm.project = tmp_path / "new"
        assert slm("show", id=slm("remember", text=branch).id).branch == branch


def test_a_split_holds_and_a_join_undoes_it(slm, tmp_path):
    one, two = cloned(tmp_path / "one"), cloned(tmp_path / "two")
    ids = [slm("remember", text=f"{folder.name} tapir", folder=folder).id for folder in (one, two)]
    split = slm("project split", folder=two)
    slm.restart()
    assert (seen(slm, one), seen(slm, two)) == (["one tapir"], ["two tapir"])
    with pytest.raises(SlmError, match="only folder"):
        slm("project split", folder=two)
    assert slm.texts("tapir", folder=two) == ["two tapir"]
    slm("project move", project=str(split.project), ids=ids[:1], folder=one)
    assert (seen(slm, one), sorted(slm.texts("tapir", folder=two))) == ([], ["one tapir", "two tapir"])
    slm("project join", project=str(split.project), folder=one)
    assert seen(slm, one) == seen(slm, two) == ["two tapir", "one tapir"]
    assert slm("audit").ok


def test_a_subfolder_is_split_off_in_every_worktree_and_through_a_rename(slm, tmp_path):
    (billing := slm.project / "billing").mkdir()
    (billing / "a.py").touch()
    git(slm.project, "add", ".")
    git(slm.project, "commit", "-qm", "first")
    git(slm.project, "worktree", "add", "-q", str(tmp_path / "tree"))
    slm("remember", text="outer")
    slm("remember", text="inner", folder=tmp_path / "tree" / "billing")
    slm("project split", folder_="billing")
    assert seen(slm, billing) == seen(slm, tmp_path / "tree" / "billing") == ["inner"]
    renamed = slm.project.rename(tmp_path / "renamed")
    assert (seen(slm, renamed / "billing"), seen(slm, renamed)) == (["inner"], ["outer"])


def test_a_project_parts_with_its_past(slm):
    slm.now = 1.7e9
    slm("remember", text="old")
    slm.now = None
    slm("remember", text="new")
    slm("project split", since="2025-01-01")
    assert seen(slm, slm.project) == ["new"]
    assert sorted(known.memories for known in slm("project list").projects) == [1, 1]
