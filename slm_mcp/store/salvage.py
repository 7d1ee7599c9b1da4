"""SQL that fills a new store from one that may be damaged, with every row that can still be read."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import apsw

from slm_mcp.store import copying, jobs
from slm_mcp.store.database import Connection, column, each, rows, scalar
from slm_mcp.store.memories import COLUMNS

_REBUILT = ("traits", "claims", "migrations")
"""Derived tables, besides the full-text index. Repair fills them from each memory."""

RECOMPUTED = frozenset({"vectors", "jobs"})
"""Derived too, but slow to make again: what can be read of them is kept."""

_DAMAGE = (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, apsw.TooBigError, UnicodeDecodeError)
_INSERT_MEMORY = f"INSERT INTO memories ({', '.join(COLUMNS)}) VALUES ({', '.join('?' * len(COLUMNS))})"


def applied_migrations(source: Connection) -> list[str]:
    """Empty if the list cannot be read."""
    with contextlib.suppress(*_DAMAGE):
        names = column(source, "SELECT name FROM migrations NOT INDEXED")
        return names if all(names) else []
    return []


def tables(db: Connection) -> list[str]:
    sql = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%'"
    return [name for name in column(db, sql) if name not in _REBUILT]


def copy_rows(source: Connection, target: Connection) -> set[str]:
    """Copy every readable row that is not derived, using no index. Returns the tables that are damaged."""
    damaged = {table for table in tables(target) if not _copy_table(source, target, table)}
    with contextlib.suppress(*_DAMAGE):
        for name, last in rows(source, "SELECT name, seq FROM sqlite_sequence WHERE seq NOTNULL"):
            copying.raise_sequence(target, name, last)
    # No text is stored with a null character in it, so such a one lies partly in a wiped block.
    target.execute("DELETE FROM memories WHERE instr(CAST(text AS BLOB), x'00')")
    return damaged | ({"memories"} if target.changes() else set())


def _copy_table(source: Connection, target: Connection, table: str) -> bool:
    """Whether all of it could be read. If not, it is read from both ends, up to the damage."""
    columns = rows(target, "SELECT name, pk FROM pragma_table_info(?)", table)
    listed = ", ".join(f'"{name}"' for name, _ in columns)
    select = f"SELECT {listed} FROM {table} NOT INDEXED"
    insert = f"INSERT INTO {table} ({listed}) VALUES ({', '.join('?' * len(columns))})"
    with contextlib.suppress(*_DAMAGE, apsw.ConstraintError), target:
        target.execute(f"DELETE FROM {table}")
        target.executemany(insert, source.execute(select))
        counting = f"SELECT count(*) FROM {table} NOT INDEXED"
        if scalar(source, counting) == scalar(target, counting):
            return True
    has_rowid = not scalar(target, "SELECT wr FROM pragma_table_list(?)", table)
    keys = (
        ["rowid"] if has_rowid else [name for name, place in sorted(columns, key=lambda one: one[1]) if place]
    )
    backwards = ", ".join(f'"{key}" DESC' for key in keys)
    found = [*_readable(source, select), *reversed(list(_readable(source, f"{select} ORDER BY {backwards}")))]
    _insert_valid(target, insert, dict.fromkeys(found))
    return False


def _readable(source: Connection, sql: str) -> Iterator[Any]:
    with contextlib.suppress(*_DAMAGE):
        yield from source.execute(sql)


def _insert_valid(db: Connection, sql: str, found: Iterable[Any]) -> None:
    for row in found:
        with contextlib.suppress(apsw.ConstraintError, apsw.MismatchError):
            db.execute(sql, row)


def add_memories(db: Connection, found: Iterable[Sequence[Any]]) -> None:
    """Add the rows that are neither there already nor erased."""
    erased = set(copying.erased_ids(db))
    _insert_valid(db, _INSERT_MEMORY, (row for row in found if row[1] not in erased))


def memory_rows(db: Connection, ids: Iterable[str]) -> list[Any]:
    sql = f"SELECT {', '.join(COLUMNS)} FROM memories WHERE id IN (SELECT value FROM json_each(?))"
    return rows(db, sql, each(ids))


def mend_references(db: Connection, damaged: set[str]) -> None:
    """Name the projects that lost their rows, and delete the rows about anything else that does not exist."""
    if damaged & {"models", "centres"}:  # without which a vector cannot be read
        db.execute("DELETE FROM vectors")
    if "unmasked" in damaged:
        db.execute("INSERT OR IGNORE INTO unmasked (memory) SELECT num FROM memories")
    sql = 'SELECT "table", "from" FROM pragma_foreign_key_list(?)'
    for table in tables(db):
        for parent, name in rows(db, sql, table):
            key = scalar(db, "SELECT name FROM pragma_table_info(?) WHERE pk", parent)
            dangling = f'FROM {table} WHERE "{name}" NOT IN (SELECT {key} FROM {parent})'
            if parent == "projects":
                db.execute(
                    f"""INSERT INTO projects SELECT DISTINCT "{name}", 'project ' || "{name}" {dangling}"""
                )
            else:
                db.execute(f'DELETE {dangling} AND "{name}" IS NOT NULL')
    db.execute("DELETE FROM jobs WHERE kind = ? AND target NOT IN (SELECT num FROM memories)", (jobs.EMBED,))
