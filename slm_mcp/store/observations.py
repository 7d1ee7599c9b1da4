"""Which files changed, and when. Paths are relative to the project; contents are never kept."""

from typing import NamedTuple

from slm_mcp.store.database import Connection, column, rows

WINDOW_SECONDS = 300.0

_NEAR = f"project = ?1 AND path = ?2 AND at > ?3 - {WINDOW_SECONDS} AND at < ?3 + {WINDOW_SECONDS}"


class Observation(NamedTuple):
    project: int
    path: str
    at: float
    conversation: str | None = None


def is_known(db: Connection, seen: Observation) -> bool:
    return bool(
        column(db, f"SELECT 1 FROM observations WHERE {_NEAR} AND (?4 IS NULL OR conversation = ?4)", *seen)
    )


def add(db: Connection, seen: Observation) -> None:
    """At most one for a file in five minutes, but each conversation that edits it has its own."""
    if not is_known(db, seen):
        # The watcher sees an assistant's edit too, and may have been first.
        db.execute(f"DELETE FROM observations WHERE {_NEAR} AND conversation IS NULL", seen[:3])
        db.execute("INSERT INTO observations VALUES (?, ?, ?, ?, NULL)", seen)


def during(
    db: Connection, project: int, conversation: str, since: float, until: float
) -> list[tuple[str, bool]]:
    """The files that a conversation edited or that changed meanwhile, each with whether it was the former."""
    sql = """
        SELECT path, max(conversation IS NOT NULL) FROM observations
        WHERE project = ?1 AND (conversation = ?2 OR (conversation IS NULL AND at BETWEEN ?3 AND ?4))
        GROUP BY path ORDER BY max(at) DESC, path
    """
    return rows(db, sql, project, conversation, since, until)


def tie(db: Connection, project: int, conversation: str, since: float, until: float, summary: int) -> None:
    """Have the same rows go when `summary` is erased."""
    sql = """
        UPDATE observations SET summary = ?5
        WHERE project = ?1 AND (conversation = ?2 OR (conversation IS NULL AND at BETWEEN ?3 AND ?4))
    """
    db.execute(sql, (project, conversation, since, until, summary))


def prune(db: Connection, project: int, before: float) -> None:
    db.execute("DELETE FROM observations WHERE project = ? AND at < ?", (project, before))
