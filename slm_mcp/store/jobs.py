"""Work still owed. A job is queued in the transaction that causes it, and deleted in the one that does it."""

from collections.abc import Iterable
from typing import NamedTuple

from slm_mcp.store.database import Connection, column, each, rows

EMBED = "embed"
SCRUB = "scrub"
CLEAR_COPIES = "clear copies"  # its target is the last audit entry before the erasure
UPDATE_LEDGER = "update ledger"
REFILE_HABITS = "refile habits"  # its target is a project that has lost memories to another

MAX_ATTEMPTS = 3


class Backlog(NamedTuple):
    waiting: int
    set_aside: int
    oldest: float | None


def queue(db: Connection, kind: str, target: int, now: float) -> None:
    db.execute("INSERT OR REPLACE INTO jobs (kind, target, queued) VALUES (?, ?, ?)", (kind, target, now))


def waiting(db: Connection, kind: str, limit: int) -> list[int]:
    """Targets, newest first: what was just saved should not wait behind a long backlog."""
    sql = "SELECT target FROM jobs WHERE kind = ? AND attempts < ? ORDER BY target DESC LIMIT ?"
    return column(db, sql, kind, MAX_ATTEMPTS, limit)


def among(db: Connection, kind: str, targets: Iterable[int]) -> list[int]:
    """Those of the targets that are still waiting."""
    sql = "SELECT target FROM json_each(?) CROSS JOIN jobs ON kind = ? AND target = value WHERE attempts < ?"
    return column(db, sql, each(targets), kind, MAX_ATTEMPTS)


def finish(db: Connection, kind: str, targets: Iterable[int]) -> None:
    db.executemany("DELETE FROM jobs WHERE kind = ? AND target = ?", [(kind, target) for target in targets])


def fail(db: Connection, kind: str, target: int) -> None:
    db.execute("UPDATE jobs SET attempts = attempts + 1 WHERE kind = ? AND target = ?", (kind, target))


def retry_failed(db: Connection) -> None:
    db.execute("UPDATE jobs SET attempts = 0 WHERE attempts > 0")


def backlog(db: Connection, kind: str | None = None) -> Backlog:
    sql = """
        SELECT count(*) FILTER (WHERE attempts < ?1), count(*) FILTER (WHERE attempts >= ?1), min(queued)
        FROM jobs WHERE ?2 IS NULL OR kind = ?2
    """
    return Backlog(*rows(db, sql, MAX_ATTEMPTS, kind)[0])
