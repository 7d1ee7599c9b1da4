"""The conversations that hooks or imports have reported, and the times when memory was off."""

from dataclasses import astuple, dataclass
from typing import Any, Literal, NamedTuple

from slm_mcp.store.database import Connection, rows, scalar

# Due: the transcript has turns that await capture. Ending: so, and a summary is owed too.
State = Literal["open", "due", "ending", "closed"]


@dataclass(frozen=True)
class Conversation:
    id: str
    client: str
    project: int
    folder: str
    transcript: str | None
    position: int = 0
    seen: float = 0.0
    briefed: float | None = None
    captured: float | None = None
    state: State = "open"
    summarised: bool = True


class Pause(NamedTuple):
    conversation: str | None
    since: float
    until: float | None

    def covers(self, moment: float) -> bool:
        return self.since <= moment and (self.until is None or moment < self.until)


def _select(db: Connection, where: str, *values: Any) -> list[Conversation]:
    return [Conversation(*row) for row in rows(db, f"SELECT * FROM conversations WHERE {where}", *values)]


def find(db: Connection, id: str) -> Conversation | None:
    return next(iter(_select(db, "id = ?", id)), None)


def add(db: Connection, conversation: Conversation) -> None:
    values = astuple(conversation)
    db.execute(f"INSERT OR IGNORE INTO conversations VALUES ({', '.join('?' * len(values))})", values)


def update(db: Connection, id: str, **changes: Any) -> None:
    assignments = ", ".join(f"{name} = ?" for name in changes)
    db.execute(f"UPDATE conversations SET {assignments} WHERE id = ?", (*changes.values(), id))


def settle(db: Connection, before: Conversation, state: str) -> None:
    """Move on to `state`, unless an event has come since `before` was read."""
    sql = "UPDATE conversations SET state = ? WHERE id = ? AND state = ? AND seen = ?"
    db.execute(sql, (state, before.id, before.state, before.seen))


def unfinished(db: Connection, project: int) -> list[Conversation]:
    return _select(db, "state != 'closed' AND project = ? ORDER BY seen", project)


def owed(db: Connection) -> list[Conversation]:
    return _select(db, "state != 'closed' AND state != 'open' ORDER BY seen")


def latest(db: Connection, project: int) -> Conversation | None:
    return next(iter(_select(db, "project = ? ORDER BY seen DESC LIMIT 1", project)), None)


def last_capture(db: Connection, project: int) -> float | None:
    at: float | None = scalar(db, "SELECT max(captured) FROM conversations WHERE project = ?", project)
    return at


def pauses(db: Connection, project: int, conversation: str | None) -> list[Pause]:
    """Those of the project, and those of the conversation."""
    sql = "SELECT conversation, since, until FROM pauses WHERE project = ? AND conversation IS NULL OR conversation = ?"
    return [Pause(*row) for row in rows(db, sql, project, conversation)]


def is_off(db: Connection, project: int, conversation: str | None = None) -> bool:
    return any(pause.until is None for pause in pauses(db, project, conversation))


def pause(db: Connection, project: int, conversation: str | None, since: float) -> None:
    own = [known for known in pauses(db, project, conversation) if known.conversation == conversation]
    if not any(known.covers(since) for known in own):
        # One that is over already, and is only now being read in a transcript, keeps its end.
        until = min((known.until for known in own if known.until and known.until > since), default=None)
        db.execute("INSERT INTO pauses VALUES (?, ?, ?, ?)", (project, conversation, since, until))


def resume(db: Connection, project: int, conversation: str | None, now: float) -> None:
    sql = """
        UPDATE pauses SET until = max(?3, since)
        WHERE until IS NULL AND (conversation = ?2 OR (?2 IS NULL AND conversation IS NULL AND project = ?1))
    """
    db.execute(sql, (project, conversation, now))
