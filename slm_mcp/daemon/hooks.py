"""The `hook` service. `slm_hooks.relay` is the other end: a header and a payload come in, one line goes out."""

import contextlib
import json
import logging
import select
import socket
from functools import partial
from typing import BinaryIO

from slm_hooks import outage
from slm_hooks.errors import SlmError
from slm_hooks.events import MAX_PAYLOAD
from slm_mcp.daemon.dispatch import Dispatcher
from slm_mcp.operations import hook
from slm_mcp.sessions.launches import NOTICE, Launches
from slm_mcp.sessions.payloads import Event, event_from
from slm_mcp.sessions.switches import switch_in


class _Answer:
    def __init__(self, connection: socket.socket, event: str) -> None:
        self._connection = connection
        self._event = event
        self._sent = False

    def context(self, text: str, notice: str = "") -> bool:
        """The text is for the model, and the notice for the user."""
        output: dict[str, object] = {"systemMessage": notice} if notice else {}
        if text:
            output["hookSpecificOutput"] = {"hookEventName": self._event, "additionalContext": text}
        return self.send(output)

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
    except ValueError, RecursionError:
        payload = None
    answer, engine = _Answer(connection, name), dispatcher.engine
    with dispatcher.serving():
        event = None
        try:
            if event := event_from(client, name, payload, off=switch == "off"):
                turns_on = switch_in(event.prompt) == "on"
                event = engine.part(Launches).resolve(event, consented=turns_on)
                hook.answer(engine, event, partial(_deliver, engine.part(Launches), event, answer))
                engine.troubles.pop(name, None)
        except Exception as error:
            logging.getLogger(__name__).exception("the %s hook failed", name)
            cause = error if isinstance(error, SlmError) else "see daemon.log"
            engine.troubles[name] = f"the {name} hook is failing: {cause}"
            if event and event.off:  # no later event may say so
                with contextlib.suppress(OSError):
                    outage.spool(str(engine.home), client, name, switch, payload)
            if name == "SessionStart":  # the user is told once, and not on every turn
                answer.send({"systemMessage": f"slm: memory is unavailable: {cause}"})
        answer.send(None)


def _deliver(launches: Launches, event: Event, answer: _Answer, text: str) -> bool:
    owed = launches.owes_notice(event)  # asked only now, once the spool has been read
    sent = answer.context(text, NOTICE if owed and not switch_in(event.prompt) else "")
    if owed and sent:
        launches.acknowledge(event)
    return sent
