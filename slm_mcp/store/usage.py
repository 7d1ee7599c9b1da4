"""When memories were used, and on which days each project was worked on."""

from collections.abc import Iterable

from slm_mcp.store import jobs
from slm_mcp.store.database import Connection, column, each
from slm_mcp.store.projects import GLOBAL

DAY = 86_400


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
