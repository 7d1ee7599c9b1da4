"""The `call` service: one JSON line in, progress and one JSON line out. `slm_mcp.client` is its other end."""

import contextlib
import json
import socket
import time
from typing import BinaryIO

from pydantic_core import to_json

from slm_hooks.errors import SlmError
from slm_mcp.daemon.dispatch import MAX_REQUEST, Dispatcher
from slm_mcp.operations.call import Sender
from slm_mcp.operations.catalogue import describe
from slm_mcp.operations.registry import Json

_PROGRESS_SECONDS = 0.1


def serve(dispatcher: Dispatcher, connection: socket.socket, reader: BinaryIO) -> None:
    def send(message: Json) -> None:
        connection.sendall(to_json(message) + b"\n")

    while line := reader.readline(MAX_REQUEST):
        if not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = reader.readline(1 << 20)
            send(
                {
                    "error": f"the request is larger than {MAX_REQUEST >> 20} MB; import a file by its path instead"
                }
            )
            continue
        request = json.loads(line)
        if "describe" in request:
            send({"reply": describe(request["describe"])})
            continue
        due = time.monotonic() + _PROGRESS_SECONDS

        def progress(label: str, done: int, total: int) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + _PROGRESS_SECONDS
                with contextlib.suppress(OSError):  # the work is still wanted if its caller has gone
                    send({"progress": [label, done, total]})

        try:
            reply = dispatcher.run(
                request["operation"],
                request["arguments"],
                Sender(**request["sender"], wants_text=request["as_text"]),
                progress,
                lambda piece: send({"piece": piece}),
            )
        except SlmError as error:
            send({"error": str(error).encode(errors="backslashreplace").decode()})
        else:
            body = reply.render() if request["as_text"] else reply
            send({"reply": {"body": body, "failure": reply.failure, "question": reply.question}})
