import os
import sys

import pytest

from slm_hooks.errors import SlmError
from slm_mcp.sync.git import Clone
from tests.sandbox import files_with, git

needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")


def contents(slm):
    with slm.engine.store.read() as db:
        return db.serialize("main")


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def pair(machine):
    """The second has something to receive and something to send."""
    a, b = machine(), machine()
    a("remember", text="from a")
    a("sync")
    b("remember", text="from b")
    return a, b


def around_push(monkeypatch, before=lambda: None, after=lambda: None):
    def push(*arguments, real=Clone.push):
        monkeypatch.setattr(Clone, "push", real)
        before()
        real(*arguments)
        after()

    monkeypatch.setattr(Clone, "push", push)


@needs_sh
@pytest.mark.parametrize(
    ("hook", "cause"), [("echo over quota >&2; exit 1", "over quota"), ("sleep 600", "finish")]
)
def test_a_refused_or_hanging_push_leaves_the_store_untouched(pair, remote, hook, cause):
    _, b = pair
    path, before = script(remote / "hooks" / "pre-receive", hook), contents(b)
    b("config set", key="sync.timeout", value="2" if "sleep" in hook else "60")
    with pytest.raises(SlmError, match=cause):
        b("sync")
    assert contents(b) == before
    assert not (b.home / "scratch").exists()
    path.unlink()
    b("config set", key="sync.timeout", value="60")
    assert (b("sync").received, b("list").total) == (1, 2)


def test_a_crash_just_after_the_push_is_made_good_by_the_next_sync(machine, monkeypatch, remote):
    a = machine(None)
    a("remember", text="once")
    before = contents(a)
    around_push(monkeypatch, after=lambda: 1 / 0)
    with pytest.raises(SlmError):
        a("sync")
    assert contents(a) == before
    assert a("sync").sent == 0
    assert (a("list").total, len(a("project list").projects)) == (1, 1)


def test_losing_a_race_to_push_merges_again(pair, monkeypatch):
    a, b = pair
    a("remember", text="overtaking")
    around_push(monkeypatch, before=lambda: a("sync"))
    assert b("sync").received == 2
    assert a("sync").received == 1


def test_a_change_made_during_the_push_is_kept(machine, monkeypatch):
    a, b = machine(), machine()
    id = a("remember", text="note").id
    a("sync")
    a("retract", id=id)
    around_push(monkeypatch, before=lambda: a("restore", id=id))
    for side in (a, a, b):
        side("sync")
    assert a("show", id=id).status == b("show", id=id).status == "active"


def test_a_clone_left_by_a_crash_goes_at_the_next_forget(slm):
    id = slm("remember", text="behind the zanzibarquux poster").id
    (slm.home / "scratch").mkdir()
    (slm.home / "scratch" / "in").write_text("behind the zanzibarquux poster")
    slm("forget", ids=[id])
    assert not (slm.home / "scratch").exists()


def test_a_repository_with_another_use_is_never_pushed_to(slm, remote):
    (slm.project / "main.py").write_text("")
    git(slm.project, "add", "-A")
    git(slm.project, "commit", "-qm", "Code")
    git(slm.project, "push", "-q", str(remote), "main")
    slm("remember", text="private")
    with pytest.raises(SlmError, match="holds other files"):
        slm("sync", remote=str(remote))
    assert git(remote, "rev-list", "--all", "--count").strip() == "1"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("--upload-pack=false", "not a git URL"),
        ("ext::false", "not a git URL"),
        ("a\nb", "not a git URL"),
        ("file://me:hunter2pw@/absent.git", "password or token"),
        ("file:///absent.git?token=hunter2pw", "password or token"),
        ("absent.git", "git clone failed"),
        (None, "no remote yet"),
    ],
)
def test_a_bad_remote_is_refused_and_not_kept(slm, url, cause):
    with pytest.raises(SlmError, match=cause) as refusal:
        slm("sync", remote=url)
    assert "hunter2pw" not in str(refusal.value)
    assert slm.engine.settings.sync.remote == ""
    assert files_with(slm.home, "hunter2pw") == []


def test_the_setting_refuses_a_password_too(slm):
    with pytest.raises(SlmError, match="password or token"):
        slm("config set", key="sync.remote", value="file://me:hunter2pw@/absent.git")


@needs_sh
def test_git_gets_the_callers_agent_and_no_way_to_prompt(box, remote, tmp_path):
    seen = tmp_path / "seen"  # a local remote's hook inherits what git was given
    noting = f'echo "$SSH_AUTH_SOCK $GIT_TERMINAL_PROMPT $SSH_ASKPASS_REQUIRE [$GIT_ASKPASS]" > "{seen}"'
    script(remote / "hooks" / "pre-receive", noting)
    box.json("remember", "starts the daemon without the agent")
    lent = {"SSH_AUTH_SOCK": "lent-agent", "GIT_ASKPASS": "prompt", "GIT_OBJECT_DIRECTORY": os.devnull}
    assert box.json("sync", "--remote", remote, env=lent)["sent"] == 1
    assert seen.read_text() == "lent-agent 0 never []\n"
    assert box.json("sync")["sent"] == 0
    assert files_with(box.home, "lent-agent") == []
