"""Decide whether a conversation was launched with SLM_OFF, where the hook's own environment does not say.

Codex's terminal windows share one background server. It runs every window's hooks, with the environment of the window
that happened to start it. So the variable is read from the window itself.
"""

import hashlib
import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from slm_hooks.events import OPENS_TURN
from slm_mcp.engine import Engine
from slm_mcp.sessions import codex_processes, codex_server
from slm_mcp.sessions.codex_processes import Program
from slm_mcp.sessions.payloads import Event

Verdict = Literal["on", "off", "unknown"]

NOTICE = (
    "slm: memory is off for this conversation, because it may have been launched with SLM_OFF and Codex does not "
    "say. Send `slm on` as a prompt to turn it on."
)
_NOTICES = "notices"  # a file for each conversation that is owed the notice, which must outlast the daemon
# The server keeps a conversation for a minute after its window closes. Much later, the conversation's absence no
# longer shows that it ran elsewhere.
_LATE_SECONDS = 30.0
_HOOK_SECONDS = 10.0  # the longest that a hook lives
_START_TIME_ERROR = 2.0  # seconds by which the system may misstate when a process started


class _Decision(NamedTuple):
    at: float
    verdict: Verdict
    suspects: frozenset[Program]


class Launches:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._latest: dict[str, _Decision] = {}
        self._excused: dict[str, frozenset[Program]] = {}  # the suspects of which the user has been told

    def resolve(self, event: Event, spooled: float | None = None, *, consented: bool = False) -> Event:
        """The event, with `off` saying how its conversation was launched.

        `spooled` is when a hook left it in the spool. Doubt counts as off, unless the user has just `consented`.
        """
        if (
            event.client != "codex"
            or not ((home := _codex_home(event)) / codex_server.CONTROL_FOLDER).is_dir()
        ):
            return event
        if event.meaning == "end":  # it brings no words, and comes long after the window has closed
            return replace(event, off=False)
        id, latest = event.conversation, self._latest.get(event.conversation)
        if latest and event.meaning not in OPENS_TURN:
            return replace(event, off=latest.verdict == "off")

        at = spooled or time.time()
        # The rest of a turn needs no proof, since its prompt had a hook of its own.
        is_past = spooled is not None and (event.meaning in OPENS_TURN or event.off)
        # A hook that tires of waiting spools an event that has been seen.
        was_seen = latest is not None and 0 < at - latest.at < _HOOK_SECONDS
        is_late = is_past and not was_seen and time.time() - at > _LATE_SECONDS
        servers, clients = codex_processes.running(home)
        verdict = _verdict(event, home, servers, clients, spooled if is_past else None, is_late=is_late)

        suspects = frozenset(client for client in clients if client.off is not False)
        if consented:
            self._excused[id] = suspects
        if verdict == "unknown":
            if consented or (suspects and not is_late and suspects <= self._excused.get(id, frozenset())):
                verdict = "on"  # which leaves the conversation off or on, as it is
            else:
                self._owe_notice(id)
        if latest is None or at >= latest.at:
            self._latest[id] = _Decision(at, verdict, suspects)
        return replace(event, off=verdict != "on")

    def owes_notice(self, event: Event) -> bool:
        can_show = event.client == "codex" and event.meaning in OPENS_TURN
        return can_show and self._notice_file(event.conversation).exists()

    def acknowledge(self, event: Event) -> None:
        """The user knows of the doubt, so the same doubt must not undo their `slm on`."""
        id = event.conversation
        self._notice_file(id).unlink(missing_ok=True)
        self._engine.troubles.pop(id, None)
        if latest := self._latest.get(id):
            self._excused[id] = latest.suspects

    def _owe_notice(self, conversation: str) -> None:
        self._notice_file(conversation).parent.mkdir(exist_ok=True)
        self._notice_file(conversation).touch()
        self._engine.troubles[conversation] = (
            f"memory is off for Codex conversation {conversation}, which may have been launched with SLM_OFF; "
            "send `slm on` in it to turn it on"
        )

    def _notice_file(self, conversation: str) -> Path:
        return self._engine.home / _NOTICES / hashlib.sha256(conversation.encode()).hexdigest()[:24]


def _codex_home(event: Event) -> Path:
    """Codex's folder, which has transcripts in `sessions/YYYY/MM/DD`. A conversation that is not saved has none."""
    if not event.transcript:
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    transcript = Path(event.transcript)
    return next((folder for folder in transcript.parents if folder.name == "sessions"), transcript).parent


def _verdict(
    event: Event,
    home: Path,
    servers: list[Program],
    clients: list[Program],
    past: float | None,
    *,
    is_late: bool,
) -> Verdict:
    """How the conversation's client was launched: the present one, or the one at the time `past`."""
    suspects = [client for client in clients if client.off is not False]
    # Codex starts its MCP servers before the first hook, which gives the user time to close the window.
    may_have_closed = past is not None or event.meaning == "start"
    hooks_own: Verdict = "unknown" if is_late else "off" if event.off else "on"
    if not servers or not (suspects or event.off or may_have_closed):
        return hooks_own

    ports = codex_server.window_ports(home)
    if ports is None:
        if event.off and not is_late and all(server.off is False for server in servers):
            return "off"
        return "unknown" if suspects or is_late else "on"
    if event.conversation not in ports:  # its client runs it, and so runs its hooks
        return hooks_own

    port = ports[event.conversation]
    present = [client for client in clients if past is None or client.started < past + _START_TIME_ERROR]
    window = next((client for client in present if port in client.ports()), None)
    if window is None:
        return "unknown" if suspects or is_late or (port and may_have_closed) else "on"
    if window.off is not False:
        return "off" if window.off else "unknown"
    return "unknown" if any(_is_guest(suspect, ports) for suspect in suspects) else "on"


def _is_guest(window: Program, ports: dict[str, int | None]) -> bool:
    """A window with no conversation of its own has joined another window's, and the server does not say which."""
    listening = window.ports()
    return bool(listening) and listening.isdisjoint(ports.values()) and not window.runs_conversations()
