"""Calling the daemon's operations. The command line and the Python API share this; it imports no engine."""

import json
import os
from collections.abc import Callable
from typing import Any

from slm_hooks import link
from slm_hooks.errors import SlmError

Json = dict[str, Any]
Progress = Callable[[str, int, int], None]
Stream = Callable[[str], None]

ATTEMPTS = 5


def origin(folder: str | None = None) -> Json:
    """What every request says about its sender: the daemon has no current project or time zone."""
    try:
        return {"folder": os.path.abspath(folder or os.getcwd()), "zone": os.environ.get("TZ")}
    except FileNotFoundError:
        raise SlmError("the current folder no longer exists; change to one that does") from None


class Client:
    """One connection, reopened when the daemon goes away. Operations are safe to repeat, so they are resent."""

    def __init__(self, home: str, surface: str, folder: str | None = None) -> None:
        self._home = home
        self._sender = origin(folder) | {"surface": surface}
        self._link: link.Link | None = None

    def call(
        self,
        operation: str,
        arguments: Json,
        *,
        as_text: bool = False,
        progress: Progress | None = None,
        stream: Stream | None = None,
    ) -> Any:
        """The operation's reply, as JSON data or as the text that a person reads."""
        request = {"operation": operation, "arguments": arguments, "as_text": as_text, "sender": self._sender}
        if operation == "sync":  # git needs the SSH agent and credential helpers, which the daemon lacks
            request["sender"] = self._sender | {"environment": dict(os.environ)}
        return self._exchange(request, progress, stream)

    def describe(self, words: list[str]) -> Json:
        """The signature of the operation that a command line's first words name."""
        description: Json = self._exchange({"describe": words}, None)
        return description

    def close(self) -> None:
        if self._link:
            self._link.close()
            self._link = None

    def _exchange(self, request: Json, progress: Progress | None, stream: Stream | None = None) -> Any:
        line = json.dumps(request, default=str).encode() + b"\n"
        for _ in range(ATTEMPTS):
            try:
                message = self._attempt(line, progress, stream)
            except ConnectionError:
                continue
            if "error" in message:
                raise SlmError(message["error"])
            return message["reply"]
        raise SlmError(
            f"the daemon stopped {ATTEMPTS} times during this call; see daemon.log in {self._home}"
        )

    def _attempt(self, line: bytes, progress: Progress | None, stream: Stream | None) -> Json:
        # Held only by a finished exchange: after an interruption, its late reply must not answer the next call.
        connection, self._link = self._link or link.connect(self._home, "call"), None
        try:
            connection.send(line)
            while answer := connection.line():
                message: Json = json.loads(answer)
                if "reply" in message or "error" in message:
                    self._link = connection
                    return message
                if stream and "piece" in message:
                    stream(message["piece"])
                elif progress and "progress" in message:
                    progress(*message["progress"])
            raise ConnectionResetError
        finally:
            if self._link is None:
                connection.close()
