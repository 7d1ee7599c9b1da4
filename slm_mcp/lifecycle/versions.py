"""A memory's versions, and moving it between statuses. Each change is safe to repeat."""

from slm_hooks.errors import SlmError
from slm_mcp.ingest import saving
from slm_mcp.ingest.doubts import doubt
from slm_mcp.store import links, memories, trust, usage
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record


def adjacent(db: Connection, record: Record) -> list[Record]:
    """What it replaced, and what replaced it."""
    earlier = memories.by_id(db, record.replaces) if record.replaces else None
    merged = links.targets(db, [record.num], links.REPLACED) + links.sources(db, [record.num], links.REPLACED)
    found = [*filter(None, [earlier]), *memories.successors(db, record.id), *memories.by_nums(db, merged)]
    return [other for other in found if other.project == record.project]


def history(db: Connection, record: Record) -> list[Record]:
    """Every version, oldest first."""
    found, frontier = {record.num: record}, [record]
    while frontier:
        for other in adjacent(db, frontier.pop()):
            if other.num not in found:
                found[other.num] = other
                frontier.append(other)
    return sorted(found.values(), key=lambda version: (version.recorded, version.num))


def retract(db: Connection, actor: Actor, record: Record) -> Record:
    if record.status == "retracted":
        return record
    if record.status == "superseded":
        raise SlmError(f"memory {record.id} has been replaced already; retract its latest version")
    trust.judge(db, record, actor.source, trust.REJECTED)
    for made in memories.by_nums(db, links.sources(db, [record.num], links.DERIVED)):
        if made.source == memories.LLM and made.status == "active":
            withdraw(db, actor, made)
    return withdraw(db, actor, record)


def withdraw(db: Connection, actor: Actor, record: Record, action: str = "retract") -> Record:
    """Retract it without holding that against its source."""
    # What never left quarantine was never held true, at any time that `--as-of` could name.
    ended = record.at if record.status == "quarantined" else actor.now
    return memories.update(db, actor, action, record, status="retracted", ended=ended)


def restore(db: Connection, actor: Actor, record: Record) -> tuple[Record, list[Record]]:
    """Make it the current version again. Returns it, and the versions that gave way."""
    if record.status == "active":
        return record, []
    reason = doubt(db, record.source, record.text) if actor.source != trust.USER else None
    if record.status == "quarantined" or reason:
        remedy = "approve" if record.status == "quarantined" else "restore"
        raise SlmError(
            f"memory {record.id} is in doubt; the user can release it with `slm {remedy} {record.id}`"
        )
    trust.judge(db, record, actor.source, 0)
    return _activate(db, actor, "restore", record)


def approve(db: Connection, actor: Actor, record: Record) -> tuple[Record, list[Record]]:
    if record.status == "active":
        return record, []
    if record.status != "quarantined":
        raise SlmError(f"memory {record.id} is {record.status}, not in quarantine; `restore` brings it back")
    trust.judge(db, record, actor.source, trust.UPHELD)
    return _activate(db, actor, "approve", record)


def pin(db: Connection, actor: Actor, record: Record, pinned: bool) -> Record:
    if record.pinned == pinned:
        return record
    if pinned and record.status != "active":
        raise SlmError(f"memory {record.id} is {record.status}; only an active one can be pinned")
    usage.note_use(db, [record.num], actor.now)
    return memories.update(db, actor, "pin" if pinned else "unpin", record, pinned=pinned)


def _activate(db: Connection, actor: Actor, action: str, record: Record) -> tuple[Record, list[Record]]:
    keyed = memories.by_key(db, record.project, record.key) if record.key else None
    equal = (
        memories.equal_note(db, record.project, record.text, record.key) if record.kind != "episode" else None
    )
    others = {other.num: other for other in [*history(db, record), *filter(None, [keyed, equal])]}
    current = [other for other in others.values() if other.status == "active"]
    record = memories.update(db, actor, action, record, status="active", ended=None)
    saving.supersede(db, actor, current, record, actor.now)
    usage.note_use(db, [record.num], actor.now)
    return record, current
