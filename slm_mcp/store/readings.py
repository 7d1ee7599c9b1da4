"""The queue of what the language model has yet to read."""

from collections.abc import Iterable

from slm_mcp.store import facts, memories
from slm_mcp.store.database import Connection, column, each, scalar
from slm_mcp.store.memories import LLM, Record

DIGEST, RECAP, JUDGE = "digest", "recap", "judge"

_ATTEMPTS = 2
_MARK = "read_up_to"
_NEW = f"num > ? AND source != '{LLM}' AND kind != 'summary' AND (kind != 'episode' OR session IS NOT NULL)"


def _mark(db: Connection) -> int:
    return facts.get(db, _MARK) or 0


def is_behind(db: Connection) -> bool:
    return scalar(db, "SELECT 1 FROM memories WHERE num > ?", _mark(db)) is not None


def catch_up(db: Connection) -> None:
    """Queue what has been stored since the last time: turns to be summarised, and notes to be compared."""
    chosen = f"SELECT iif(kind = 'episode', ?, ?), num FROM memories WHERE {_NEW}"
    db.execute(f"INSERT OR IGNORE INTO readings (task, memory) {chosen}", (DIGEST, JUDGE, _mark(db)))
    facts.put(db, _MARK, scalar(db, "SELECT coalesce(max(num), 0) FROM memories"))


def queue_recap(db: Connection, turn: Record) -> None:
    """Once for a conversation, under its first turn."""
    db.execute(
        """INSERT OR REPLACE INTO readings (task, memory) SELECT ?, num FROM memories
           WHERE project = ? AND session = ? AND kind = 'episode' ORDER BY num LIMIT 1""",
        (RECAP, turn.project, turn.session),
    )


def next_due(db: Connection, task: str, quiet_since: float | None) -> Record | None:
    """The newest that waits for `task`. With `quiet_since`, not one whose conversation went on after that."""
    sql = """
        SELECT memory FROM readings CROSS JOIN memories own ON num = memory
        WHERE task = ?1 AND attempts < ?2 AND (?3 IS NULL OR (project, session) NOT IN (
            SELECT project, session FROM memories WHERE project IN (SELECT num FROM projects)
            AND at BETWEEN ?3 AND ?3 + 86400 AND kind = 'episode' AND session IS NOT NULL
        )) ORDER BY memory DESC LIMIT 1
    """
    return next(iter(memories.by_nums(db, column(db, sql, task, _ATTEMPTS, quiet_since))), None)


def among(db: Connection, task: str, nums: Iterable[int]) -> set[int]:
    sql = "SELECT memory FROM readings WHERE task = ? AND memory IN (SELECT value FROM json_each(?))"
    return set(column(db, sql, task, each(nums)))


def finish(db: Connection, task: str, nums: Iterable[int]) -> None:
    db.executemany("DELETE FROM readings WHERE task = ? AND memory = ?", [(task, num) for num in nums])


def fail(db: Connection, task: str, nums: Iterable[int]) -> None:
    sql = "UPDATE readings SET attempts = attempts + 1 WHERE task = ? AND memory = ?"
    db.executemany(sql, [(task, num) for num in nums])


def retry_failed(db: Connection) -> None:
    db.execute("UPDATE readings SET attempts = 0 WHERE attempts > 0")


def backlog(db: Connection) -> tuple[int, int]:
    """How many memories wait, and how many were set aside after invalid replies."""
    sql = "SELECT count(DISTINCT memory) FROM readings WHERE (attempts < ?) = ?"
    unqueued = scalar(db, f"SELECT count(*) FROM memories WHERE {_NEW}", _mark(db))
    return scalar(db, sql, _ATTEMPTS, True) + unqueued, scalar(db, sql, _ATTEMPTS, False)
