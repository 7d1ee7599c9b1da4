"""The `hook` service. `slm_hooks.relay` is the other end: a header and a payload come in, one line goes out."""

import json
import logging
import select
import socket
from typing import BinaryIO

from slm_hooks.errors import SlmError
from slm_hooks.events import MAX_PAYLOAD
from slm_mcp.daemon.dispatch import Dispatcher
from slm_mcp.operations import hook
from slm_mcp.sessions.payloads import event_from


class _Answer:
    def __init__(self, connection: socket.socket, event: str) -> None:
        self._connection = connection
        self._event = event
        self._sent = False

    def context(self, text: str) -> bool:
        output = {"hookSpecificOutput": {"hookEventName": self._event, "additionalContext": text}}
        return self.send(output if text else None)

    def send(self, output: object) -> bool:
        if self._sent:
            return False
        self._sent = True
        try:
            # The hook sends nothing more, so a readable socket means that it gave up.
            if select.select([self._connection], [], [], 0)[0]:
                return False
            self._connection.sendall((json.dumps(output) if output else "").encode() + b"\n")
        except OSError:
            return False
        return True


def serve(dispatcher: Dispatcher, connection: socket.socket, reader: BinaryIO) -> None:
    if not (header := reader.readline(200)):
        return
    client, name, switch, size = header.decode().split()
    try:
        payload = json.loads(reader.read(min(int(size), MAX_PAYLOAD)).decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        payload = None
    answer, engine = _Answer(connection, name), dispatcher.engine
    with dispatcher.serving():
        try:
            if event := event_from(client, name, payload, off=switch == "off"):
                hook.answer(engine, event, answer.context)
                engine.troubles.pop(name, None)
        except Exception as error:
            logging.getLogger(__name__).exception("the %s hook failed", name)
            cause = error if isinstance(error, SlmError) else "see daemon.log"
            engine.troubles[name] = f"the {name} hook is failing: {cause}"
            if name == "SessionStart":  # the user is told once, and not on every turn
                answer.send({"systemMessage": f"slm: memory is unavailable: {cause}"})
        answer.send(None)
