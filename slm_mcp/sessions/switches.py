"""Whether memory is off: for a conversation, for a place, and for what a transcript holds."""

import os
import re
from collections.abc import Iterable

from slm_mcp import checkouts, places
from slm_mcp.engine import Engine
from slm_mcp.sessions.transcripts.events import Step, Turn
from slm_mcp.sessions.transcripts.exchanges import Exchange
from slm_mcp.store import conversations, pauses, projects
from slm_mcp.store.conversations import Conversation
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import fingerprint
from slm_mcp.store.pauses import Pause

_SWITCH = re.compile(r"`?slm (off|on)`?[.!。]?", re.IGNORECASE)


def switch_in(prompt: str) -> str | None:
    """`off` or `on`, if that is all the prompt asks."""
    found = _SWITCH.fullmatch(prompt)
    return found[1].lower() if found else None


def open_pause(
    db: Connection, project: int, conversation: str | None, paths: Iterable[str | None]
) -> Pause | None:
    """What keeps memory off now for the project, the conversation or any of the paths."""
    own = pauses.of_conversation(db, conversation) if conversation else []
    current = [pause for pause in pauses.of_projects(db) if pause.until is None]
    found = own + _bearing_on(db, current, project, filter(None, paths))
    return next((pause for pause in found if pause.until is None), None)


def is_off(db: Connection, conversation: Conversation, *paths: str) -> bool:
    return bool(open_pause(db, conversation.project, conversation.id, [conversation.folder, *paths]))


def periods(db: Connection, conversation: Conversation, *paths: str) -> list[Pause]:
    """Every time that memory was off for the conversation, its project or any of the paths."""
    of_places = _bearing_on(db, pauses.of_projects(db), conversation.project, [conversation.folder, *paths])
    return pauses.of_conversation(db, conversation.id) + of_places


def _bearing_on(db: Connection, candidates: list[Pause], project: int, paths: Iterable[str]) -> list[Pause]:
    """The pauses of the project, and of every project in which one of the paths lies, however deep."""
    if not candidates:
        return []
    folders: set[str] = set()
    around = {project}
    for path in filter(os.path.isabs, set(paths)):
        folders.update(checkouts.enclosing(path))
        # A file outside any project, such as /etc/hosts, is no reason to go by the switch of "no project".
        around.update({places.known_project(db, path) or project} - {projects.UNFILED})
    for folder in folders:
        place = checkouts.repository(folder) or checkouts.plain(folder)
        around.add(projects.find(db, place.checkout) or project)
    return [pause for pause in candidates if pause.project in around or pause.folder in folders]


class Screen:
    """Follows a transcript's exchanges, and lets through what may be stored."""

    def __init__(self, engine: Engine, conversation: Conversation) -> None:
        self._engine, self._conversation = engine, conversation
        self.held_from: int | None = None
        """Where the last exchange starts, if it was withheld: the rest of it is still to come."""

    def passed(self, exchange: Exchange) -> list[tuple[Turn | Step, int]]:
        """The exchange's events up to the first that is withheld, since all after that may repeat it."""
        self.held_from = None
        events = exchange.events[1:] if self._obey_switch(exchange) else exchange.events
        marks = [self._mark(event) for event, _ in events]
        with self._engine.store.read() as db:
            marked, periods = pauses.withheld(db, marks), self._periods(db, exchange)
        # Asking for something to be forgotten, and the answer, say it once more.
        forgets = any(step.action.forgets for step in exchange.steps)
        for place, ((event, _), mark) in enumerate(zip(events, marks, strict=True)):
            if forgets or mark in marked or any(pause.covers(event.at.timestamp()) for pause in periods):
                self.held_from = exchange.events[0][1]
                if mark not in marked:
                    with self._engine.store.write() as db:
                        pauses.withhold(db, mark, self._engine.clock())
                return events[:place]
        return events

    def _obey_switch(self, exchange: Exchange) -> bool:
        """The prompt hook has usually seen a switch already, but not if the daemon was down."""
        first, conversation = exchange.events[0][0], self._conversation
        switch = switch_in(first.text) if isinstance(first, Turn) and first.speaker == "user" else None
        if switch:
            with self._engine.store.write() as db:
                if switch == "off":
                    pauses.begin_conversation(db, conversation.project, conversation.id, first.at.timestamp())
                else:
                    pauses.end_conversation(db, conversation.id, first.at.timestamp(), seen_live=False)
        return switch is not None

    def _periods(self, db: Connection, exchange: Exchange) -> list[Pause]:
        conversation, now = self._conversation, self._engine.clock()
        visited = conversations.visited(db, conversation.id, *exchange.span)
        named = exchange.folders_named() if pauses.of_projects(db) else ()
        found = periods(db, conversation, *visited, *named, *exchange.paths("run", "read", "edit"))
        # One that began under a clock that has since been set back is in force all the same.
        return [
            pause._replace(since=0) if pause.until is None and pause.since > now else pause for pause in found
        ]

    def _mark(self, event: Turn | Step) -> int:
        """A fork copies a record's id and time. It may rewrite the folder and the conversation's id."""
        id = event.id if isinstance(event, Turn) else event.result.id
        return fingerprint(f"{self._conversation.client} {id} {event.at.timestamp()}")
