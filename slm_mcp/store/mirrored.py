"""Notes that stand for files of a repository."""

from collections.abc import Iterable

from slm_mcp.store import memories
from slm_mcp.store.database import Connection, each, rows
from slm_mcp.store.memories import Record
from slm_mcp.store.trust import REPOSITORY

TEAM_FOLDER = ".slm"


def from_files(db: Connection, project: int, refs: Iterable[str]) -> list[Record]:
    where = f"project = ? AND source = '{REPOSITORY}' AND ref IN (SELECT value FROM json_each(?))"
    return list(memories.select(db, where, project, each(refs)))


def is_team_note(record: Record) -> bool:
    return record.source == REPOSITORY and (record.ref or "").startswith(f"{TEAM_FOLDER}/")


def team_notes(db: Connection, project: int) -> list[Record]:
    where = f"project = ? AND source = '{REPOSITORY}' AND ref GLOB '{TEAM_FOLDER}/*'"
    return list(memories.select(db, where, project))


def shared(db: Connection, project: int) -> dict[str, str]:
    """The path of each of the user's own notes that was shared in the project, by id."""
    sql = "SELECT id, path FROM shared JOIN memories ON num = memory WHERE shared.project = ?"
    return dict(rows(db, sql, project))


def note_shared(db: Connection, memory: int, project: int, path: str) -> None:
    db.execute("INSERT OR REPLACE INTO shared VALUES (?, ?, ?)", (memory, project, path))
