"""Fingerprints of forgotten sentences, each with the time before which a copy of it counts as forgotten too."""

from collections.abc import Iterable

from slm_mcp.store.database import Connection, column, each

UPSERT = (
    "INSERT INTO forgotten VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET before = max(before, excluded.before)"
)


def add(db: Connection, project: int, sentences: Iterable[int], before: float) -> None:
    db.executemany(UPSERT, [(project, sentence, before) for sentence in sentences])


def exist(db: Connection, project: int) -> bool:
    """A backup from before there were any lacks the table."""
    sql = "SELECT 1 FROM forgotten WHERE project = ? LIMIT 1"
    return db.table_exists(None, "forgotten") and bool(column(db, sql, project))


def among(db: Connection, project: int, sentences: Iterable[int], written: float) -> set[int]:
    sql = """SELECT sentence FROM json_each(?) CROSS JOIN forgotten ON project = ? AND sentence = value
             WHERE before > ?"""
    return set(column(db, sql, each(sentences), project, written))


def inherit(db: Connection, project: int, heir: int) -> None:
    db.execute(
        "INSERT INTO forgotten SELECT ?, sentence, before FROM forgotten WHERE project = ?", (heir, project)
    )
