"""What a hook does when no daemon answers: leave a pointer to the conversation, and start one."""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Callable

from slm_hooks import link
from slm_hooks.events import MEANINGS, OPENS_TURN, POINTER_FIELDS, SPOOL

_MAX_POINTERS = 2000
_RETRY_SECONDS = 30.0
_WARNING = "slm: memory is unavailable, because its daemon could not start. Run `slm doctor` for the cause."


def without_daemon(home: str, request: bytes, deadline: float, ask: Callable[[], bytes | None]) -> bytes:
    """The answer of a daemon started here, if the event is worth waiting for and it comes in time."""
    header, _, payload = request.partition(b"\n")
    client, event, switch, _ = header.decode().split()
    meaning = MEANINGS[event]
    with contextlib.suppress(OSError):  # a full disk must not keep the daemon from being started
        spool(home, client, event, switch, json.loads(payload))
    # With no time left the daemon is there but silent. Tool events are too frequent to retry a failed start.
    if time.monotonic() >= deadline or (meaning == "tool" and _tried_lately(home)):
        return b""
    status = link.launch(home)
    while meaning in ("start", "delegate", "prompt") and time.monotonic() < deadline:
        if (answer := ask()) is not None:
            return answer
        if status and status[0]:
            return json.dumps({"systemMessage": _WARNING}).encode() if meaning == "start" else b""
        time.sleep(0.01)
    return b""


def spool(home: str, client: str, event: str, switch: str, payload: dict[str, object]) -> None:
    """Leave a pointer, which replaces the conversation's last one of the same kind.

    Those that say off, or may turn out to, are kinds of their own. They are never dropped, and their names sort
    after the plain pointer's, so the daemon, which reads the spool backwards, takes them first.
    """
    pointer = {name: payload.get(name) for name in POINTER_FIELDS}
    # Only the daemon can tell how a Codex window was launched, and it needs the time of the first prompt to do so.
    undecided = client == "codex" and MEANINGS[event] in OPENS_TURN
    kind = (".prompt" if undecided else "") + (".off" if switch == "off" else "")
    folder = os.path.join(home, SPOOL)
    os.makedirs(home, mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    name = hashlib.sha256(ascii((client, pointer["session_id"])).encode()).hexdigest()[:24] + kind
    waiting = os.listdir(folder)
    if (undecided and f"{name}.json" in waiting) or (not kind and len(waiting) >= _MAX_POINTERS):
        return
    draft = os.path.join(folder, f"{name}.{os.getpid()}")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        json.dump([client, event, switch, pointer], file)
    os.replace(draft, os.path.join(folder, f"{name}.json"))


def _tried_lately(home: str) -> bool:
    log = os.path.join(home, link.START_LOG)
    return os.path.exists(log) and 0 <= time.time() - os.path.getmtime(log) < _RETRY_SECONDS
