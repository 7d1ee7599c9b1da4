"""Which team notes and shared notes are in force in each working tree of a project.

Such a note is active while it is in force in any tree, and is hidden from the others.
"""

from collections import defaultdict
from collections.abc import Iterable

from slm_mcp.store.database import Connection, column, each, rows, scalar


def notes(db: Connection, project: int) -> dict[str, set[int]]:
    """The numbers of each tree's notes, by the tree's root."""
    found = defaultdict(set)
    for root, num in rows(db, "SELECT root, memory FROM tree_notes WHERE project = ?", project):
        found[root].add(num)
    return dict(found)


def put(db: Connection, project: int, root: str, nums: Iterable[int]) -> None:
    """Replace what is recorded of the tree, even for another project that once stood there."""
    db.execute("DELETE FROM tree_notes WHERE root = ?", (root,))
    db.execute("INSERT INTO tree_notes SELECT ?, ?, value FROM json_each(?)", (project, root, each(nums)))


def hidden(db: Connection, project: int, root: str) -> frozenset[int]:
    """The active notes that are in force only in other trees."""
    sql = """
        SELECT memory FROM tree_notes other CROSS JOIN memories ON num = memory
        WHERE other.project = ?1 AND root != ?2 AND status = 'active' AND NOT EXISTS (
            SELECT 1 FROM tree_notes WHERE project = ?1 AND root = ?2 AND memory = other.memory
        )
    """
    return frozenset(column(db, sql, project, root))


def are_apart(db: Connection, one: int, other: int) -> bool:
    """Whether each is in force somewhere, but no tree has both. Such notes cannot conflict."""
    sql = """
        SELECT NOT max(one.root = other.root) FROM tree_notes one, tree_notes other
        WHERE one.memory = ? AND other.memory = ?
    """
    return bool(scalar(db, sql, one, other))
