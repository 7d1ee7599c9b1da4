"""SLM_OFF under Codex's shared server, with made-up processes. tests/clients has the real ones."""

import io
import json
import os
import socket
import time
from dataclasses import dataclass, field

import pytest

from slm_hooks import outage
from slm_mcp.daemon import hooks
from slm_mcp.sessions import codex_processes, codex_server
from slm_mcp.sessions.launches import NOTICE
from tests.sandbox import files_with
from tests.sessions.writers import Codex


@dataclass(frozen=True)
class Program:
    off: bool | None = False
    port: int | None = None
    alone: bool = False
    started: float = 0.0

    def ports(self):
        return {self.port} - {None}

    def runs_conversations(self):
        return self.alone


@dataclass
class Machine:
    clients: list = field(default_factory=list)
    ports: dict | None = None
    servers: list = field(default_factory=lambda: [Program()])


@pytest.fixture
def conversation(slm, tmp_path):
    (tmp_path / "codex" / codex_server.CONTROL_FOLDER).mkdir(parents=True)
    return Codex(tmp_path / "codex/sessions/2026/03/04/rollout.jsonl", slm.project, "talk")


@pytest.fixture
def show(monkeypatch):
    def patch(machine):
        monkeypatch.setattr(codex_processes, "running", lambda _: (machine.servers, machine.clients))
        monkeypatch.setattr(codex_server, "window_ports", lambda _: machine.ports)

    return patch


def fire(slm, conversation, event, switch="on", **fields):
    """What the user is shown."""
    payload = json.dumps(conversation.payload(**fields))
    request = io.BytesIO(f"{conversation.client} {event} {switch} {len(payload)}\n{payload}".encode())
    ours, theirs = socket.socketpair()
    with ours, theirs:
        hooks.serve(slm.dispatcher, theirs, request)
        return json.loads(ours.recv(1 << 16).strip() or "{}").get("systemMessage", "")


def say(slm, conversation, prompt, switch="on"):
    shown = fire(slm, conversation, "UserPromptSubmit", switch, prompt=prompt)
    conversation.user(prompt)
    return shown + fire(slm, conversation, "Stop", switch)


def spool(slm, conversation, event, switch="on", age=0):
    outage.spool(str(slm.home), conversation.client, event, switch, conversation.payload())
    for pointer in (slm.home / "spool").iterdir():
        os.utime(pointer, (time.time() - age,) * 2)


ON, OFF = Program(False, 1), Program(True, 2)
OFF_SERVER = [Program(True)]
CASES = {
    "an ordinary window": (Machine([ON, OFF], {"talk": 1, "other": 2}), "on", "on"),
    "under an off server": (Machine([ON], {"talk": 1}, OFF_SERVER), "off", "on"),
    "an off window": (Machine([ON, OFF], {"talk": 2, "other": 1}), "on", "off"),
    "beside an off one with no server": (
        Machine([ON, Program(True, 2, alone=True)], {"talk": 1}),
        "on",
        "on",
    ),
    "beside an off one still choosing": (Machine([ON, Program(True)], {"talk": 1}), "on", "on"),
    "joined by an off window": (Machine([ON, OFF], {"talk": 1}), "on", "unknown"),
    "closed at once": (Machine([], {"talk": 2}), "on", "unknown"),
    "an unreadable environment": (Machine([Program(None, 1)], {"talk": 1}), "on", "unknown"),
    "no terminal, under an off server": (Machine([], {"talk": None}, OFF_SERVER), "off", "on"),
    "exec, beside an off window": (Machine([OFF], {"other": 2}), "on", "on"),
    "exec with the variable": (Machine([Program(True)], {}, OFF_SERVER), "off", "off"),
    "no server": (Machine([OFF], servers=[]), "on", "on"),
    "a silent server and no off window": (Machine([ON], None, OFF_SERVER), "off", "on"),
    "a silent server and an off window": (Machine([ON, OFF]), "on", "unknown"),
    "a silent server that lacks the hook's variable": (Machine([OFF]), "off", "off"),
}


@pytest.mark.parametrize(("machine", "switch", "expected"), CASES.values(), ids=CASES)
def test_the_window_decides_and_doubt_is_told_once(slm, conversation, show, machine, switch, expected):
    show(machine)
    shown = fire(slm, conversation, "SessionStart", switch) + say(
        slm, conversation, "Feed the wombat", switch
    )
    assert shown == (NOTICE if expected == "unknown" else "")
    assert bool(files_with(slm.home, "wombat")) == (expected == "on")
    for prompt in ("slm on", "Talk about zebras"):
        assert say(slm, conversation, prompt, switch) == ""
    assert bool(files_with(slm.home, "zebra")) == (expected != "off")


def test_a_new_doubt_is_told_afresh(slm, conversation, show):
    show(Machine([ON, OFF]))
    assert say(slm, conversation, "slm on") + say(slm, conversation, "Talk about zebras") == ""
    show(Machine([ON, OFF, Program(True, 3)]))
    assert say(slm, conversation, "Feed the wombat") == NOTICE
    assert [bool(files_with(slm.home, word)) for word in ("zebra", "wombat")] == [True, False]


def test_the_end_under_an_off_server_turns_nothing_off(slm, conversation, show):
    show(Machine([ON], {"talk": 1}, OFF_SERVER))
    say(slm, conversation, "Talk about aardvarks", "off")
    slm.restart()
    spool(slm, conversation, "SessionEnd", "off", age=3600)
    show(Machine(servers=[]))
    assert say(slm, conversation, "Talk about zebras") == ""
    assert files_with(slm.home, "zebra")


@pytest.mark.parametrize(
    ("machine", "age", "kept"),
    [
        (Machine([ON], {"talk": 1}), 3600, True),
        (Machine([], {}), 1, True),
        (Machine([], {}), 3600, False),
        (Machine(servers=[]), 3600, False),
        (Machine([ON]), 3600, False),
        (Machine([Program(False, 1, started=time.time() + 86400)], {"talk": 1}), 1, False),
    ],
    ids=["still open", "exec just now", "gone", "restarted", "a silent server", "resumed in a newer window"],
)
def test_a_spooled_prompt_is_kept_only_if_its_window_is_known(slm, conversation, show, machine, age, kept):
    conversation.user("Feed the wombat")
    for event in ("UserPromptSubmit", "Stop"):
        spool(slm, conversation, event, age=age)
    show(machine)
    slm.settle()
    assert bool(files_with(slm.home, "wombat")) == kept
    assert ("SLM_OFF" in slm("status").render()) != kept
    slm.restart()
    show(Machine([ON], {"talk": 1}))
    assert say(slm, conversation, "Talk about zebras") == ("" if kept else NOTICE)


def test_off_is_not_lost_with_an_event_that_fails(slm, talk, monkeypatch):
    conversation = talk()
    with monkeypatch.context() as broken:
        broken.setattr(hooks.hook, "answer", lambda *_: 1 / 0)
        say(slm, conversation, "Feed the wombat", "off")
    fire(slm, conversation, "Stop")
    assert files_with(slm.home, "wombat") == []
