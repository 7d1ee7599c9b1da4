"""Pass a hook's input to the daemon and its answer to the client, within a deadline.

This runs on every tool call, so it parses nothing and imports nothing more while the daemon is up.
"""

import _thread
import os
import time

from slm_hooks import link
from slm_hooks.events import CLIENTS, MAX_PAYLOAD, MEANINGS, OFF_VARIABLE, SERVICE, UNHOOKED, says_off

# Seconds to wait for the daemon. A conversation usually opens with none running, and the briefing is worth
# the wait. Codex allows the closing hook one second in all.
_PATIENCE = {"start": 3.0, "end": 0.4}
_USUAL_PATIENCE = 0.7
_SPOOL_SECONDS = 0.3
# Where `slm install` registers hooks: the variable that moves a client's folder, its default, and the file.
_SETTINGS = {
    "claude-code": ("CLAUDE_CONFIG_DIR", "~/.claude", "settings.json"),
    "codex": ("CODEX_HOME", "~/.codex", "hooks.json"),
    "gemini": ("GEMINI_CLI_HOME", "~", ".gemini/settings.json"),
}


def relay(arguments: list[str]) -> None:
    client, event, *options = arguments
    if client not in CLIENTS or event not in MEANINGS:
        return
    home = options[options.index("--home") + 1] if "--home" in options else link.data_folder()
    if _stands_down(home, client, "plugin" in options):
        return
    patience = _patience(event)
    deadline = time.monotonic() + patience
    _thread.start_new_thread(_leave_after, (patience + _SPOOL_SECONDS,))
    if not (payload := _read_input()):
        return
    switch = "off" if says_off(os.environ.get(OFF_VARIABLE)) else "on"
    request = f"{client} {event} {switch} {len(payload)}\n".encode() + payload
    answer = ask(home, request, deadline)
    if answer is None:
        from slm_hooks.outage import without_daemon

        answer = without_daemon(home, request, deadline, lambda: ask(home, request, deadline))
    if answer.strip():
        with open(1, "wb", closefd=False) as output:
            output.write(answer)


def ask(home: str, request: bytes, deadline: float) -> bytes | None:
    """The daemon's answer, or None if it gave none in time."""
    daemon = link.dial(home, SERVICE, max(deadline - time.monotonic(), 0.001))
    if daemon is None:
        return None
    try:
        daemon.socket.settimeout(max(deadline - time.monotonic(), 0.001))
        daemon.send(request)
        return daemon.line() or None
    except OSError:
        return None
    finally:
        daemon.close()


def _patience(event: str) -> float:
    chosen = os.environ.get("SLM_HOOK_SECONDS", "")
    return float(chosen) if chosen.isdecimal() else _PATIENCE.get(MEANINGS[event], _USUAL_PATIENCE)


def _leave_after(seconds: float) -> None:
    time.sleep(seconds)
    os._exit(0)


def _stands_down(home: str, client: str, from_plugin: bool) -> bool:
    """The plugin's hooks yield to installed ones. Open conversations go on firing hooks that were removed."""
    if from_plugin:
        return _is_registered(client)
    return os.path.exists(os.path.join(home, UNHOOKED + client)) and not _is_registered(client)


def _is_registered(client: str) -> bool:
    variable, default, name = _SETTINGS[client]
    folder = os.environ.get(variable) or os.path.expanduser(default)
    try:
        with open(os.path.join(folder, name), "rb") as settings:
            return b"slm_hooks" in settings.read()
    except OSError:
        return False


def _read_input() -> bytes:
    """Standard input up to the end of its JSON object, since a client may never close it."""
    data = bytearray()
    with open(0, "rb", buffering=0, closefd=False) as source:
        while chunk := source.read(1 << 16):
            data += chunk
            if len(data) > MAX_PAYLOAD:
                return b""
            if chunk.rstrip().endswith(b"}") and _is_whole(bytes(data)):
                break
    return bytes(data)


def _is_whole(data: bytes) -> bool:
    pieces = data.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"')
    outside_strings = b"".join(pieces[::2])
    return len(pieces) % 2 == 1 and outside_strings.count(b"{") == outside_strings.count(b"}")
