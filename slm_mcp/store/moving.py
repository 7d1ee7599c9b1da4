"""Where memories were saved, and the SQL that takes them to another project."""

from collections.abc import Iterable

from slm_mcp.store import links
from slm_mcp.store.database import Connection, column, each, rows
from slm_mcp.store.projects import UNDER

_LISTED = "(SELECT value FROM json_each(?))"


def note_folder(db: Connection, memory: int, folder: str | None) -> None:
    if folder:
        db.execute("INSERT OR IGNORE INTO saved_in VALUES (?, ?)", (memory, folder))


def drop_folders(db: Connection, memories: Iterable[int]) -> None:
    db.execute(f"DELETE FROM saved_in WHERE memory IN {_LISTED}", (each(memories),))


def saved_under(db: Connection, folder: str, project: int, since: float) -> tuple[list[int], list[int]]:
    """The project's memories that were saved only under `folder`, and those that were saved elsewhere too."""
    sql = f"""
        SELECT num, min({UNDER}) FROM memories JOIN saved_in ON memory = num
        WHERE project = ?2 AND recorded >= ?3 GROUP BY num HAVING max({UNDER})
    """
    found = rows(db, sql, folder, project, since)
    return [num for num, only in found if only], [num for num, only in found if not only]


def hand_over(db: Connection, folder: str, memory: int, copy: int) -> None:
    """Credit to `copy` whatever was saved under `folder`."""
    db.execute(f"UPDATE saved_in SET memory = ?3 WHERE {UNDER} AND memory = ?2", (folder, memory, copy))


def made_from(db: Connection, memories: Iterable[int]) -> list[int]:
    """What was derived from the memories in the background, and so in no folder."""
    sql = f"""SELECT DISTINCT memory FROM links WHERE kind = ? AND target IN {_LISTED}
              AND memory NOT IN (SELECT memory FROM saved_in)"""
    return column(db, sql, links.DERIVED, each(memories))


def follow(db: Connection, memory: int, project: int, at: float) -> None:
    """Move the rows that repeat a memory's project."""
    for table in ("claims", "anchors", "shared", "tree_notes"):
        db.execute(f"UPDATE OR REPLACE {table} SET project = ? WHERE memory = ?", (project, memory))
    db.execute("INSERT OR REPLACE INTO moves VALUES (?, ?)", (memory, at))


def cut_links(db: Connection, memories: Iterable[int]) -> None:
    """Remove the links between these memories and those of another project."""
    sql = """
        DELETE FROM links WHERE {} IN (SELECT value FROM json_each(?))
        AND (SELECT project FROM memories WHERE num = memory) != (SELECT project FROM memories WHERE num = target)
    """
    listed = each(memories)
    for end in ("memory", "target"):
        db.execute(sql.format(end), (listed,))


def moves(db: Connection) -> dict[str, float]:
    """When each memory that has changed its project last did so, by id."""
    return dict(rows(db, "SELECT id, moves.at FROM moves JOIN memories ON num = memory"))


def branch_off(db: Connection, folder: str, project: int, new: int) -> None:
    """Give a new project the conversations under `folder`, and what binds both halves of the old one."""
    db.execute(
        f"UPDATE conversations SET project = ?3 WHERE {UNDER} AND project = ?2", (folder, project, new)
    )
    db.execute(
        "UPDATE observations SET project = ?2 "
        "WHERE project = ?1 AND conversation IN (SELECT id FROM conversations WHERE project = ?2)",
        (project, new),
    )
    db.execute(
        f"DELETE FROM tree_notes WHERE {UNDER.replace('folder', 'root')} AND project = ?2", (folder, project)
    )
    db.execute(
        "INSERT OR IGNORE INTO active_days SELECT ?, day FROM active_days WHERE project = ?", (new, project)
    )


def keys_held_twice(db: Connection, project: int) -> list[str]:
    sql = """SELECT key FROM memories WHERE project = ? AND key IS NOT NULL AND status = 'active'
             GROUP BY key HAVING count(*) > 1"""
    return column(db, sql, project)
