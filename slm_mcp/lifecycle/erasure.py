"""Erasing memories so that no byte of them stays on disk."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from slm_mcp.ingest.saving import index_terms
from slm_mcp.lifecycle import versions
from slm_mcp.store import audit, claims, jobs, keywords, links, memories, raw
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection, Store
from slm_mcp.store.memories import Record

CUT = "[forgotten]"

_PROBE_LENGTH = (12, 48)  # characters: anything shorter turns up by chance
_MAX_PROBES = 12
_MAX_HOLDERS = 20


def reach(db: Connection, records: Sequence[Record]) -> list[Record]:
    """The records with all their versions, and everything derived from any of those."""
    found = {record.num: record for record in records}
    frontier = list(records)
    while frontier:
        record = frontier.pop()
        derived = memories.by_nums(db, links.sources(db, [record.num], links.DERIVED))
        derived += _retellings(db, record)
        for other in versions.adjacent(db, record) + derived:
            if other.num not in found:
                found[other.num] = other
                frontier.append(other)
    return list(found.values())


def _retellings(db: Connection, record: Record) -> list[Record]:
    """What a model made of the turns that a note quotes. It is in other words, so nothing could be cut out of it."""
    if record.is_retelling or record.kind == "summary":
        return []
    siblings = links.sources(db, links.targets(db, [record.num], links.DERIVED), links.DERIVED)
    return [other for other in memories.by_nums(db, siblings) if other.is_retelling]


def erase(db: Connection, actor: Actor, records: Sequence[Record]) -> None:
    """Delete the memories, and cut their words out of the turns that they quote."""
    doomed = {record.num for record in records}
    for record in records:
        if not record.is_retelling:
            _cut_from_sources(db, actor, record, doomed)
    delete(db, actor, records)


def delete(db: Connection, actor: Actor, records: Sequence[Record]) -> None:
    """Delete the rows, and queue the scrub that clears their bytes, so that a crash cannot skip it."""
    _owe_scrub(db, actor)
    for record in records:
        memories.delete(db, actor, record)


def _cut_from_sources(db: Connection, actor: Actor, record: Record, doomed: set[int]) -> None:
    """A note that quotes a turn would live on in that turn, and in whatever else quotes it."""
    sources = links.targets(db, [record.num], links.DERIVED)
    related = {*sources, *links.sources(db, sources, links.DERIVED)} - doomed
    for other in memories.by_nums(db, sorted(related)):
        if record.text in other.text:
            cut(db, actor, other, other.text.replace(record.text, CUT))


def cut(db: Connection, actor: Actor, record: Record, text: str) -> None:
    """Leave only `text` of a memory. It owes the same scrub as `erase`."""
    _owe_scrub(db, actor)
    memories.rewrite(db, actor, record, text, index_terms(text, record.tags, record.key))
    claims.remove(db, record.num)


def _owe_scrub(db: Connection, actor: Actor) -> None:
    jobs.queue(db, jobs.SCRUB, 0, actor.now)
    jobs.queue(db, jobs.CLEAR_COPIES, audit.length(db), actor.now)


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
