"""Links from notes to files and symbols."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from slm_mcp.store import memories
from slm_mcp.store.database import Connection, column, each, rows, scalar
from slm_mcp.store.memories import Record

Origin = Literal["named", "hand", "removed"]

_LIVE = "origin != 'removed'"
_OF_ACTIVE = f"{_LIVE} AND (SELECT status FROM memories WHERE num = memory) = 'active'"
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
    where = f"project = ? AND {_OF_ACTIVE}"
    if paths is None:
        return _select(db, where, project)
    return _select(db, f"{where} AND path IN (SELECT value FROM json_each(?))", project, each(paths))


def files(db: Connection, project: int) -> list[tuple[str, int]]:
    """The files that hold anchors, with each digest under which one is known."""
    return rows(db, "SELECT DISTINCT path, file_digest FROM anchors WHERE project = ?", project)


def notes_at(db: Connection, project: int, places: Iterable[tuple[str, str]], limit: int) -> list[int]:
    """The active notes at these paths and qualified names, in that order and the newest first."""
    sql = f"""SELECT memory FROM json_each(?2) AS place
              CROSS JOIN anchors ON project = ?1 AND anchors.path = value ->> 0 AND qualified = value ->> 1
              WHERE {_OF_ACTIVE} GROUP BY memory ORDER BY min(place.key), memory DESC LIMIT ?3"""
    return column(db, sql, project, json.dumps(list(places)), limit)


def add(db: Connection, anchor: Anchor) -> None:
    """What was linked or removed by hand stays so. Nothing is added for a note that has been erased meanwhile."""
    same = "memory = ? AND +project = ? AND path = ? AND qualified = ?"
    place = anchor.memory, anchor.project, anchor.path, anchor.qualified
    earlier = column(db, f"DELETE FROM anchors WHERE {same} RETURNING origin", *place)
    if earlier and anchor.origin == "named":
        anchor = anchor._replace(origin=earlier[0])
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
