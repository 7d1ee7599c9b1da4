"""What the store knows of its sync remote."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from slm_mcp.store import audit, links, memories
from slm_mcp.store.database import Connection, column, each, rows
from slm_mcp.store.memories import Record

State = dict[str, Any]
"""A fingerprint of each part of a memory that can change."""


class Base(NamedTuple):
    blob: str
    state: State


def bases(db: Connection) -> dict[str, Base]:
    found = db.execute("SELECT id, blob, state FROM sync_bases JOIN memories ON num = memory")
    return {id: Base(blob, json.loads(state)) for id, blob, state in found}


def put_base(db: Connection, record: Record, base: Base) -> None:
    db.execute(
        "INSERT OR REPLACE INTO sync_bases VALUES (?, ?, ?)", (record.num, base.blob, json.dumps(base.state))
    )


def drop_bases(db: Connection) -> None:
    db.execute("DELETE FROM sync_bases")


def note_held(db: Connection, ids: Iterable[str]) -> None:
    db.execute("INSERT OR IGNORE INTO synced SELECT value FROM json_each(?)", (each(ids),))


def held(db: Connection, ids: Iterable[str]) -> list[str]:
    """Those of `ids` that a remote has held."""
    return column(db, "SELECT id FROM synced WHERE id IN (SELECT value FROM json_each(?))", each(ids))


def erased(db: Connection) -> dict[str, int]:
    """The project of each erased id."""
    return dict(rows(db, "SELECT id, project FROM erased"))


def note_erased(db: Connection, id: str, project: int) -> None:
    """Keep out a memory that was erased before it ever came here."""
    db.execute("INSERT OR IGNORE INTO erased (id, project) VALUES (?, ?)", (id, project))


def folders(db: Connection) -> dict[str, int]:
    return dict(rows(db, "SELECT folder, project FROM sync_folders ORDER BY folder"))


def put_folder(db: Connection, folder: str, project: int) -> None:
    db.execute("INSERT OR REPLACE INTO sync_folders VALUES (?, ?)", (folder, project))


def checkouts(db: Connection) -> list[tuple[int, str | None, str | None]]:
    """Each checkout's project, folder and remote."""
    return rows(db, "SELECT project, folder, remote FROM checkouts ORDER BY project")


def expect_clone(db: Connection, project: int, remote: str) -> None:
    """Make any later clone of `remote` part of the project."""
    db.execute("INSERT INTO checkouts (project, remote) VALUES (?, ?)", (project, remote))


def by_ids(db: Connection, ids: Iterable[str]) -> list[Record]:
    return list(memories.select(db, "id IN (SELECT value FROM json_each(?)) ORDER BY num", each(ids)))


def candidates(db: Connection, *, episodes: bool) -> Iterator[Record]:
    """The memories that may travel: notes, whatever has travelled before, and conversations if asked."""
    return memories.select(
        db, "? OR kind NOT IN ('episode', 'summary') OR id IN (SELECT id FROM synced)", episodes
    )


def changed_since(db: Connection, audit_entry: int) -> list[str]:
    return column(db, "SELECT DISTINCT subject FROM audit WHERE seq > ?", audit_entry)


def stale_summaries(db: Connection, mark: str) -> list[Record]:
    """Those made from a turn before `forget` cut something out of it, and left `mark`."""
    where = """kind = 'summary' AND num IN (
        SELECT memory FROM audit JOIN memories turn ON turn.id = subject JOIN links ON target = turn.num
        JOIN memories made ON made.num = memory
        WHERE action = 'cut' AND links.kind = ? AND audit.at > made.recorded AND instr(turn.text, ?)
    )"""
    return list(memories.select(db, where, links.DERIVED, mark))


def retracted_by_reset(db: Connection) -> set[str]:
    sql = """
        SELECT subject FROM (
            SELECT subject, action, max(seq) FROM audit WHERE action IN (?1, 'retract', 'restore') GROUP BY subject
        ) WHERE action = ?1
    """
    return set(column(db, sql, audit.RESET))


def with_key(db: Connection, project: int, key: str) -> list[Record]:
    return list(memories.select(db, "project = ? AND key = ? AND status = 'active'", project, key))
