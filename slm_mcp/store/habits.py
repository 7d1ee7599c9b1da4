"""The evidence for patterns, in learning.db."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from slm_mcp.store import memories
from slm_mcp.store.database import Connection, column, each, rows
from slm_mcp.store.memories import IN_PROJECTS, Record

Way = Literal["command", "edit", "remark", "rule"]
"""A remark is something that the user said in passing; a rule was meant to last. Both cite a memory."""

CORRECTION = "correction"
"""The topic of what the user keeps saying. Its choice is the id of the memory that said it first."""

_KEPT = 200  # for each topic and way
_LONGEST_REMARK = 500


class Sighting(NamedTuple):
    topic: str
    choice: str
    occasion: str
    way: Way
    favoured: bool
    at: float

    @property
    def memory(self) -> str | None:
        return self.occasion if self.way in ("remark", "rule") else None


def add(db: Connection, project: int, sightings: Sequence[Sighting]) -> None:
    db.executemany(
        "INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(project, *seen) for seen in sightings],
    )
    db.executemany(
        f"""DELETE FROM sightings WHERE rowid IN (
            SELECT rowid FROM sightings WHERE project = ? AND topic = ? AND way = ?
            ORDER BY at DESC, rowid DESC LIMIT -1 OFFSET {_KEPT}
        )""",
        {(project, seen.topic, seen.way) for seen in sightings},
    )


def of_projects(db: Connection, projects: Sequence[int], topic: str | None = None) -> list[Sighting]:
    """Newest first."""
    sql = f"""SELECT topic, choice, occasion, way, favoured, at FROM sightings
              WHERE {IN_PROJECTS} AND topic = coalesce(?, topic) ORDER BY at DESC, rowid DESC"""
    return [Sighting(*row) for row in rows(db, sql, each(projects), topic)]


def dismiss(db: Connection, project: int, id: str) -> None:
    db.execute("INSERT OR IGNORE INTO dismissed VALUES (?, ?)", (project, id))


def dismissed(db: Connection, projects: Sequence[int]) -> set[str]:
    return set(column(db, f"SELECT id FROM dismissed WHERE {IN_PROJECTS}", each(projects)))


def cited(db: Connection) -> list[str]:
    """The ids of all memories that anything in this file came from."""
    return column(
        db, "SELECT occasion FROM sightings WHERE way IN ('remark', 'rule') UNION SELECT memory FROM signals"
    )


def remove_citing(db: Connection, ids: Iterable[str]) -> None:
    listed = each(ids)
    db.execute("DELETE FROM sightings WHERE occasion IN (SELECT value FROM json_each(?))", (listed,))
    db.execute("DELETE FROM signals WHERE memory IN (SELECT value FROM json_each(?))", (listed,))


def merge(db: Connection, project: int, into: int) -> None:
    for table in ("sightings", "dismissed"):
        db.execute(f"UPDATE OR REPLACE {table} SET project = ? WHERE project = ?", (into, project))


def refile(db: Connection, project: int, occasions: Mapping[str, int]) -> None:
    """Move each of the project's sightings to where the memory that showed it now is."""
    db.executemany(
        "UPDATE OR REPLACE sightings SET project = ? WHERE project = ? AND occasion = ?",
        [(now, project, id) for id, now in occasions.items()],
    )


def users_words(db: Connection, after: int, last: int) -> list[Record]:
    """From memory.db: the user's short turns and notes in a range of numbers."""
    where = """num > ? AND num <= ? AND length(text) <= ?
               AND iif(kind = 'episode', speaker = 'user', kind != 'summary' AND 'user' IN (source, speaker))"""
    return list(memories.select(db, f"{where} ORDER BY num", after, last, _LONGEST_REMARK))
