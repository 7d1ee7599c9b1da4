"""Keeping notes that were read from files in step with those files."""

from collections.abc import Container, Iterable

from slm_mcp.ingest.doubts import danger_in
from slm_mcp.lifecycle import versions
from slm_mcp.store import memories
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.store.mirrored import is_team_note, is_vouched_for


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


def screen(db: Connection, actor: Actor, notes: Iterable[Record]) -> int:
    """Put in quarantine those of the stored memories that belong there, unless the user has vouched. Counts them."""
    held = [
        note for note in notes if note.status == "active" and danger_in(note) and not is_vouched_for(db, note)
    ]
    for note in held:
        memories.update(db, actor, "quarantine", note, status="quarantined")
    return len(held)


def is_revivable(db: Connection, note: Record) -> bool:
    return all(later.source == note.source for later in memories.successors(db, note.id))


def align_shared(db: Connection, actor: Actor, own: Record, *, is_in_force: bool) -> None:
    """The user's own note gives way while the team's edit stands in its place, and returns afterwards."""
    if own.status == "active" and (not is_in_force or _has_own_successor(db, own)):
        memories.update(db, actor, "supersede", own, status="superseded", ended=actor.now)
    elif own.status == "superseded" and is_in_force and _is_latest_own(db, own):
        memories.update(db, actor, "restore", own, status="active", ended=None)


def _has_own_successor(db: Connection, own: Record) -> bool:
    """Whether the user has corrected the team's edit of it, which corrects the note too."""
    edits = [later for later in memories.successors(db, own.id) if is_team_note(later)]
    return bool(edits) and any(
        other.status == "active" and other.num > edits[0].num for other in _own_versions(db, own)
    )


def _is_latest_own(db: Connection, own: Record) -> bool:
    """Whether nothing but team notes has taken its place."""
    return not (
        any(other.status == "active" or other.recorded > own.recorded for other in _own_versions(db, own))
        or (own.key and memories.by_key(db, own.project, own.key))
        or memories.equal_note(db, own.project, own.text, own.key)
    )


def _own_versions(db: Connection, own: Record) -> list[Record]:
    return [other for other in versions.history(db, own) if other.num != own.num and not is_team_note(other)]
