"""The conversations that hooks or imports have reported."""

from dataclasses import astuple, dataclass
from typing import Any, Literal

from slm_mcp.store.database import Connection, column, rows, scalar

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
    launched: str = ""  # where the client was started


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


def unfinished(db: Connection, project: int | None = None) -> list[Conversation]:
    return _select(db, "state != 'closed' AND project = coalesce(?, project) ORDER BY seen", project)


def owed(db: Connection) -> list[Conversation]:
    return _select(db, "state != 'closed' AND state != 'open' ORDER BY seen")


def latest(db: Connection, project: int) -> Conversation | None:
    return next(iter(_select(db, "project = ? ORDER BY seen DESC LIMIT 1", project)), None)


def last_capture(db: Connection, project: int) -> float | None:
    at: float | None = scalar(db, "SELECT max(captured) FROM conversations WHERE project = ?", project)
    return at


def working_folders(db: Connection, launched: str, since: float) -> list[str]:
    sql = "SELECT DISTINCT folder FROM conversations WHERE state != 'closed' AND launched = ? AND seen >= ?"
    return column(db, sql, launched, since)


def last_visited(db: Connection, id: str) -> str | None:
    folder: str | None = scalar(
        db, "SELECT folder FROM visits WHERE conversation = ? ORDER BY rowid DESC LIMIT 1", id
    )
    return folder


def visit(db: Connection, id: str, folder: str, since: float) -> None:
    db.execute("INSERT INTO visits VALUES (?, ?, ?)", (id, since, folder))


def visited(db: Connection, id: str, start: float, end: float) -> list[str]:
    """The folders that the conversation was in at some time between the two."""
    sql = """
        SELECT folder FROM (
            SELECT folder, since, lead(since) OVER (ORDER BY rowid) AS until FROM visits WHERE conversation = ?
        ) WHERE (until IS NULL OR until > ?) AND since <= ?
    """
    return column(db, sql, id, start, end)
