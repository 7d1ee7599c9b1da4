"""Projects, and the checkouts by which each is recognised."""

import os
from typing import NamedTuple

from slm_mcp.store.database import Connection, column, rows, scalar

GLOBAL = 0
UNFILED = 1
"""Where memories go when the client is in no project. Unlike global ones, projects do not see them."""

UNDER = "(folder = ?1 OR substr(folder, 1, length(?1) + 1) = ?1 || '" + os.sep + "')"
"""The SQL condition that `folder` is the first parameter, or lies in it."""


class Checkout(NamedTuple):
    """A repository's main working tree, or a plain folder (which has only `folder`, `made` and `node`)."""

    folder: str
    born: int | None = None  # nanoseconds; with the inode, this tells a repository apart through renames
    inode: str | None = None
    remote: str | None = None
    written: str | None = None  # the remote before aliases are resolved
    made: int | None = None  # when the folder was made, in nanoseconds
    node: str | None = None  # the folder's inode; with `made`, this follows a plain folder through renames

    def shares_remote(self, other: Checkout) -> bool:
        return bool(self.remote) and not {self.remote, self.written}.isdisjoint({other.remote, other.written})


_RENAMED = "folder = ?2 || substr(folder, length(?1) + 1)"
_FIELDS = ", ".join(Checkout._fields)
_VALUES = "?1, ?2, ?3, ?4, ?5, ?6, ?7"
_SAME_REPOSITORY = "born = ?2 AND inode = ?3"
_SAME_REMOTE = "(remote IN (?4, ?5) OR written IN (?4, ?5))"
_SAME_FOLDER = "(inode IS NULL AND made = ?6 AND node = ?7)"
_HOLDS_PATH = "(inode IS NOT NULL OR node IS NULL OR apart OR coalesce(?6 IN (0, made), true))"
"""A plain folder does not once another is made there, unless it was split off: a change of branch remakes those."""

_AT_FOLDER = f"({_SAME_FOLDER} OR folder = ?1 AND {_HOLDS_PATH})"
_SAME_PLACE = f"""({_SAME_FOLDER} OR folder = ?1 AND CASE
    WHEN inode IS NULL AND ?3 IS NULL THEN {_HOLDS_PATH}
    WHEN born IS NULL OR ?2 IS NULL THEN coalesce(?6 <= made, true)
    ELSE abs(born - ?2) < 2e9 AND remote IS ?4 AND inode != ?3
END)"""
"""A folder may gain or lose its git, but not be made anew. Restoring a backup keeps a repository's time, roughly."""

_BEST_MATCH = f"""
    FROM checkouts WHERE {_SAME_REPOSITORY} OR {_SAME_REMOTE} OR {_SAME_PLACE}
    ORDER BY ({_SAME_REPOSITORY}) IS true DESC, ({_SAME_REMOTE} AND {_SAME_PLACE}) IS true DESC,
             {_SAME_REMOTE} IS true DESC, {_SAME_FOLDER} IS true DESC, apart, family IS NULL, rowid
"""


def find(db: Connection, checkout: Checkout) -> int | None:
    project: int | None = scalar(db, f"SELECT project {_BEST_MATCH}", *checkout)
    return project


def recorded(db: Connection, checkout: Checkout) -> int | None:
    """The project of a checkout that is known exactly as it is now."""
    sql = f"SELECT project FROM checkouts WHERE folder = ?1 AND ({_FIELDS}) IS ({_VALUES})"
    project: int | None = scalar(db, sql, *checkout)
    return project


def is_apart(db: Connection, checkout: Checkout) -> bool:
    return any(column(db, f"SELECT apart FROM checkouts WHERE {_AT_FOLDER}", *checkout))


def is_in_use(db: Connection, checkout: Checkout) -> bool:
    """Whether the folder is a project for a better reason than that someone looked at it."""
    sql = f"""
        SELECT apart OR EXISTS (SELECT 1 FROM memories WHERE project = checkouts.project)
                     OR EXISTS (SELECT 1 FROM off_periods WHERE conversation = '' AND project = checkouts.project)
                     OR EXISTS (SELECT 1 FROM checkouts other WHERE project = checkouts.project
                                AND folder IS NOT NULL AND rowid != checkouts.rowid)
        FROM checkouts WHERE {_AT_FOLDER}
    """
    return any(column(db, sql, *checkout))


def create(db: Connection, name: str) -> int:
    db.execute("INSERT INTO projects (name) VALUES (?)", (name,))
    return db.last_insert_rowid()


def record(db: Connection, project: int, checkout: Checkout) -> None:
    """Note where the project is now. Its old place and old remote no longer lead to it."""
    if update(db, checkout):
        return
    family = scalar(db, f"SELECT iif(project = ?8, family, NULL) {_BEST_MATCH}", *checkout, project)
    apart = is_apart(db, checkout) and find(db, checkout) == project
    db.execute(f"DELETE FROM checkouts WHERE born IS NULL AND {_SAME_PLACE}", checkout)
    _vacate(db, checkout.folder)
    db.execute(
        f"INSERT INTO checkouts ({_FIELDS}, project, family, apart) "
        f"VALUES ({_VALUES}, ?8, coalesce(?9, hex(randomblob(8))), ?10)",
        (*checkout, project, family, apart),
    )


