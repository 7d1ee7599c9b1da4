"""When memories were used, and on which days each project was worked on."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from slm_mcp.store import jobs
from slm_mcp.store.database import Connection, column, each, rows
from slm_mcp.store.memories import IN_PROJECTS, Kind
from slm_mcp.store.projects import GLOBAL

DAY = 86_400


class Wear(NamedTuple):
    """All that a memory's retention depends on."""

    num: int
    project: int
    kind: Kind
    source: str
    is_active: bool
    pinned: bool
    importance: float
    confirmations: int
    uses: int
    last: float  # when it was last stored, confirmed or used
    bits: int


_WEAR = """
    SELECT num, project, kind, source, status = 'active', pinned, importance, confirmations, coalesce(uses, 0),
           max(recorded, coalesce(confirmed, 0), coalesce(used, 0)), coalesce(bits, 32)
    FROM memories LEFT JOIN usage ON usage.memory = num LEFT JOIN vectors ON vectors.memory = num
"""


def day_of(moment: float) -> int:
    return int(moment // DAY)


def note_work(db: Connection, project: int, now: float) -> None:
    """Global memories are in sight in every project, so they age with any."""
    db.execute(
        "INSERT OR IGNORE INTO active_days SELECT num, ? FROM projects WHERE num IN (?, ?)",
        (day_of(now), project, GLOBAL),
    )


def active_days(db: Connection, project: int) -> list[int]:
    return column(db, "SELECT day FROM active_days WHERE project = ? ORDER BY day", project)


def note_use(db: Connection, memories: Iterable[int], now: float) -> None:
    """Start their retention afresh, and have those that were compressed embedded again. A day counts once."""
    chosen = each(memories)
    db.execute(
        f"""
        INSERT INTO usage SELECT num, 1, ?1 FROM memories WHERE num IN (SELECT value FROM json_each(?2))
        ON CONFLICT DO UPDATE SET
            uses = uses + (CAST(?1 / {DAY} AS INTEGER) > CAST(used / {DAY} AS INTEGER)), used = max(used, ?1)
        """,
        (now, chosen),
    )
    faded = "SELECT memory FROM vectors WHERE bits < 32 AND memory IN (SELECT value FROM json_each(?))"
    for memory in column(db, faded, chosen):
        jobs.queue(db, jobs.EMBED, memory, now)


def wear_after(db: Connection, num: int, limit: int) -> list[Wear]:
    return [Wear(*row) for row in rows(db, f"{_WEAR} WHERE num > ? ORDER BY num LIMIT ?", num, limit)]


def wear_of(db: Connection, nums: Iterable[int]) -> list[Wear]:
    return [
        Wear(*row) for row in rows(db, f"{_WEAR} WHERE num IN (SELECT value FROM json_each(?))", each(nums))
    ]


def standing(db: Connection, nums: Iterable[int]) -> list[tuple[str | None, float, int]]:
    """For each number in turn: its source (None for a turn), its importance and its vectors' bits."""
    sql = """SELECT iif(kind = 'episode', NULL, source), coalesce(importance, 0), coalesce(bits, 32)
             FROM json_each(?) LEFT JOIN memories ON num = value LEFT JOIN vectors ON memory = value"""
    return rows(db, sql, each(nums))


def forgotten(db: Connection, projects: Sequence[int]) -> list[int]:
    """The memories that have lost their vectors, and are not on their way back."""
    sql = f"""
        SELECT num FROM memories JOIN vectors ON memory = num WHERE bits = 0 AND {IN_PROJECTS}
        AND num NOT IN (SELECT target FROM jobs WHERE kind = ?) ORDER BY num
    """
    return column(db, sql, each(projects), jobs.EMBED)


def vector_bytes(db: Connection, first: int, last: int) -> list[tuple[int, int, int, int]]:
    """By precision, for a range of numbers: bits, memories, passages and bytes."""
    sql = """
        SELECT coalesce(bits, 32), count(*), coalesce(sum(passages), 0), coalesce(sum(length(data)), 0)
        FROM memories LEFT JOIN vectors ON memory = num WHERE num BETWEEN ? AND ? GROUP BY 1
    """
    return rows(db, sql, first, last)
