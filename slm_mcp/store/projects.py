"""Projects, and the checkouts by which each is recognised."""

from typing import NamedTuple

from slm_mcp.store.database import Connection, column, rows, scalar

GLOBAL = 0
UNFILED = 1
"""Where memories go when the client is in no project. Unlike global ones, projects do not see them."""


class Checkout(NamedTuple):
    """A repository's main working tree, or a plain folder (which has only the first field)."""

    folder: str
    born: int | None = None  # nanoseconds; with the inode, this tells a repository apart through renames
    inode: str | None = None
    remote: str | None = None


_MATCHES = (
    "born = ?2 AND inode = ?3",
    "remote = ?4",
    # The same place, unless another repository now stands there. Restoring a backup keeps the time, roughly.
    "folder = ?1 AND (born IS NULL OR ?2 IS NULL OR abs(born - ?2) < 2e9 AND remote IS ?4 AND inode != ?3)",
)


def find(db: Connection, checkout: Checkout) -> int | None:
    best = ", ".join(f"(SELECT project FROM checkouts WHERE {match})" for match in _MATCHES)
    project: int | None = scalar(db, f"SELECT coalesce({best})", *checkout)
    return project


def recorded(db: Connection, checkout: Checkout) -> int | None:
    """The project of a checkout that is known exactly as it is now."""
    sql = "SELECT project FROM checkouts WHERE folder = ? AND (born, inode, remote) IS (?, ?, ?)"
    project: int | None = scalar(db, sql, *checkout)
    return project


def create(db: Connection, name: str) -> int:
    db.execute("INSERT INTO projects (name) VALUES (?)", (name,))
    return db.last_insert_rowid()


def record(db: Connection, project: int, checkout: Checkout) -> None:
    """Note where the project is now. Its old place and old remote no longer lead to it."""
    db.execute("DELETE FROM checkouts WHERE born = ? AND inode = ?", (checkout.born, checkout.inode))
    db.execute("UPDATE checkouts SET folder = NULL WHERE folder = ?", (checkout.folder,))
    db.execute("INSERT INTO checkouts VALUES (?, ?, ?, ?, ?)", (project, *checkout))


def name(db: Connection, project: int) -> str | None:
    found: str | None = scalar(db, "SELECT name FROM projects WHERE num = ?", project)
    return found


def every(db: Connection) -> list[int]:
    return column(db, "SELECT num FROM projects ORDER BY num")


def overview(db: Connection) -> list[tuple[int, str, int, str | None]]:
    """Each project's number, name, count of memories and folders (one a line)."""
    sql = """
        SELECT num, name, (SELECT count(*) FROM memories WHERE project = projects.num),
               (SELECT group_concat(folder, char(10)) FROM checkouts WHERE project = projects.num)
        FROM projects WHERE num > ? ORDER BY name, num
    """
    return rows(db, sql, UNFILED)


def merge(db: Connection, project: int, into: int) -> None:
    """Point everything of `project` at `into`. Any table with a `project` column takes part."""
    tables = """
        SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name = 'project'
    """
    for table in column(db, tables):
        db.execute(f"UPDATE OR REPLACE {table} SET project = ? WHERE project = ?", (into, project))
    db.execute("DELETE FROM projects WHERE num = ?", (project,))
