"""The audit log: who changed which memory and when, never the content. Each entry's hash covers the one before."""

import hashlib
from dataclasses import dataclass

from slm_mcp.store.database import Connection, column, rows, scalar

RESET = "reset"


@dataclass(frozen=True)
class Actor:
    """Who is making a change, and when."""

    source: str
    now: float


def _chain(previous: bytes, at: float, action: str, subject: str, actor: str) -> bytes:
    return hashlib.sha256(previous + f"{at:.6f}\n{action}\n{subject}\n{actor}".encode()).digest()


def head(db: Connection) -> bytes:
    return scalar(db, "SELECT hash FROM audit ORDER BY seq DESC LIMIT 1") or b""


def append(db: Connection, actor: Actor, action: str, subject: str) -> None:
    entry = (actor.now, action, subject, actor.source)
    db.execute(
        "INSERT INTO audit (at, action, subject, actor, hash) VALUES (?, ?, ?, ?, ?)",
        (*entry, _chain(head(db), *entry)),
    )


def length(db: Connection) -> int:
    """How many entries were ever written."""
    return scalar(db, "SELECT seq FROM sqlite_sequence WHERE name = 'audit'") or 0


def has(db: Connection, action: str, subject: str) -> bool:
    """Whether the log has such an entry. `subject` is a LIKE pattern."""
    return bool(scalar(db, "SELECT 1 FROM audit WHERE action = ? AND subject LIKE ?", action, subject))


def latest(db: Connection, count: int) -> list[tuple[int, float, str, str, str, bytes]]:
    return rows(
        db, "SELECT seq, at, action, subject, actor, hash FROM audit ORDER BY seq DESC LIMIT ?", count
    )


def last_moment(db: Connection) -> float:
    """The latest time among recent entries. A clock that was wrong long ago is forgiven."""
    return scalar(db, "SELECT max(at) FROM (SELECT at FROM audit ORDER BY seq DESC LIMIT 200)") or 0.0


def problems(db: Connection) -> list[str]:
    """Where the chain is broken, and where the memories disagree with it."""
    previous, last = b"", 0
    for last, at, action, subject, actor, stored in db.execute("SELECT * FROM audit ORDER BY seq"):
        previous = _chain(previous, at, action, subject, actor)
        if previous != stored:
            return [f"the audit chain is broken at entry {last}"]
    if last != length(db):
        return [f"the audit entries after {last} are missing"]
    return [f"memory {id} is gone, but was never erased" for id in vanished(db)] + [
        f"memory {id} is not in the audit log" for id in _unlogged(db)
    ]


_LOGGED = """
    SELECT subject FROM (
        SELECT subject, action, max(seq) FROM audit WHERE action IN ('create', 'erase', 'lose') GROUP BY subject
    ) WHERE action = 'create'
"""


def vanished(db: Connection) -> list[str]:
    return column(db, f"{_LOGGED} EXCEPT SELECT id FROM memories")


def _unlogged(db: Connection) -> list[str]:
    return column(db, f"SELECT id FROM memories EXCEPT {_LOGGED}")


def reconcile(db: Connection, actor: Actor, *, relink: bool) -> list[str]:
    """Enter what damage has cost, and return the ids of the memories lost. `relink` closes gaps in the chain."""
    previous = b""
    for seq, at, action, subject, source, _ in rows(db, "SELECT * FROM audit ORDER BY seq") if relink else ():
        previous = _chain(previous, at, action, subject, source)
        db.execute("UPDATE audit SET hash = ? WHERE seq = ?", (previous, seq))
    append(db, actor, "salvage", "the store and its log" if relink else "the store")
    erased, gone = set(column(db, "SELECT id FROM erased")), vanished(db)
    for id in gone:
        append(db, actor, "erase" if id in erased else "lose", id)
    for id in _unlogged(db):
        append(db, actor, "create", id)
    return [id for id in gone if id not in erased]
