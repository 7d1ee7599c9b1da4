"""A project's own repository is never a place for private notes."""

import shutil

import pytest

from slm_hooks.errors import SlmError
from slm_mcp.sync import exchange
from tests.sandbox import git, repository

REFUSAL = "belongs to the project"


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setattr(exchange, "synchronise", lambda *_: pytest.fail("the remote was contacted"))


@pytest.mark.parametrize(
    "url",
    [
        "git@example.invalid:team/api.git",
        "https://example.invalid/Team/API/",
        "ssh://git@example.invalid:2222/team/api",
        "git@example.invalid:upstream/api",
        "git@example.invalid:pushed/api",
        "short:team/api",
    ],
)
def test_any_remote_of_the_project_in_any_spelling(slm, offline, tmp_path, url):
    (tmp_path / "user").mkdir(exist_ok=True)
    (tmp_path / "user" / ".gitconfig").write_text('[url "https://example.invalid/"]\ninsteadOf = short:\n')
    git(slm.project, "remote", "add", "origin", "git@example.invalid:team/api.git")
    git(slm.project, "remote", "add", "upstream", "https://example.invalid/upstream/api.git")
    git(slm.project, "remote", "set-url", "--push", "origin", "https://example.invalid/pushed/api.git")
    with pytest.raises(SlmError, match=REFUSAL):
        slm("sync", remote=url)
    assert slm.engine.settings.sync.remote == ""


@pytest.mark.parametrize("spelling", ["{}.git", "{}", "file://{}.git/", "../link", ".", ".git"])
def test_a_local_origin_or_the_repository_itself(slm, remote, spelling):
    git(slm.project, "remote", "add", "origin", "../remote.git")
    (remote.parent / "link").symlink_to(remote)
    slm("remember", text="private")
    with pytest.raises(SlmError, match=REFUSAL):
        slm("sync", remote=spelling.format(remote.with_suffix("")))
    assert git(remote, "for-each-ref") == git(slm.project, "for-each-ref") == ""


@pytest.mark.parametrize("is_deleted", [False, True])
def test_another_projects_remote_set_in_the_settings(slm, remote, tmp_path, is_deleted):
    other = repository(tmp_path / "other")
    git(other, "remote", "add", "origin", str(remote))
    slm("remember", text="private", folder=other)
    if is_deleted:
        shutil.rmtree(other)
    slm("config set", key="sync.remote", value=str(remote))
    with pytest.raises(SlmError, match=f"{REFUSAL} other"):
        slm("sync")
    assert git(remote, "for-each-ref") == ""


def test_a_clone_of_the_sync_repository_is_no_project_to_protect(slm, remote, tmp_path):
    slm("remember", text="first")
    slm("sync", remote=str(remote))
    git(tmp_path, "clone", "-q", str(remote), "by-hand")
    slm("remember", text="second", folder=tmp_path / "by-hand")
    assert slm("sync", folder=tmp_path / "by-hand").sent == 1
    (tmp_path / "by-hand" / "main.py").touch()
    with pytest.raises(SlmError, match=REFUSAL):
        slm("sync")
    shutil.rmtree(tmp_path / "by-hand")
    assert slm("sync").problems == []


def test_a_sync_from_inside_the_remotes_own_folder(slm, remote):
    slm("remember", text="note")
    assert slm("sync", remote=".", folder=remote).sent == 1
