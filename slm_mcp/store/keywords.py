"""The full-text index. Ranking reads raw postings, because FTS5's own statistics would span projects."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from slm_mcp.store.database import Connection, column, scalar


def put(db: Connection, memory: int, project: int, terms: Sequence[str]) -> None:
    prefix = f" {project}:"
    body = prefix + prefix.join(terms) if terms else ""
    db.execute("INSERT OR REPLACE INTO keywords (rowid, terms) VALUES (?, ?)", (memory, body))


def remove(db: Connection, memories: Iterable[int]) -> None:
    db.executemany("DELETE FROM keywords WHERE rowid = ?", [(memory,) for memory in memories])


def purge(db: Connection) -> None:
    """Merge the index, which is when FTS5 really drops the terms of deleted rows."""
    db.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")


def postings(
    db: Connection, projects: Iterable[int], term: str
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The numbers of the memories that hold `term`, ascending, and how often each does."""
    sql = "SELECT group_concat(doc) FROM postings WHERE term = ?"
    found = ",".join(filter(None, (scalar(db, sql, f"{project}:{term}") for project in projects)))
    return np.unique(np.fromstring(found, dtype=np.int64, sep=","), return_counts=True)


def holding_all(db: Connection, projects: Iterable[int], terms: Sequence[str], limit: int) -> list[int]:
    """The numbers of the memories, of any status, that hold every term."""
    match = " OR ".join("(" + " ".join(f'"{project}:{term}"' for term in terms) + ")" for project in projects)
    return column(db, "SELECT rowid FROM keywords WHERE keywords MATCH ? LIMIT ?", match, limit)
