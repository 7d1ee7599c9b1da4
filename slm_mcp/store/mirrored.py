"""Notes that stand for files of a repository."""

from collections.abc import Iterable

from slm_mcp.store import memories
from slm_mcp.store.database import Connection, each
from slm_mcp.store.memories import Record
from slm_mcp.store.trust import REPOSITORY


def from_files(db: Connection, project: int, refs: Iterable[str]) -> list[Record]:
    where = f"project = ? AND source = '{REPOSITORY}' AND ref IN (SELECT value FROM json_each(?))"
    return list(memories.select(db, where, project, each(refs)))
