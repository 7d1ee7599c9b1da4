"""Keep track of conversations: which exist, which are switched off, and which are owed a capture."""

import json
import os
import re
import threading
from dataclasses import replace

from slm_hooks.events import SPOOL
from slm_mcp.engine import Engine
from slm_mcp.places import project_at
from slm_mcp.sessions.launches import Launches
from slm_mcp.sessions.payloads import Event, event_from
from slm_mcp.store import conversations
from slm_mcp.store.conversations import Conversation, State

_SWITCH = re.compile(r"slm (off|on)[.!。]?", re.IGNORECASE)
# Noting every event would cost a disk flush for each tool call.
_SEEN_SECONDS = 60.0
_OWED: dict[str, State] = {"stop": "due", "end": "ending"}


class Locks:
    def __init__(self, engine: Engine) -> None:
        self.spool = threading.Lock()
        self._named: dict[tuple[str, str], threading.RLock] = {}

    def of(self, work: str, conversation: str) -> threading.RLock:
        return self._named.setdefault((work, conversation), threading.RLock())


def switch_in(prompt: str) -> str | None:
    """`off` or `on`, if that is all the prompt asks."""
    found = _SWITCH.fullmatch(prompt)
    return found[1].lower() if found else None


def track(engine: Engine, event: Event, now: float) -> tuple[Conversation, bool]:
    """The event's conversation, brought up to date, and whether memory is off for it."""
    with engine.store.read() as db:
        known = conversations.find(db, event.conversation)
        off = known is not None and conversations.is_off(db, known.project, known.id)
    changes = _changes(engine, event, known, now)
    switch = "off" if event.off and not off else switch_in(event.prompt)
    if known and not changes and not switch:
        return known, off
    fresh = Conversation(event.conversation, event.client, 0, event.folder, None)
    current = replace(known or fresh, **changes)  # type: ignore[arg-type]
    with engine.store.write() as db:
        conversations.add(db, current)
        conversations.update(db, current.id, **changes | {"seen": max(now, current.seen)})
        if event.off:
            # The variable was set before the client started, which may be long before this event arrived.
            conversations.pause(db, current.project, current.id, known.seen if known else 0.0)
        elif switch == "off":
            conversations.pause(db, current.project, current.id, now)
        elif switch == "on":
            conversations.resume(db, current.project, current.id, now)
        return current, conversations.is_off(db, current.project, current.id)


def _changes(engine: Engine, event: Event, known: Conversation | None, now: float) -> dict[str, object]:
    changes: dict[str, object] = {}
    # The folder in later events follows the assistant's `cd`, even into other repositories.
    if known is None or (event.source == "resume" and event.folder != known.folder):
        changes |= {"folder": event.folder, "project": project_at(engine.store, event.folder).num}
    if event.transcript and not event.agent and (known is None or known.transcript != event.transcript):
        changes |= {"transcript": event.transcript, "position": 0}
    if event.meaning in _OWED:
        changes["state"] = _OWED[event.meaning]
    elif known and known.state == "closed":
        changes["state"] = "open"
    if known is None or changes or now - known.seen > _SEEN_SECONDS:
        changes["seen"] = now
    return changes


def read_spool(engine: Engine) -> None:
    """Take in the events that hooks left behind while no daemon answered."""
    folder = os.path.join(engine.home, SPOOL)
    with engine.part(Locks).spool:
        for name in sorted(os.listdir(folder), reverse=True) if os.path.isdir(folder) else ():
            if name.endswith(".json"):
                _take(engine, os.path.join(folder, name))


def _take(engine: Engine, path: str) -> None:
    # Moved aside first, so that a newer pointer to the same conversation is not deleted unread.
    taken = path.removesuffix(".json").removesuffix(".taken") + ".taken.json"
    os.replace(path, taken)
    try:
        with open(taken, encoding="utf-8") as file:
            client, name, switch, pointer = json.load(file)
        event = event_from(client, name, pointer, off=switch == "off")
    except (ValueError, TypeError):
        event = None
    if event:
        event = engine.part(Launches).resolve(event, spooled=os.path.getmtime(taken))
        conversation, _ = track(engine, event, min(os.path.getmtime(taken), engine.clock()))
        if conversation.state == "open":
            with engine.store.write() as db:
                conversations.update(db, conversation.id, state="due")
    os.unlink(taken)
