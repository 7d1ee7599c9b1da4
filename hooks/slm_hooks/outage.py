"""What a hook does when no daemon answers: leave a pointer to the conversation, and start one."""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Callable

from slm_hooks import link
from slm_hooks.events import MEANINGS, POINTER_FIELDS, SPOOL

_MAX_POINTERS = 2000
_RETRY_SECONDS = 30.0
_WARNING = "slm: memory is unavailable, because its daemon could not start. Run `slm doctor` for the cause."


def without_daemon(home: str, request: bytes, deadline: float, ask: Callable[[], bytes | None]) -> bytes:
    """The answer of a daemon started here, if the event is worth waiting for and it comes in time."""
    header, _, payload = request.partition(b"\n")
    client, event, switch, _ = header.decode().split()
    meaning = MEANINGS[event]
    with contextlib.suppress(OSError):  # a full disk must not keep the daemon from being started
        _spool(home, client, event, switch, json.loads(payload))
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


def _spool(home: str, client: str, event: str, switch: str, payload: dict[str, object]) -> None:
    """One file for each conversation, so the latest event replaces those before it."""
    pointer = {name: payload.get(name) for name in POINTER_FIELDS}
    folder = os.path.join(home, SPOOL)
    os.makedirs(home, mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    if len(os.listdir(folder)) >= _MAX_POINTERS:
        return
    name = hashlib.sha256(ascii((client, pointer["session_id"])).encode()).hexdigest()[:24]
    draft = os.path.join(folder, f"{name}.{os.getpid()}")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        json.dump([client, event, switch, pointer], file)
    os.replace(draft, os.path.join(folder, f"{name}.json"))


def _tried_lately(home: str) -> bool:
    log = os.path.join(home, link.START_LOG)
    return os.path.exists(log) and 0 <= time.time() - os.path.getmtime(log) < _RETRY_SECONDS
