"""Directed links between memories. A link goes when either end is erased."""

from collections.abc import Collection, Iterable

from slm_mcp.store.database import Connection, column, each, rows

DERIVED = "derived"
"""The memory was made from the target's text, and is erased with it unless it has other grounds."""

QUOTES = "quotes"
"""The memory was made from the target's text, but has since been saved by hand too, and outlives it."""

REPLACED = "replaced"
"""The memory superseded the target, besides the one version that its `replaces` column can name."""

GIST = "gist"
"""The memory is an episode, and the target is the one that stands for its group of related episodes."""

CODE = "code"
"""The two notes are anchored to the same code, or to a caller and its callee."""


def add(db: Connection, memory: int, kind: str, targets: Iterable[int]) -> None:
    db.execute(
        "INSERT OR IGNORE INTO links SELECT ?1, ?2, num FROM memories "
        "WHERE num IN (SELECT value FROM json_each(?3)) AND num != ?1",
        (memory, kind, each(targets)),
    )


def remove(db: Connection, memories: Collection[int], kind: str) -> None:
    """Those that start or end at `memories`."""
    for end in ("memory", "target"):
        db.execute(
            f"DELETE FROM links WHERE {end} IN (SELECT value FROM json_each(?)) AND kind = ?",
            (each(memories), kind),
        )


def relabel(db: Connection, memory: int, kind: str, new_kind: str) -> None:
    db.execute("UPDATE OR REPLACE links SET kind = ? WHERE memory = ? AND kind = ?", (new_kind, memory, kind))


def quoted_turns(db: Connection, memory: int) -> list[int]:
    return targets(db, [memory], DERIVED) + targets(db, [memory], QUOTES)


def targets(db: Connection, memories: Iterable[int], kind: str) -> list[int]:
    sql = "SELECT DISTINCT target FROM links WHERE kind = ? AND memory IN (SELECT value FROM json_each(?))"
    return column(db, sql, kind, each(memories))


def target_ids(db: Connection, kind: str) -> dict[int, list[str]]:
    """For every memory with links of this kind, their targets' ids, sorted."""
    sql = """SELECT memory, group_concat(id ORDER BY id) FROM links JOIN memories ON num = target
             WHERE links.kind = ? GROUP BY memory"""
    return {memory: ids.split(",") for memory, ids in db.execute(sql, (kind,))}


def sources(db: Connection, memories: Iterable[int], kind: str) -> list[int]:
    """The memories that link to any of `memories`."""
    sql = "SELECT DISTINCT memory FROM links WHERE kind = ? AND target IN (SELECT value FROM json_each(?))"
    return column(db, sql, kind, each(memories))


def touching(db: Connection, memories: Iterable[int], kind: str | None = None) -> list[tuple[int, int]]:
    """The two ends of some of the links, of one kind or of any, that start or end at `memories`."""
    half = "SELECT memory, target FROM json_each(?1) CROSS JOIN links ON {} = value WHERE kind = coalesce(?2, kind)"
    return rows(
        db, f"{half.format('memory')} UNION ALL {half.format('target')} LIMIT 200", each(memories), kind
    )
