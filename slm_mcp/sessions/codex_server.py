"""Ask Codex's shared background server which window each conversation belongs to.

Every terminal window serves a few MCP tools on a loopback port of its own, and adds that server to the conversations
that it starts, forks or resumes. Nothing else that Codex reports leads from a conversation to a process.
"""

import json
import socket
import time
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from slm_hooks.version import VERSION

CONTROL_FOLDER = "app-server-control"

_SOCKET = "app-server-control.sock"
_WINDOW_TOOLS = "codex_tui"
_SECONDS = 2.0


def window_ports(codex_home: Path) -> dict[str, int | None] | None:
    """The conversations that the server runs, each with its window's port if it has one. None if it does not say."""
    if not hasattr(socket, "AF_UNIX"):  # Python on Windows
        return None
    from websockets.exceptions import WebSocketException
    from websockets.sync.client import unix_connect

    deadline, serials = time.monotonic() + _SECONDS, count()

    def call(method: str, **params: object) -> Any:
        serial = next(serials)
        server.send(json.dumps({"id": serial, "method": method, "params": params}))
        while True:
            message = json.loads(server.recv(max(deadline - time.monotonic(), 0)))
            if message.get("id") == serial and "method" not in message:
                return message.get("result") or {}

    def port(conversation: str) -> int | None:
        status = call(
            "mcpServerStatus/list", threadId=conversation, serverName=_WINDOW_TOOLS, detail="toolsAndAuthOnly"
        )
        origins = {listed["name"]: listed.get("httpOrigin") for listed in status.get("data", ())}
        return urlsplit(origins.get(_WINDOW_TOOLS) or "").port

    try:
        # A link, since a socket's own path must be short.
        path = str((codex_home / CONTROL_FOLDER / _SOCKET).resolve())
        with unix_connect(path, compression=None, open_timeout=_SECONDS, close_timeout=0.1) as server:
            call("initialize", clientInfo={"name": "slm", "version": VERSION})
            return {conversation: port(conversation) for conversation in call("thread/loaded/list")["data"]}
    except OSError, WebSocketException, ValueError, LookupError, TypeError, AttributeError:
        return None
