"""The full-text index. Ranking reads raw postings, because FTS5's own statistics would span projects."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from slm_mcp.store.database import Connection, column, each, integers, scalar


def put(db: Connection, memory: int, project: int, terms: Sequence[str]) -> None:
    prefix = f" {project}:"
    body = prefix + prefix.join(terms) if terms else ""
    db.execute("INSERT OR REPLACE INTO keywords (rowid, terms) VALUES (?, ?)", (memory, body))


def remove(db: Connection, memories: Iterable[int]) -> None:
    db.executemany("DELETE FROM keywords WHERE rowid = ?", [(memory,) for memory in memories])


def purge(db: Connection) -> None:
    """Merge the index, which is when FTS5 really drops the terms of deleted rows."""
    db.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")


def postings(db: Connection, projects: Iterable[int], term: str) -> NDArray[np.int64]:
    """The numbers of the memories that hold `term`, ascending, each as often as it does."""
    sql = "SELECT group_concat(doc) FROM json_each(?) CROSS JOIN postings ON term = value || ':' || ?"
    nums = integers(scalar(db, sql, each(projects), term))
    nums.sort(kind="stable")  # which only has to merge the projects' runs
    return nums


def holding_all(db: Connection, projects: Iterable[int], terms: Sequence[str], limit: int) -> list[int]:
    """The numbers of the memories, of any status, that hold every term."""
    match = " OR ".join("(" + " ".join(f'"{project}:{term}"' for term in terms) + ")" for project in projects)
    return column(db, "SELECT rowid FROM keywords WHERE keywords MATCH ? LIMIT ?", match, limit)
