"""Keeping notes that were read from a repository's files in step with those files."""

from collections.abc import Container, Iterable

from slm_mcp.store import memories
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.store.trust import REPOSITORY


def align(db: Connection, actor: Actor, notes: Iterable[Record], present: Container[int | None]) -> int:
    """Retire the notes whose origin is no longer `present`, and revive those that are back. Counts the retired.

    What the user has retracted or corrected stays so.
    """
    retired = 0
    for note in notes:
        if note.origin not in present and note.status == "active":
            memories.update(db, actor, "withdraw", note, status="superseded", ended=actor.now)
            retired += 1
        elif note.origin in present and note.status == "superseded" and is_revivable(db, note):
            memories.update(db, actor, "restore", note, status="active", ended=None)
    return retired


def is_revivable(db: Connection, note: Record) -> bool:
    return all(later.source == REPOSITORY for later in memories.successors(db, note.id))
