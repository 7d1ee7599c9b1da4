"""Links from notes to files and symbols."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from slm_mcp.store import memories
from slm_mcp.store.database import Connection, each, rows, scalar
from slm_mcp.store.memories import Record

Origin = Literal["named", "hand", "removed"]

_LIVE = "origin != 'removed'"
_UNANCHORED = """status IN ('active', 'quarantined') AND kind NOT IN ('episode', 'summary')
    AND NOT EXISTS (SELECT 1 FROM anchors WHERE memory = memories.num)"""


class Anchor(NamedTuple):
    num: int | None
    memory: int
    project: int
    origin: Origin
    path: str
    qualified: str  # empty for a whole file
    digest: int
    sketch: bytes
    strangers: bytes
    file_digest: int

    @property
    def address(self) -> str:
        return f"{self.path}::{self.qualified}" if self.qualified else self.path


def _select(db: Connection, where: str, *values: Any) -> list[Anchor]:
    return [Anchor(*row) for row in rows(db, f"SELECT * FROM anchors WHERE {where} ORDER BY num", *values)]


def of_memories(db: Connection, project: int, nums: Iterable[int]) -> list[Anchor]:
    where = f"memory IN (SELECT value FROM json_each(?)) AND +project = ? AND {_LIVE}"
    return _select(db, where, each(nums), project)


def of_project(db: Connection, project: int, paths: Iterable[str] | None = None) -> list[Anchor]:
    """Those of active notes, in these files or anywhere."""
    where = f"project = ? AND {_LIVE} AND (SELECT status FROM memories WHERE num = memory) = 'active'"
    if paths is None:
        return _select(db, where, project)
    return _select(db, f"{where} AND path IN (SELECT value FROM json_each(?))", project, each(paths))


def anchored_paths(db: Connection, project: int) -> list[str]:
    return [path for (path,) in rows(db, "SELECT DISTINCT path FROM anchors WHERE project = ?", project)]


def add(db: Connection, anchor: Anchor) -> None:
    """Nothing is added for a note that has been erased meanwhile."""
    same = "memory = ? AND project = ? AND path = ? AND qualified = ?"
    db.execute(
        f"DELETE FROM anchors WHERE {same}", (anchor.memory, anchor.project, anchor.path, anchor.qualified)
    )
    if scalar(db, "SELECT 1 FROM memories WHERE num = ?", anchor.memory):
        db.execute(f"INSERT INTO anchors VALUES (NULL{', ?' * (len(anchor) - 1)})", anchor[1:])


def update(db: Connection, anchors: Sequence[Anchor]) -> None:
    assignments = ", ".join(f"{name} = ?" for name in Anchor._fields[3:])
    sql = f"UPDATE anchors SET {assignments} WHERE num = ? AND memory = ?"
    db.executemany(sql, [(*anchor[3:], anchor.num, anchor.memory) for anchor in anchors])


def unanchored(db: Connection, after: int, limit: int, project: int | None = None) -> list[Record]:
    """Notes without anchors, in the order of storing."""
    where = f"num > ?1 AND (?3 IS NULL OR +project = ?3) AND {_UNANCHORED} ORDER BY num LIMIT ?2"
    return list(memories.select(db, where, after, limit, project))


def folder_of(db: Connection, project: int) -> str | None:
    sql = "SELECT folder FROM checkouts WHERE project = ? AND folder IS NOT NULL ORDER BY rowid DESC"
    folder: str | None = scalar(db, sql, project)
    return folder
