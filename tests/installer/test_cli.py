"""`slm install`, `slm uninstall` and `slm hooks`, as real processes."""

import json
import secrets
import subprocess
import sys

import pytest

from slm_hooks.errors import SlmError
from slm_mcp.cli import installation
from tests.sandbox import SLM


@pytest.fixture
def box(box):
    box.env["PATH"] = str(box.user)  # hides whatever assistants this computer really has
    return box


def files_of(box):
    return {path: path.read_bytes() for path in box.user.rglob("*") if path.is_file()}


def test_install_then_uninstall_with_a_conversation_open(box):
    settings = box.save(".claude/settings.json", '{"permissions": {"deny": ["Read(.env)"]}}\n')
    box.save(".codex/config.toml", "# mine\n")
    before = files_of(box)

    done = box.run("install", stdin="y\n")
    assert done.returncode == 0, done.stderr
    assert "Make these changes to Claude Code, Codex?" in done.stderr
    assert "type /hooks" in done.stdout
    allowed = json.loads(settings.read_bytes())["permissions"]["allow"]
    assert {"mcp__slm__recall", "mcp__slm__remember"} <= set(allowed)
    assert "mcp__slm__forget" not in allowed
    states = [(row["name"], row["server"], row["hooks"]) for row in box.json("hooks", "status")["clients"]]
    assert states == [("claude-code", "installed", "installed"), ("codex", "installed", "installed")]

    box.json("remember", "Staging listens on port 6432.")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([SLM, "mcp"], cwd=box.project, env=box.env, **pipes) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        assert json.loads(server.stdout.readline())["id"] == 1
        assert box.json("uninstall", env={"SLM_HOME": ""})["home"] == str(box.home)
        assert not box.json("daemon", "status")["running"]
    assert files_of(box) == before
    assert b"port 6432" in (box.home / "memory.db").read_bytes()


def test_nothing_happens_on_a_dry_run_or_without_a_yes(box):
    key = secrets.token_hex(20)
    box.save(".cursor/mcp.json", json.dumps({"mcpServers": {"a": {"env": {"API_KEY": key}}}}))
    before = files_of(box)
    (client,) = box.json("install", "--dry-run", "--yes")["clients"]
    assert '"slm": {"command"' in client["changes"][0]["diff"]
    assert key not in client["changes"][0]["diff"]
    assert "pass --yes" in box.error("install")
    assert files_of(box) == before
    assert not box.home.exists()


def test_a_broken_file_fails_the_command_and_holds_up_only_its_editor(box):
    broken = box.save(".claude/settings.json", '{\n  "model" "x"\n}')
    gemini = box.save(".gemini/settings.json", '{"hooksConfig": {"enabled": false}}')
    done = box.run("hooks", "install")
    assert done.returncode == 1
    assert f"{broken} was left as it is (line 2" in done.stderr
    assert "hooksConfig.enabled stops all hooks" in done.stdout
    assert "BeforeAgent" in gemini.read_text("utf-8")
    assert "mcpServers" not in gemini.read_text("utf-8")
    assert box.json("hooks", "remove")["applied"]
    assert broken.read_text("utf-8") == '{\n  "model" "x"\n}'


def test_mistakes_name_their_remedy(box):
    assert "--client" in box.error("install", "--yes")
    assert "claude-code" in box.error("install", "--client", "claude")
    assert "no hooks for Zed" in box.error("hooks", "install", "--client", "zed")


def test_a_copy_in_a_cache_is_not_registered(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "archive/environment"))
    installation.require_lasting()
    (tmp_path / "CACHEDIR.TAG").touch()
    with pytest.raises(SlmError, match="uv tool install"):
        installation.require_lasting()
