"""Gists: groups of related episodes from different conversations. Each member links to the group's first."""

from collections.abc import Iterable, Sequence

from slm_mcp.store import jobs, links
from slm_mcp.store.database import Connection, column, each, rows, scalar
from slm_mcp.store.memories import IN_PROJECTS

_LEAST_TERMS = 6  # "thanks, that works" is like many turns, and about nothing
_WORTHY = f"kind = 'episode' AND status = 'active' AND session IS NOT NULL AND length >= {_LEAST_TERMS}"


def episodes_after(db: Connection, num: int, last: int) -> list[tuple[int, int, str]]:
    """Number, project and conversation of those in a range that are worth grouping."""
    sql = f"SELECT num, project, session FROM memories WHERE num > ? AND num <= ? AND {_WORTHY} ORDER BY num"
    return rows(db, sql, num, last)


def episodes_up_to(db: Connection, project: int, num: int, limit: int) -> list[tuple[int, int, str]]:
    """The same of the project's latest, oldest first."""
    sql = f"""SELECT num, project, session FROM memories INDEXED BY memories_by_time
              WHERE project = ? AND num <= ? AND {_WORTHY} ORDER BY at DESC LIMIT ?"""
    return rows(db, sql, project, num, limit)[::-1]


def first_unembedded(db: Connection, after: int) -> int | None:
    sql = "SELECT min(target) FROM jobs WHERE kind = ? AND target > ? AND attempts < ?"
    num: int | None = scalar(db, sql, jobs.EMBED, after, jobs.MAX_ATTEMPTS)
    return num


def around(db: Connection, nums: Iterable[int]) -> list[list[int]]:
    """The gists that any of the memories are in, each as its members' numbers, first member first."""
    sql = """
        SELECT target, memory FROM links WHERE kind = ?1 AND target IN (
            SELECT coalesce((SELECT target FROM links WHERE memory = value AND kind = ?1), value) FROM json_each(?2)
        ) ORDER BY target, memory
    """
    groups: dict[int, list[int]] = {}
    for first, member in rows(db, sql, links.GIST, each(nums)):
        groups.setdefault(first, [first]).append(member)
    return list(groups.values())


def latest(db: Connection, projects: Sequence[int]) -> list[int]:
    """The first member of each gist, those that grew last coming first."""
    sql = f"""SELECT target FROM links JOIN memories ON num = memory WHERE links.kind = ? AND {IN_PROJECTS}
              GROUP BY target ORDER BY max(at) DESC"""
    return column(db, sql, links.GIST, each(projects))
