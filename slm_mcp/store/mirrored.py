"""Notes that stand for files of a repository."""

from slm_mcp.store import memories
from slm_mcp.store.database import Connection, rows, scalar
from slm_mcp.store.memories import Record
from slm_mcp.store.trust import REPOSITORY

TEAM_FOLDER = ".slm"


def from_documents(db: Connection, project: int, text: str | None = None) -> list[Record]:
    """The imported notes that cite a file, team notes aside; or only those of them with this text."""
    where = f"""
        project = ? AND kind != 'episode' AND ref IS NOT NULL
        AND (source = 'import' OR source = '{REPOSITORY}' AND ref NOT GLOB '{TEAM_FOLDER}/*')
    """
    if text is None:
        return list(memories.select(db, where, project))
    return list(
        memories.select(db, f"{where} AND digest = ? AND text = ?", project, memories.fingerprint(text), text)
    )


def is_team_note(record: Record) -> bool:
    return record.source == REPOSITORY and (record.ref or "").startswith(f"{TEAM_FOLDER}/")


def team_notes(db: Connection, project: int) -> list[Record]:
    where = f"project = ? AND source = '{REPOSITORY}' AND ref GLOB '{TEAM_FOLDER}/*'"
    return list(memories.select(db, where, project))


def is_vouched_for(db: Connection, note: Record) -> bool:
    """Whether the user has approved, restored or confirmed it."""
    sql = "SELECT 1 FROM verdicts WHERE memory = ? AND judge = 'user' AND weight >= 0"
    return scalar(db, sql, note.num) is not None


def shared(db: Connection, project: int) -> dict[str, str]:
    """The path of each of the user's own notes that was shared in the project, by id."""
    sql = "SELECT id, path FROM shared JOIN memories ON num = memory WHERE shared.project = ?"
    return dict(rows(db, sql, project))


def note_shared(db: Connection, memory: int, project: int, path: str) -> None:
    db.execute("INSERT OR REPLACE INTO shared VALUES (?, ?, ?)", (memory, project, path))
