"""Installing into, and removing from, settings that are someone else's."""

import codecs
import json
import stat
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from slm_installer import files
from slm_installer.changes import Job
from slm_installer.editors import known_editors
from slm_installer.errors import InstallError
from slm_installer.status import state_of

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes, links and tools")

THEIR_HOOK = {"hooks": [{"type": "command", "command": "notify-send hello"}]}
SETTINGS = {
    "permissions": {"deny": ["Read(.env)"], "allow": ["Bash(ls)"]},
    "hooks": {"SessionStart": [THEIR_HOOK], "Stop": []},
    "model": "模型",
}
PRETTY = json.dumps(SETTINGS, indent=2, ensure_ascii=False).encode() + b"\n"
SPELLINGS = {
    "plain": PRETTY,
    "bom": codecs.BOM_UTF8 + PRETTY,
    "crlf": PRETTY.replace(b"\n", b"\r\n"),
    "mixed endings": PRETTY.replace(b"\n", b"\r\n", 4),
    "tabs": json.dumps(SETTINGS, indent="\t").encode(),
    "one line": json.dumps(SETTINGS, separators=(",", ":")).encode(),
}


def run(editor, product, hooks_only=False):
    job = Job(editor, product, hooks_only)
    return job.apply(job.plan())


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def claude(editors):
    return editors["claude-code"]


@pytest.fixture
def settings(claude):
    return save(claude.hooks.file.path, PRETTY)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_other_entries_survive_and_removal_restores_every_byte(claude, product, tmp_path, spelling):
    settings = save(claude.hooks.file.path, SPELLINGS[spelling])
    before = snapshot(tmp_path)

    run(claude, product)

    content = settings.read_bytes()
    after = json.loads(content)
    assert list(after) == list(SETTINGS)
    assert after["permissions"]["deny"] == ["Read(.env)"]
    assert after["permissions"]["allow"] == ["Bash(ls)", "mcp__slm__recall", "mcp__slm__remember"]
    assert after["hooks"]["SessionStart"][0] == THEIR_HOOK
    assert set(after["hooks"]) == set(claude.hooks.events)
    assert content.startswith(codecs.BOM_UTF8) == (spelling == "bom")
    assert spelling != "crlf" or content.count(b"\n") == content.count(b"\r\n")
    assert files.backup_of(settings).read_bytes() == SPELLINGS[spelling]
    assert run(claude, product) == []

    run(claude, None)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_every_editor_installs_from_nothing_and_leaves_no_file(product, tmp_path, platform):
    for editor in known_editors(tmp_path, {}, platform):
        assert state_of(editor, editor.server, product) == "absent"
        run(editor, replace(product, home=tmp_path / "first"))
        assert state_of(editor, editor.server, product) == "outdated"
        run(editor, product)
        assert state_of(editor, editor.server, product) == "installed"
        run(editor, None)
    assert snapshot(tmp_path) == {}


@pytest.mark.parametrize("content", ["", "\n", "{}", "{\n}\n", '{"mcpServers": {}}', '{"mcpServers": {\n}}'])
def test_empty_files_and_tables_come_back(editors, product, content):
    path = save(editors["cursor"].server.file.path, content)
    run(editors["cursor"], product)
    assert json.loads(path.read_bytes())["mcpServers"]["slm"]["args"] == ["mcp"]
    run(editors["cursor"], None)
    assert path.read_bytes() == content.encode()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n  "model": "x",\n}\n', "line [23]"),
        (b'{\n  // Claude Code ignores a file with a comment\n  "model": "x"\n}', "line 2"),
        (PRETTY[:60], "line 5"),
        (b'{\n"a": "caf\xe9"}', "line 2 is not UTF-8"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"[]", "not an object"),
        (b"null", "not an object"),
        (b'{"hooks": []}', "hooks is not an object"),
        (b'{"hooks": {"Stop": {}}}', "hooks.Stop is not a list"),
        (b'{"permissions": "all"}', "permissions is not an object"),
        pytest.param(b"[" * 200_000, "decoding a JSON array", id="deep"),
    ],
)
def test_nothing_is_written_when_a_file_cannot_be_understood(claude, product, tmp_path, content, cause):
    settings = save(claude.hooks.file.path, content)
    with pytest.raises(InstallError, match=cause) as caught:
        run(claude, product)
    assert str(settings) in str(caught.value)
    assert snapshot(tmp_path) == {settings: content}


