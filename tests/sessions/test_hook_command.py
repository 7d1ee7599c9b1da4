"""The hook as clients run it. Each test would hang until its time-out if the hook had no deadline."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from slm_hooks import hook, link, outage, relay
from slm_hooks.errors import SlmError
from tests.sandbox import eventually, files_with
from tests.sessions.writers import ClaudeCode

COMMAND = [sys.executable, "-I", "-S", hook.__file__]
EVENTS = ["SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"]


@pytest.fixture
def conversation(box, tmp_path):
    return ClaudeCode(tmp_path / "t.jsonl", box.project)


def start(box, *arguments, env=None):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*COMMAND, *arguments], env=box.env | (env or {}), bufsize=0, **pipes)


def finish(process, stdin=b""):
    """Reads to the end of the output, which a child that held the pipe would put off for ever."""
    output, errors = process.communicate(stdin, timeout=60)
    assert (process.returncode, errors) == (0, b"")
    return output.decode()


def fire(box, conversation, event, *options, env=None, **fields):
    payload = json.dumps(conversation.payload(**fields)).encode()
    return finish(start(box, "claude-code", event, *options, env=env), payload)


def test_with_the_daemon_down_a_pointer_is_spooled_and_the_turn_is_not_lost(box, conversation, tmp_path):
    box.env["SLM_HOOK_SECONDS"] = "50"
    conversation.user("Always use pnpm, never npm.")
    assert fire(box, conversation, "Stop") == ""
    eventually(lambda: link.dial(str(box.home), "call") and not list((box.home / "spool").iterdir()))
    later = ClaudeCode(tmp_path / "later.jsonl", box.project, "talk-2")
    output = json.loads(fire(box, later, "SessionStart"))
    assert list(output) == ["hookSpecificOutput"]
    assert output["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert "Always use pnpm, never npm." in output["hookSpecificOutput"]["additionalContext"]

    with start(box, "claude-code", "SubagentStart") as never_closed:
        never_closed.stdin.write(json.dumps(later.payload(agent_id="a", note='}"\\')).encode())
        assert b"Always use pnpm" in never_closed.stdout.read()
        assert never_closed.wait(60) == 0
    assert fire(box, later, "SessionStart", env={"SLM_OFF": "1"}) == ""

    settings = box.user / ".claude" / "settings.json"
    settings.parent.mkdir()
    third = ClaudeCode(tmp_path / "third.jsonl", box.project, "talk-3")
    assert fire(box, third, "SessionStart", "plugin")
    settings.write_text(json.dumps({"command": " ".join(COMMAND)}))
    assert fire(box, third, "SessionStart", "plugin") == ""
    assert fire(box, third, "SessionStart", "--home", str(box.home), env={"SLM_HOME": ""})

    (box.home / "config.toml").write_text("[broken")
    assert not any("decision" in fire(box, third, event, prompt="Add a footer") for event in EVENTS)


@pytest.mark.parametrize("state", ["frozen", "upgrading"])
def test_a_daemon_that_does_not_answer_holds_nothing_up_and_no_text_is_spooled(box, conversation, state):
    box.home.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as silent, FileLock(box.home / "daemon.lock"):
        if state == "frozen":
            (box.home / link.ADDRESS_FILE).write_text(f"{silent.getsockname()[1]} 1.0.0 a b")
        payload = json.dumps(conversation.payload(prompt="wombat")).encode()

        def spooled():  # on a busy machine a hook may run out of time before it leaves its pointer
            for event in EVENTS[2:]:
                assert finish(start(box, "claude-code", event), payload) == ""
            return list((box.home / "spool").glob("*.json"))

        eventually(spooled)
        (box.home / link.ADDRESS_FILE).unlink(missing_ok=True)
        # Any daemon that was launched must lose the lock before it is let go.
        eventually(lambda: not _daemons(box.home))
    assert len(list((box.home / "spool").glob("*.json"))) == 1
    assert files_with(box.home, "wombat") == []


def _daemons(home):
    return [p for p in psutil.process_iter(["cmdline"]) if str(home) in (p.info["cmdline"] or ())]


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        ([], b""),
        (["--help"], b""),
        (["claude-code", "Probe"], b"{}"),
        (["codex", "Stop", "--home"], b"{}"),
        (["claude-code", "SessionStart"], b""),
        (["gemini", "AfterTool"], b"\xff not json"),
        (["gemini", "AfterTool"], b"[]"),
    ],
)
def test_bad_arguments_and_input_exit_quietly(box, arguments, stdin):
    assert finish(start(box, *arguments), stdin) == ""
    assert not box.home.exists()


def test_input_that_never_comes_is_given_up_on(box):
    with start(box, "claude-code", "SessionEnd") as process:
        assert process.wait(60) == 0


def test_the_wait_can_be_chosen_and_a_slip_changes_nothing(monkeypatch):
    for chosen, seconds in (("8", 8), ("", 0.4), ("long", 0.4), ("-1", 0.4)):
        monkeypatch.setenv("SLM_HOOK_SECONDS", chosen)
        assert relay._patience("SessionEnd") == seconds


def test_the_hook_imports_nothing_heavy():
    code = "import sys; sys.path.append(sys.argv[1]); import slm_hooks.relay; print(*sys.modules)"
    root = str(Path(hook.__file__).parent.parent)
    loaded = subprocess.check_output([*COMMAND[:3], "-c", code, root], text=True).split()
    assert not {"json", "re", "socket", "subprocess", "typing", "enum", "threading"} & set(loaded)


@given(st.dictionaries(st.text('{}"\\a'), st.one_of(st.text('{}"\\é'), st.just({"a": {}}))))
def test_the_end_of_the_input_is_found_exactly(payload):
    data = json.dumps(payload).encode()
    assert [end for end in range(1, len(data) + 1) if relay._is_whole(data[:end])] == [len(data)]


def test_the_spool_stops_growing_while_no_daemon_empties_it(tmp_path, monkeypatch):
    monkeypatch.setattr(outage, "_MAX_POINTERS", 3)
    for id in "aaabcde":
        request = b"claude-code Stop on 0\n" + json.dumps({"session_id": id}).encode()
        assert outage.without_daemon(str(tmp_path), request, 0, lambda: None) == b""
    pointers = [json.loads(path.read_bytes())[-1]["session_id"] for path in (tmp_path / "spool").iterdir()]
    assert sorted(pointers) == ["a", "b", "c"]
    outage.spool(str(tmp_path), "claude-code", "Stop", "off", {"session_id": "f"})
    assert len(list((tmp_path / "spool").iterdir())) == 4


def test_a_spooled_off_outlasts_later_events_that_lack_the_variable(slm, tmp_path):
    conversation = ClaudeCode(tmp_path / "t.jsonl", slm.project)
    conversation.user("Feed the wombat")
    for switch in ("on", "off", "on"):
        request = f"claude-code Stop {switch} 0\n{json.dumps(conversation.payload())}".encode()
        outage.without_daemon(str(slm.home), request, 0, lambda: None)
    with pytest.raises(SlmError, match="memory is off"):
        slm("import", path=str(conversation.path))
    slm.settle()
    assert list((slm.home / "spool").iterdir()) == []
    assert files_with(slm.home, "wombat") == []
