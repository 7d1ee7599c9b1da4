"""The times when memory was off, and the transcript records that were withheld for it."""

from collections.abc import Iterable
from typing import NamedTuple

from slm_mcp.store import jobs
from slm_mcp.store.database import Connection, column, each, rows


class Pause(NamedTuple):
    conversation: str  # empty for a project
    folder: str  # empty for a conversation
    since: float
    until: float | None
    project: int

    def covers(self, moment: float) -> bool:
        return self.since <= moment and (self.until is None or moment < self.until)


def of_conversation(db: Connection, conversation: str) -> list[Pause]:
    return [Pause(*row) for row in rows(db, "SELECT * FROM off_periods WHERE conversation = ?", conversation)]


def of_projects(db: Connection) -> list[Pause]:
    return of_conversation(db, "")


def exist(db: Connection) -> bool:
    return bool(column(db, "SELECT 1 FROM off_periods LIMIT 1"))


def put(db: Connection, pause: Pause) -> None:
    db.execute("INSERT OR REPLACE INTO off_periods VALUES (?, ?, ?, ?, ?)", pause)
    jobs.queue(db, jobs.UPDATE_LEDGER, 0, pause.until or pause.since)


def begin_conversation(db: Connection, project: int, conversation: str, since: float) -> None:
    own = of_conversation(db, conversation)
    if not any(known.covers(since) for known in own):
        # One that is over already, and is only now being read in a transcript, keeps its end.
        until = min((known.until for known in own if known.until and known.until > since), default=None)
        put(db, Pause(conversation, "", since, until, project))


def end_conversation(db: Connection, conversation: str, now: float, *, seen_live: bool = True) -> None:
    """An `slm on` that is read in a transcript ends only what began before it."""
    own = of_conversation(db, conversation)
    _end(db, [pause for pause in own if seen_live or pause.since <= now], now)


def begin_project(db: Connection, project: int, folder: str | None, now: float) -> None:
    folder = folder or _nowhere(project)
    if not any((own.project, own.folder, own.until) == (project, folder, None) for own in of_projects(db)):
        put(db, Pause("", folder, now, None, project))


def end_project(db: Connection, project: int, folder: str | None, now: float) -> None:
    """A project that was switched off in this folder, and has since left it, stays off."""
    ending = [
        own
        for own in of_projects(db)
        if own.until is None and (own.project == project or own.folder == folder)
    ]
    _end(db, ending, now)
    for other in {pause.project for pause in ending} - {project}:
        begin_project(db, other, None, now)


def _end(db: Connection, pauses: Iterable[Pause], now: float) -> None:
    for pause in pauses:
        if pause.until is None:
            put(db, pause._replace(until=max(now, pause.since)))


def _nowhere(project: int) -> str:
    return f"?{project}"


def inherit(db: Connection, project: int, heir: int) -> None:
    """Give a project that was split off the times when the whole was off."""
    for pause in of_projects(db):
        if pause.project == project:
            put(db, pause._replace(project=heir, folder=_nowhere(heir)))


def withhold(db: Connection, record: int, now: float) -> None:
    db.execute("INSERT OR IGNORE INTO withheld VALUES (?)", (record,))
    jobs.queue(db, jobs.UPDATE_LEDGER, 0, now)


def withheld(db: Connection, records: Iterable[int]) -> set[int]:
    sql = "SELECT record FROM withheld WHERE record IN (SELECT value FROM json_each(?))"
    return set(column(db, sql, each(records)))