def update(db: Connection, checkout: Checkout) -> bool:
    """Take in the new place and remote of a known repository or plain folder. False if it is not known."""
    same = f"{_SAME_REPOSITORY} OR ?3 IS NULL AND {_SAME_FOLDER}"
    found = rows(db, f"SELECT rowid, project, folder, remote FROM checkouts WHERE {same}", *checkout)
    for row, project, folder, remote in found[:1]:
        if folder != checkout.folder:
            _vacate(db, checkout.folder)
            old = folder or _whereabouts_unknown(checkout.born or checkout.made)
            for inside in {project, *column(db, f"SELECT project FROM checkouts WHERE {UNDER}", old)}:
                _rename_saved_in(db, inside, old, checkout.folder)
            _add_names(db, project, [os.path.basename(checkout.folder)])
            db.execute(f"UPDATE OR IGNORE checkouts SET {_RENAMED} WHERE {UNDER}", (old, checkout.folder))
        if remote != checkout.remote:  # a clone that sync had told it to expect
            db.execute(
                "DELETE FROM checkouts WHERE project = ? AND remote = ? AND inode IS NULL", (project, remote)
            )
        db.execute(f"UPDATE checkouts SET ({_FIELDS}) = ({_VALUES}) WHERE rowid = ?8", (*checkout, row))
    return bool(found)


def _vacate(db: Connection, folder: str) -> None:
    """What stood at the path stays on record if it could be recognised, since it may turn up elsewhere."""
    db.execute("DELETE FROM checkouts WHERE folder = ? AND iif(inode IS NULL, node, born) IS NULL", (folder,))
    sql = "SELECT project, coalesce(born, made) FROM checkouts WHERE folder = ?"
    for project, born in rows(db, sql, folder):
        _rename_saved_in(db, project, folder, _whereabouts_unknown(born))
    db.execute("UPDATE checkouts SET folder = NULL WHERE folder = ?", (folder,))


def _whereabouts_unknown(born: int | None) -> str:
    """What stands for a lost checkout's folder, so that its memories are not taken for its successor's."""
    return f"?{born}"


def _rename_saved_in(db: Connection, project: int, old: str, new: str) -> None:
    db.execute(
        f"UPDATE OR REPLACE saved_in SET {_RENAMED} WHERE {UNDER} "
        "AND memory IN (SELECT num FROM memories WHERE project = ?3)",
        (old, new, project),
    )


def set_apart(db: Connection, project: int, checkout: Checkout, family: str | None) -> None:
    """Give a checkout to another project. With no family, nothing but `join` ever takes it back."""
    db.execute(
        f"INSERT OR REPLACE INTO checkouts ({_FIELDS}, project, family, apart) "
        f"VALUES ({_VALUES}, ?8, coalesce(?9, hex(randomblob(8))), ?9 IS NULL)",
        (*checkout, project, family),
    )


def families_near(db: Connection, checkout: Checkout) -> list[str]:
    """Its own family, and those of the clones that had its remote when they were last seen."""
    sql = f"SELECT DISTINCT family FROM checkouts WHERE family IS NOT NULL AND ({_SAME_REPOSITORY} OR {_SAME_REMOTE})"
    return column(db, sql, *checkout[:5])


def family(db: Connection, name: str) -> list[tuple[int, Checkout]]:
    """Each member's project and checkout, eldest first."""
    found = rows(db, f"SELECT project, {_FIELDS} FROM checkouts WHERE family = ? ORDER BY rowid", name)
    return [(project, Checkout(*fields)) for project, *fields in found]


def drop_other_remotes(db: Connection, project: int, family: str, current: Checkout) -> None:
    """A remote that only vanished clones still have no longer leads to the project."""
    sql = f"""
        UPDATE checkouts SET remote = NULL, written = NULL
        WHERE project = ?8 AND family = ?9 AND {_SAME_REMOTE} IS NOT true
    """
    db.execute(sql, (*current, project, family))


def end_families(db: Connection, project: int) -> None:
    """Keep the project's clones together although their remotes differ."""
    db.execute(
        "UPDATE checkouts SET family = concat_ws(' ', family, coalesce(remote, born)) WHERE project = ?",
        (project,),
    )


def folders(db: Connection, project: int) -> list[str]:
    return column(db, "SELECT folder FROM checkouts WHERE project = ? AND folder IS NOT NULL", project)


def folders_apart(db: Connection) -> list[tuple[int, str]]:
    """The project and folder of each checkout that was split off by hand, outermost first."""
    return rows(
        db, "SELECT project, folder FROM checkouts WHERE apart AND folder IS NOT NULL ORDER BY folder"
    )


def around(db: Connection, folder: str) -> int | None:
    """The project of the nearest checkout above `folder`, if there is one."""
    sql = """SELECT project FROM checkouts WHERE substr(?1, 1, length(folder) + 1) = folder || ?2
             ORDER BY length(folder) DESC LIMIT 1"""
    project: int | None = scalar(db, sql, folder, os.sep)
    return project


def written_remotes(db: Connection) -> dict[str, str]:
    """Each checkout's remote before aliases are resolved, by folder."""
    return dict(
        rows(db, "SELECT folder, written FROM checkouts WHERE folder IS NOT NULL AND written IS NOT NULL")
    )


def name(db: Connection, project: int) -> str | None:
    found: str | None = scalar(db, "SELECT name FROM projects WHERE num = ?", project)
    return found


def names(db: Connection, project: int) -> list[str]:
    """Its name, those that its folder has had, and those of the projects that it was split from or has taken in."""
    sql = "SELECT name FROM projects WHERE num = ?1 UNION SELECT name FROM former_names WHERE project = ?1"
    return column(db, sql, project)


def inherit_names(db: Connection, project: int, heir: int) -> None:
    _add_names(db, heir, names(db, project))


def _add_names(db: Connection, project: int, others: list[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO former_names VALUES (?, ?)", [(project, name) for name in others])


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
    inherit_names(db, project, into)
    for table in column(db, tables):
        db.execute(f"UPDATE OR REPLACE {table} SET project = ? WHERE project = ?", (into, project))
    db.execute("DELETE FROM projects WHERE num = ?", (project,))
