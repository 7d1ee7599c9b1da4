"""Directed links between memories. A link goes when either end is erased."""

from collections.abc import Iterable

from slm_mcp.store.database import Connection, column, each

DERIVED = "derived"
"""The memory was made from the target's text, and is erased with it."""

REPLACED = "replaced"
"""The memory superseded the target, besides the one version that its `replaces` column can name."""

GIST = "gist"
"""The memory is an episode, and the target is the one that stands for its group of related episodes."""


def add(db: Connection, memory: int, kind: str, targets: Iterable[int]) -> None:
    db.execute(
        "INSERT OR IGNORE INTO links SELECT ?1, ?2, num FROM memories "
        "WHERE num IN (SELECT value FROM json_each(?3)) AND num != ?1",
        (memory, kind, each(targets)),
    )


def targets(db: Connection, memories: Iterable[int], kind: str) -> list[int]:
    sql = "SELECT DISTINCT target FROM links WHERE kind = ? AND memory IN (SELECT value FROM json_each(?))"
    return column(db, sql, kind, each(memories))


def sources(db: Connection, memories: Iterable[int], kind: str) -> list[int]:
    """The memories that link to any of `memories`."""
    sql = "SELECT DISTINCT memory FROM links WHERE kind = ? AND target IN (SELECT value FROM json_each(?))"
    return column(db, sql, kind, each(memories))
