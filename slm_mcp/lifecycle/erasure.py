"""Erasing memories so that no byte of them stays on disk."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from slm_mcp.ingest import tombstones
from slm_mcp.ingest.saving import index_terms
from slm_mcp.lifecycle.reach import Plan, still_said
from slm_mcp.store import audit, claims, jobs, keywords, links, memories, raw
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection, Store
from slm_mcp.store.memories import Record

_PROBE_LENGTH = (12, 48)  # characters: anything shorter turns up by chance
_MAX_PROBES = 12
_MAX_HOLDERS = 20


def keep_out(db: Connection, plan: Plan, originals: Iterable[Record], before: float | None = None) -> None:
    """Keep out the copies of `originals` that were written before a time, by default no later than each itself."""
    spared = cache(lambda project: still_said(plan, project))
    for record in originals:
        tombstones.add(
            db,
            record,
            math.nextafter(max(tombstones.written_at(record), 0), math.inf) if before is None else before,
            everywhere=_is_named_note(db, plan, record),
            all_projects=plan.all_projects,
            spared=spared(record.project),
        )
    for record, left in plan.cuts.items():
        tombstones.add_cut(db, record, left)


def _is_named_note(db: Connection, plan: Plan, record: Record) -> bool:
    """A note that is named along with its turn goes as that turn's, and says nothing against one saved by hand."""
    turns = links.targets(db, [record.num], links.DERIVED)
    return record.kind != "episode" and record.num in plan.named and plan.named.isdisjoint(turns)


def erase(db: Connection, actor: Actor, plan: Plan) -> None:
    for record, left in plan.cuts.items():
        cut(db, actor, record, left)
    delete(db, actor, plan.erased)


def delete(db: Connection, actor: Actor, records: Sequence[Record]) -> None:
    """Delete the rows, and queue the scrub that clears their bytes, so that a crash cannot skip it."""
    _owe_scrub(db, actor)
    for record in records:
        memories.delete(db, actor, record)


def cut(db: Connection, actor: Actor, record: Record, text: str) -> None:
    """Leave only `text` of a memory. It owes the same scrub as `erase`."""
    _owe_scrub(db, actor)
    memories.rewrite(db, actor, record, text, index_terms(text, record.tags, record.key))
    claims.remove(db, record.num)


def _owe_scrub(db: Connection, actor: Actor) -> None:
    jobs.queue(db, jobs.SCRUB, 0, actor.now)
    owe_copies(db, actor)


def owe_copies(db: Connection, actor: Actor) -> None:
    """Have the backups and the ledger learn of an erasure."""
    jobs.queue(db, jobs.CLEAR_COPIES, audit.length(db), actor.now)
    jobs.queue(db, jobs.UPDATE_LEDGER, 0, actor.now)


def scrub(store: Store) -> bool:
    """Clear erased bytes from the index, the free pages and the log, if that is owed."""
    if not _is_owed(store):
        return False
    with store.copying, store.exclusive():
        if not _is_owed(store):  # the job loop and the caller both come here
            return False
        with store.write() as db:
            keywords.purge(db)
        store.rewrite()
        with store.write() as db:
            jobs.finish(db, jobs.SCRUB, [0])
    return True


def _is_owed(store: Store) -> bool:
    with store.read() as db:
        return bool(jobs.waiting(db, jobs.SCRUB, 1))


def probes(texts: Iterable[str]) -> list[str]:
    """Pieces of erased texts to look for afterwards: a bounded number, since each costs a pass over the files."""
    shortest, longest = _PROBE_LENGTH
    usable = [text for text in texts if len(text) >= shortest]
    pieces = [text[:longest] for text in usable] + [text[-longest:] for text in usable]
    return list(dict.fromkeys(pieces))[:_MAX_PROBES]


def check(store: Store, pieces: Sequence[str]) -> tuple[list[Record], list[Path]]:
    """Search the data folder's bytes. Returns other memories that say the same, and files that nothing explains."""
    holders: dict[int, Record] = {}
    files: set[Path] = set()
    for piece, paths in raw.files_holding(store.path.parent, pieces).items():
        with store.read() as db:
            others = memories.containing(db, piece, _MAX_HOLDERS)
        holders |= {other.num: other for other in others}
        if not others:
            files.update(paths)
    return list(holders.values()), sorted(files)
