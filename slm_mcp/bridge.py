"""`slm mcp`: a relay between stdio and the MCP server in the daemon, which outlives the daemon's restarts."""

import contextlib
import json
import os
import sys
import threading
from typing import Any, BinaryIO

from slm_hooks import link
from slm_hooks.errors import SlmError
from slm_mcp.client import ATTEMPTS, origin

_INTERNAL_ERROR = -32603
_PARSE_ERROR = -32700
_LINGER_SECONDS = 10.0


def _envelope(line: bytes) -> dict[str, Any]:
    """The line as a JSON-RPC message, or empty if it is none."""
    try:
        message = json.loads(line.decode(errors="replace"))
    except ValueError, RecursionError:
        return {}
    return message if isinstance(message, dict) else {}


def _request_id(message: dict[str, Any], field: str = "id") -> str | int | None:
    value = message.get(field)
    return value if isinstance(value, str | int) else None


class Relay:
    """Passes lines both ways, and keeps what a new daemon needs: the handshake and the unanswered requests."""

    def __init__(self, home: str, output: BinaryIO) -> None:
        self._home = home
        self._output = output
        self._introduction = json.dumps(origin()).encode() + b"\n"
        self._link: link.Link | None = None
        self._handshake: list[bytes] = []
        self._unanswered: dict[str | int, bytes] = {}
        self._failures = 0
        self._sending = threading.Lock()  # held across blocking sends, so replies are delivered without it
        self._printing = threading.Condition()

    def forward(self, line: bytes) -> None:
        message = _envelope(line)
        if not message:
            self._refuse(None, _PARSE_ERROR, "each line must be one JSON-RPC object")
            return
        method, request = message.get("method"), _request_id(message)
        with self._sending:
            if method == "notifications/initialized" and len(self._handshake) == 1:
                self._handshake.append(line)
            elif method == "notifications/cancelled" and isinstance(params := message.get("params"), dict):
                if (cancelled := _request_id(params, "requestId")) is not None:
                    self._unanswered.pop(cancelled, None)
            elif method and request is not None:
                self._unanswered[request] = line
            if self._link:
                with contextlib.suppress(OSError):  # the listener sees the same failure, and resends
                    self._link.send(line)
            elif self._unanswered:
                self._reconnect()

    def linger(self) -> None:
        """Wait a little for replies still owed, as when requests were piped in."""
        with self._printing:
            self._printing.wait_for(lambda: not self._unanswered, _LINGER_SECONDS)

    def _reconnect(self) -> None:
        cause = "the slm daemon keeps stopping; run `slm doctor`"
        while self._failures < ATTEMPTS:
            self._failures += 1
            try:
                self._link = self._resume()
            except SlmError as error:
                cause = str(error)
                break
            except OSError:
                continue
            threading.Thread(target=self._listen, args=(self._link,), daemon=True).start()
            return
        self._failures = 0
        for request in list(self._unanswered):
            self._refuse(request, _INTERNAL_ERROR, cause)

    def _resume(self) -> link.Link:
        connection = link.connect(self._home, "mcp")
        connection.send(self._introduction)
        if self._handshake:
            connection.send(self._handshake[0])
            connection.line()  # the client has had this reply already
        connection.send(b"".join([*self._handshake[1:], *self._unanswered.values()]))
        return connection

    def _listen(self, connection: link.Link) -> None:
        with contextlib.suppress(OSError):
            while line := connection.line():
                self._failures = 0
                self._deliver(line)
        with self._sending:
            connection.close()
            self._link = None
            if self._unanswered:
                self._reconnect()

    def _deliver(self, line: bytes) -> None:
        message = _envelope(line)
        with self._printing:
            if "method" not in message and (request := _request_id(message)) is not None:
                asked = self._unanswered.pop(request, b"")
                if (
                    b"initialize" in asked
                    and "result" in message
                    and _envelope(asked)["method"] == "initialize"
                ):
                    self._handshake = [asked]
            self._output.write(line)
            self._output.flush()
            self._printing.notify_all()

    def _refuse(self, request: str | int | None, code: int, cause: str) -> None:
        reply = {"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": cause}}
        self._deliver(json.dumps(reply).encode() + b"\n")


def serve() -> None:
    """Relay until stdin ends."""
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever else prints must miss the protocol stream
    relay = Relay(link.data_folder(), output)
    os.chdir(os.path.abspath(os.sep))  # Windows cannot delete a folder that a process stands in
    for line in sys.stdin.buffer:
        if line.strip():
            relay.forward(line.rstrip() + b"\n")
    relay.linger()
