"""SQL that moves rows from one copy of the store to another."""

from collections.abc import Collection

import apsw

from slm_hooks.errors import SlmError
from slm_mcp.store import jobs
from slm_mcp.store.database import Connection, column, each, rows, scalar

_REBUILT = ("traits", "claims")
"""Derived tables, besides the full-text index. Repair fills them from each memory."""

_SALVAGED = ("vectors", "jobs")
"""Derived too, but slow to make again: what can be read of them is kept."""


def erased_ids(db: Connection) -> list[str]:
    return column(db, "SELECT id FROM erased")


def changed_by_erasure(db: Connection, after: int) -> list[str]:
    """Ids of the memories that were erased or cut after an audit entry."""
    return column(db, "SELECT subject FROM audit WHERE seq > ? AND action IN ('erase', 'cut')", after)


def cut_digests(db: Connection) -> dict[str, int]:
    sql = "SELECT id, digest FROM memories WHERE id IN (SELECT subject FROM audit WHERE action = 'cut')"
    return dict(rows(db, sql))


def digests(db: Connection, ids: Collection[str]) -> dict[str, int]:
    """Of those of `ids` that are stored. Like `carry_identities`, this works on a backup of any age."""
    sql = "SELECT id, digest FROM memories WHERE id IN (SELECT value FROM json_each(?))"
    return dict(rows(db, sql, each(ids)))


def count(db: Connection) -> int:
    total: int = scalar(db, "SELECT count(*) FROM memories")
    return total


def carry_identities(source: Connection, target: Connection) -> None:
    """What must not go back in time with a restore: tombstones, and the numbers that other files refer to."""
    known = set(column(target, "SELECT num FROM projects"))
    for num, name in rows(source, "SELECT num, name FROM projects"):
        if num not in known:
            target.execute("INSERT INTO projects (num, name) VALUES (?, ?)", (num, name))
            target.executemany(
                "INSERT OR IGNORE INTO checkouts (project, folder, born, inode, remote) VALUES (?, ?, ?, ?, ?)",
                rows(
                    source,
                    "SELECT project, folder, born, inode, remote FROM checkouts WHERE project = ?",
                    num,
                ),
            )
    target.executemany(
        "INSERT OR IGNORE INTO erased (id, project, origin) VALUES (?, ?, ?)",
        source.execute("SELECT id, project, origin FROM erased"),
    )
    for name, last in rows(source, "SELECT name, seq FROM sqlite_sequence WHERE name != 'audit'"):
        _raise_sequence(target, name, last)


def _raise_sequence(db: Connection, table: str, last: int) -> None:
    last = max(last, scalar(db, "SELECT seq FROM sqlite_sequence WHERE name = ?", table) or 0)
    db.execute("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
    db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last))


def _tables(db: Connection) -> list[str]:
    sql = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%'"
    return column(db, sql)


def copy_sources(source: Connection, target: Connection) -> None:
    """Fill a new store with every row that is not derived, reading no index. Raises unless all arrive."""
    triggers = rows(target, "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'")
    for name, _ in triggers:
        target.execute(f"DROP TRIGGER {name}")
    for table in _tables(target):
        if table in _REBUILT:
            continue
        target.execute(f"DELETE FROM {table}")
        try:
            _copy_table(source, target, table)
        except (apsw.CorruptError, apsw.ConstraintError, UnicodeDecodeError) as error:
            if table not in _SALVAGED:
                raise SlmError(
                    f"the table {table} is damaged and cannot be rebuilt, so nothing was changed; "
                    "`slm backup restore` brings back the latest backup"
                ) from error
    for name, last in rows(source, "SELECT name, seq FROM sqlite_sequence"):
        _raise_sequence(target, name, last)
    for _, sql in triggers:
        target.execute(sql)


def _copy_table(source: Connection, target: Connection, table: str) -> None:
    names = column(target, "SELECT name FROM pragma_table_info(?)", table)
    listed = ", ".join(f'"{name}"' for name in names)
    target.executemany(
        f"INSERT INTO {table} ({listed}) VALUES ({', '.join('?' * len(names))})",
        source.execute(f"SELECT {listed} FROM {table} NOT INDEXED"),
    )
    counting = f"SELECT count(*) FROM {table} NOT INDEXED"
    if scalar(source, counting) != scalar(target, counting):
        raise apsw.CorruptError("rows are missing")


def drop_dangling(db: Connection) -> None:
    """Delete the rows about memories that do not exist."""
    for table in _tables(db):
        sql = """SELECT "from" FROM pragma_foreign_key_list(?) WHERE "table" = 'memories' AND on_delete = 'CASCADE'"""
        for name in column(db, sql, table):
            db.execute(f'DELETE FROM {table} WHERE "{name}" NOT IN (SELECT num FROM memories)')
    db.execute("DELETE FROM jobs WHERE kind = ? AND target NOT IN (SELECT num FROM memories)", (jobs.EMBED,))


def queue_missing_vectors(db: Connection, now: float, *, every: bool) -> int:
    db.execute(
        "INSERT OR REPLACE INTO jobs (kind, target, queued) SELECT ?, num, ? FROM memories "
        "WHERE ? OR num NOT IN (SELECT memory FROM vectors)",
        (jobs.EMBED, now, every),
    )
    return db.changes()