def test_a_read_only_file_is_respected(claude, product, settings, tmp_path):
    settings.chmod(0o444)
    with pytest.raises(InstallError, match="read-only"):
        run(claude, product)
    assert snapshot(tmp_path) == {settings: PRETTY}


@posix_only
def test_symlink_and_mode_survive_and_the_backup_is_private(claude, product, settings, tmp_path):
    target = settings.rename(save(tmp_path / "dotfiles/claude.json", ""))
    target.chmod(0o664)
    settings.symlink_to(target)
    run(claude, product)
    assert settings.is_symlink()
    assert b"slm_hooks" in target.read_bytes()
    assert stat.S_IMODE(target.stat().st_mode) == 0o664
    assert stat.S_IMODE(files.backup_of(settings).stat().st_mode) == 0o600
    assert list(target.parent.iterdir()) == [target]


@posix_only
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_diff_is_what_gets_written(claude, product, tmp_path, spelling):
    settings = save(claude.hooks.file.path, SPELLINGS[spelling])
    (change,) = Job(claude, product, hooks_only=True).plan()
    assert snapshot(tmp_path) == {settings: SPELLINGS[spelling]}
    copy = save(tmp_path / "copy", SPELLINGS[spelling])
    subprocess.run(["patch", "--binary", "--silent", copy], input=change.diff().encode(), check=True)
    run(claude, product, hooks_only=True)
    assert copy.read_bytes() == settings.read_bytes()


def test_what_the_editor_saves_while_the_user_reads_the_plan_is_kept(claude, product, settings):
    job = Job(claude, product)
    shown = job.plan()
    save(settings, json.dumps(SETTINGS | {"theme": "dark"}))
    job.apply(shown)
    assert json.loads(settings.read_bytes())["theme"] == "dark"


def test_a_file_caught_half_written_is_left_alone(claude, product, settings, tmp_path):
    job = Job(claude, product)
    shown = job.plan()
    save(settings, "")
    with pytest.raises(InstallError, match="another program is writing"):
        job.apply(shown)
    with pytest.raises(InstallError, match="another program is writing"):
        files.replace(settings, b"{}", expected=PRETTY)
    assert snapshot(tmp_path) == {settings: b""}


def test_removal_keeps_what_the_user_added_since(claude, product, settings):
    run(claude, product)
    data = json.loads(settings.read_bytes())
    data["hooks"]["PostToolUse"][0]["hooks"] += THEIR_HOOK["hooks"]
    data["hooks"]["SessionEnd"].append(THEIR_HOOK)
    save(settings, json.dumps(data, indent=4))
    run(claude, None)
    shared = {"matcher": claude.hooks.events["PostToolUse"], **THEIR_HOOK}
    hooks = SETTINGS["hooks"] | {"PostToolUse": [shared], "SessionEnd": [THEIR_HOOK]}
    assert json.loads(settings.read_bytes()) == SETTINGS | {"hooks": hooks}


def test_a_moved_installation_replaces_its_hooks_in_place(claude, product, settings):
    run(claude, product)
    data = json.loads(settings.read_bytes())
    data["hooks"]["PreCompact"] = data["hooks"]["Stop"]
    data["hooks"]["SessionEnd"] = [*data["hooks"]["SessionEnd"] * 2, THEIR_HOOK]
    save(settings, json.dumps(data, indent=2))
    moved = replace(product, hook_script=Path("/new/slm_hooks/hook.py"))
    assert state_of(claude, claude.hooks, moved) == "outdated"

    run(claude, moved)

    hooks = json.loads(settings.read_bytes())["hooks"]
    ours, theirs = hooks["SessionEnd"]
    assert ours["hooks"][0]["command"] == moved.hook_command("claude-code", "SessionEnd")
    assert theirs == THEIR_HOOK
    assert "PreCompact" not in hooks


def test_removing_hooks_keeps_the_server(editors, product):
    gemini = editors["gemini"]
    original = '{\n  // mine\n  "hooks": {"disabled": ["x"]}, /* also mine */\n  "ui": {}\n}\n'
    path = save(gemini.server.file.path, original)
    run(gemini, product)
    assert '"timeout": 10000' in path.read_text("utf-8")
    run(gemini, None, hooks_only=True)
    assert [state_of(gemini, part, product) for part in (gemini.server, gemini.hooks)] == [
        "installed",
        "absent",
    ]
    run(gemini, None)
    assert snapshot(gemini.folder) == {path: original.encode()}


