"""SQL that moves rows from one copy of the store to another."""

from collections.abc import Collection

from slm_mcp.store import forgotten, jobs
from slm_mcp.store.database import Connection, column, each, rows, scalar

_CARRIED = {
    "erased": "INSERT OR IGNORE INTO erased VALUES (?, ?, ?)",
    "forgotten": forgotten.UPSERT,
    "withheld": "INSERT OR IGNORE INTO withheld VALUES (?)",
    "off_periods": """INSERT INTO off_periods VALUES (?, ?, ?, ?, ?)
                      ON CONFLICT DO UPDATE SET until = coalesce(until, excluded.until)""",
}


def ids(db: Connection) -> set[str]:
    return set(column(db, "SELECT id FROM memories"))


def tombstones(db: Connection) -> set[object]:
    """Every erased id and forgotten sentence that the file knows of."""
    sentences = rows(db, "SELECT * FROM forgotten") if db.table_exists(None, "forgotten") else []
    return {*erased_ids(db), *sentences}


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
    """What must not go back in time with a restore: tombstones, off periods, and numbers that other files cite.

    Either file may be of any age, and takes part with the tables and columns that it has.
    """
    placed = set(column(target, "SELECT project FROM checkouts"))
    shared = [name for name in _columns(source, "checkouts") if name in _columns(target, "checkouts")]
    listed, marks = ", ".join(shared), ", ".join("?" * len(shared))
    for num, name in rows(source, "SELECT num, name FROM projects"):
        target.execute("INSERT OR IGNORE INTO projects (num, name) VALUES (?, ?)", (num, name))
        if num not in placed:
            target.executemany(
                f"INSERT OR IGNORE INTO checkouts ({listed}) VALUES ({marks})",
                rows(source, f"SELECT {listed} FROM checkouts WHERE project = ?", num),
            )
    for table, insert in _CARRIED.items():
        if source.table_exists(None, table) and target.table_exists(None, table):
            target.executemany(insert, source.execute(f"SELECT * FROM {table}"))
    for name, last in rows(source, "SELECT name, seq FROM sqlite_sequence WHERE name != 'audit'"):
        raise_sequence(target, name, last)


def drop_projects(db: Connection) -> None:
    db.execute("DELETE FROM checkouts; DELETE FROM projects")


def _columns(db: Connection, table: str) -> list[str]:
    return column(db, "SELECT name FROM pragma_table_info(?)", table)


def raise_sequence(db: Connection, table: str, last: int) -> None:
    last = max(last, scalar(db, "SELECT seq FROM sqlite_sequence WHERE name = ?", table) or 0)
    db.execute("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
    db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last))


def queue_missing_vectors(db: Connection, now: float, *, every: bool) -> int:
    db.execute(
        "INSERT OR REPLACE INTO jobs (kind, target, queued) SELECT ?, num, ? FROM memories "
        "WHERE ? OR num NOT IN (SELECT memory FROM vectors)",
        (jobs.EMBED, now, every),
    )
    return db.changes()
