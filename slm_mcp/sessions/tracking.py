"""Keep track of conversations: which exist, which are switched off, and which are owed a capture."""

import json
import os
import threading
from dataclasses import replace

from slm_hooks.events import SPOOL
from slm_mcp.engine import Engine
from slm_mcp.places import project_at
from slm_mcp.sessions import roaming
from slm_mcp.sessions.launches import Launches
from slm_mcp.sessions.payloads import Event, event_from
from slm_mcp.sessions.switches import is_off, switch_in
from slm_mcp.store import conversations, pauses
from slm_mcp.store.conversations import Conversation, State

# Noting every event would cost a disk flush for each tool call.
_SEEN_SECONDS = 60.0
_OWED: dict[str, State] = {"stop": "due", "end": "ending"}


class Locks:
    def __init__(self, engine: Engine) -> None:
        self.spool = threading.Lock()
        self._named: dict[tuple[str, str], threading.RLock] = {}

    def of(self, work: str, conversation: str) -> threading.RLock:
        return self._named.setdefault((work, conversation), threading.RLock())


def track(engine: Engine, event: Event, now: float) -> tuple[Conversation, bool]:
    """The event's conversation, brought up to date, and whether memory is off for it."""
    with engine.store.read() as db:
        known = conversations.find(db, event.conversation)
        has_moved = conversations.last_visited(db, event.conversation) != event.folder and not event.agent
        is_paused = any(pause.until is None for pause in pauses.of_conversation(db, event.conversation))
    changes = _changes(engine, event, known, now)
    switch = "off" if event.off and not is_paused else switch_in(event.prompt)
    fresh = Conversation(event.conversation, event.client, 0, event.folder, None)
    current = replace(known or fresh, **changes)  # type: ignore[arg-type]
    if changes or switch or has_moved:
        with engine.store.write() as db:
            conversations.add(db, current)
            conversations.update(db, current.id, **changes | {"seen": max(now, current.seen)})
            if has_moved:
                conversations.visit(db, current.id, event.folder, now if known else 0.0)
            if event.off:
                # The variable was set before the client started, which may be long before this event arrived.
                pauses.begin_conversation(db, current.project, current.id, known.seen if known else 0.0)
            elif switch == "off":
                pauses.begin_conversation(db, current.project, current.id, now)
            elif switch == "on":
                pauses.end_conversation(db, current.id, now)
    touched = list(filter(str.isprintable, event.action.touched(event.folder))) if event.action else []
    with engine.store.read() as db:
        off = is_off(db, current, event.folder, *touched)
    if off:
        if event.agent:
            _note_visit(engine, current, [event.folder, *map(os.path.dirname, touched)], now)
        return current, True
    reads = event.action is not None and event.action.kind == "read"
    worked, read = ([event.folder], touched) if reads else ([event.folder, *touched], [])
    return (current if event.agent else roaming.follow(engine, current, worked, read)), False


def _note_visit(engine: Engine, conversation: Conversation, folders: list[str], now: float) -> None:
    """The transcript does not say where a subagent went, though the answer repeats what it found there."""
    with engine.store.write() as db:
        own = conversations.last_visited(db, conversation.id) or conversation.folder
        for folder in [*sorted(set(folders) - {own}), own] if set(folders) - {own} else ():
            conversations.visit(db, conversation.id, folder, now)


def _changes(engine: Engine, event: Event, known: Conversation | None, now: float) -> dict[str, object]:
    changes: dict[str, object] = {}
    # The folder in later events follows the assistant's `cd`, even into other repositories.
    if known is None or (event.source == "resume" and event.folder != known.launched):
        project = project_at(engine.store, event.folder).num
        changes |= {"launched": event.folder, "folder": event.folder, "project": project}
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
    except ValueError, TypeError:
        event = None
    if event:
        event = engine.part(Launches).resolve(event, spooled=os.path.getmtime(taken))
        conversation, _ = track(engine, event, min(os.path.getmtime(taken), engine.clock()))
        if conversation.state == "open":
            with engine.store.write() as db:
                conversations.update(db, conversation.id, state="due")
    os.unlink(taken)