def test_geminis_policy_follows_the_tools_until_the_user_takes_it_over(editors, product):
    gemini = editors["gemini"]
    policy = gemini.permissions.file.path
    run(gemini, product)
    run(gemini, replace(product, harmless_tools=["show"]))
    assert [rule["toolName"] for rule in tomllib.loads(policy.read_text("utf-8"))["rule"]] == [["show"]]
    theirs = policy.read_text("utf-8").replace('"allow"', '"ask_user"')
    save(policy, theirs)
    run(gemini, product)
    run(gemini, None)
    assert policy.read_text("utf-8") == theirs


def test_another_programs_server_of_the_same_name_is_never_touched(editors, product):
    theirs = '{"mcpServers": {"slm": {"command": "npx", "args": ["small-language-model"]}}}'
    path = save(editors["cursor"].server.file.path, theirs)
    with pytest.raises(InstallError, match="another program's server is named slm"):
        run(editors["cursor"], product)
    assert run(editors["cursor"], None) == []
    assert path.read_text("utf-8") == theirs


def test_the_users_own_keys_in_our_entry_survive_an_update(editors, product):
    entry = {"command": "slm", "args": ["mcp"], "env": {"A": "1"}, "disabled": True}
    path = save(editors["cursor"].server.file.path, json.dumps({"mcpServers": {"slm": entry}}))
    run(editors["cursor"], product)
    assert json.loads(path.read_bytes())["mcpServers"]["slm"] == entry | {"command": str(product.launcher)}


def test_opencode_gets_its_own_shape_in_the_file_that_exists(product, tmp_path):
    path = save(tmp_path / ".config/opencode/opencode.jsonc", '{"theme": "x",}')
    (opencode,) = [editor for editor in known_editors(tmp_path, {}, "linux") if editor.name == "opencode"]
    run(opencode, replace(product, home=tmp_path))
    assert opencode.server.file.syntax.parse(path.read_text("utf-8"))["mcp"]["slm"] == {
        "type": "local",
        "command": [str(product.launcher), "mcp"],
        "environment": {"SLM_HOME": str(tmp_path)},
    }


CODEX_CONFIGS = {
    "no servers": '# mine\nmodel = "x"  # why\n',
    "no last newline": 'model = "x"',
    "tables": '[mcp_servers.a]\ncommand = "a"\n\n# about b\n[b]\nrows = [\n  [1],\n]\n\n\n',
    "crlf": '[mcp_servers.a]\r\ncommand = "a"\r\n',
    "bare header": "[mcp_servers]\n",
    "inline": 'mcp_servers = { a = { command = "a" } }\n',
    "dotted": 'mcp_servers.a.command = "a"\n',
}


@pytest.mark.parametrize("form", CODEX_CONFIGS)
def test_codex_config_in_every_form(editors, product, tmp_path, form):
    path = save(editors["codex"].server.file.path, CODEX_CONFIGS[form])
    before = snapshot(tmp_path)
    run(editors["codex"], replace(product, home=tmp_path))
    entry = {"command": str(product.launcher), "args": ["mcp"], "env": {"SLM_HOME": str(tmp_path)}}
    expected = tomllib.loads(CODEX_CONFIGS[form])
    expected.setdefault("mcp_servers", {})["slm"] = entry
    assert tomllib.loads(path.read_text("utf-8")) == expected
    run(editors["codex"], None)
    assert snapshot(tmp_path) == before


def test_a_toml_comment_after_our_table_stays_with_its_own(editors, product, tmp_path):
    path = save(editors["codex"].server.file.path, 'model = "x"\n')
    run(editors["codex"], replace(product, home=tmp_path))
    later = "\n# about b\n[b]\nc = 1\n"
    save(
        path,
        path.read_text("utf-8") + later + '\n[mcp_servers."slm".tools.forget]\napproval_mode = "approve"\n',
    )
    run(editors["codex"], None)
    assert path.read_text("utf-8") == 'model = "x"\n' + later


def test_editors_are_found_where_their_variables_point(tmp_path):
    env = {name: str(tmp_path / name) for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME")}
    for folder in ("CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME/zed", ".codex"):
        (tmp_path / folder).mkdir(parents=True)
    found = {e.name: e.server.file.path for e in known_editors(tmp_path, env, "linux") if e.is_present(env)}
    assert found == {
        "claude-code": tmp_path / "CLAUDE_CONFIG_DIR/.claude.json",
        "zed": tmp_path / "XDG_CONFIG_HOME/zed/settings.json",
    }
