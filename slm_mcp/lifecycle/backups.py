"""Taking backups, and carrying each erasure into them."""

import contextlib
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from slm_hooks.errors import SlmError
from slm_mcp.ingest import tombstones
from slm_mcp.lifecycle import erasure, ledger, reach, rebuilding
from slm_mcp.store import audit, copying, jobs, memories, raw, snapshots
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection, Store, plain
from slm_mcp.store.memories import Record
from slm_mcp.store.schema import Unreadable
from slm_mcp.store.snapshots import Snapshot

_RETRY_SECONDS = 600.0
_MAX_SOUGHT_IDS = 50


def folder(store: Store) -> Path:
    assert store.backups is not None
    return store.backups


def scratch_folder(store: Store) -> Path:
    """For copies of text that last only while `store.copying` is held. What a crash leaves goes at the next erasure."""
    return store.path.with_name("scratch")


def remove_scratch(store: Store) -> None:
    scratch = scratch_folder(store)
    if scratch.exists():
        for path in scratch.rglob("*") if sys.platform == "win32" else ():
            path.chmod(0o700)  # git's objects are read-only, which stops Windows from deleting them
        shutil.rmtree(scratch)


def take(store: Store, reason: str, now: float, keep: int) -> Path:
    """Make a verified backup while others go on writing, and rotate those with the same reason."""
    with store.copying, store.read() as db:
        return snapshots.take(db, folder(store), reason, now, keep)


def usable(store: Store) -> list[Snapshot]:
    """The backups that a restore chooses from by itself: not the states that earlier restores replaced."""
    passed_over = (snapshots.DAMAGED, snapshots.SALVAGED, snapshots.RESTORE)
    return [snapshot for snapshot in snapshots.listed(folder(store)) if snapshot.reason not in passed_over]


def only_in_backups(store: Store, find: Callable[[Connection], list[Record]]) -> list[Record]:
    """What `find` gives in any backup and the store lacks, as it does after a restore."""
    found: dict[str, Record] = {}
    with store.copying:
        for snapshot in snapshots.listed(folder(store)):
            if snapshot.reason != snapshots.DAMAGED:
                with contextlib.suppress(Unreadable), plain(snapshot.path) as db:
                    found |= {record.id: record for record in find(db)}
    with store.read() as db:
        lacking = [record for record in found.values() if not memories.is_taken(db, record.id)]
    # Their numbers and versions are the backup's, and must point at nothing in the store.
    return [replace(record, num=-place, replaces=None) for place, record in enumerate(lacking, 1)]


class Schedule:
    """Automatic backups: one for each period in which the store has changed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._latest: tuple[float, bytes] | None = (
            None  # the last one's time, and the head of its audit chain
        )
        self._failure: tuple[float, Exception] | None = None

    def run(self, now: float, period: float, keep: int) -> bool:
        if self._failure and abs(now - self._failure[0]) < _RETRY_SECONDS:
            raise self._failure[1].with_traceback(None)
        self._latest = self._latest or self._latest_on_disk()
        if abs(now - self._latest[0]) < period:
            return False
        with self._store.read() as db:
            head = audit.head(db)
        if head == self._latest[1]:
            return False
        try:
            take(self._store, snapshots.AUTOMATIC, now, keep)
        except (SlmError, OSError) as error:
            self._failure = (now, error)
            raise
        self._latest, self._failure = (now, head), None
        return True

    def _latest_on_disk(self) -> tuple[float, bytes]:
        for snapshot in usable(self._store):
            if snapshot.reason == snapshots.AUTOMATIC:
                with contextlib.suppress(Unreadable), plain(snapshot.path) as db:
                    return snapshot.at, audit.head(db)
        return 0.0, b""


def clear(store: Store, now: float) -> bool:
    """Carry erasures into every other copy in the data folder, if that is owed."""
    with store.read() as db:
        if not jobs.waiting(db, jobs.CLEAR_COPIES, 1):
            return False
    ledger.update(store)
    with store.copying:
        remove_scratch(store)
        snapshots.remove_drafts(folder(store))
        with store.read() as db:
            owed = jobs.waiting(db, jobs.CLEAR_COPIES, -1)
            for snapshot in snapshots.listed(folder(store)) if owed else ():
                _clear_one(store, db, snapshot, min(owed), now)
        with store.write() as db:
            jobs.finish(db, jobs.CLEAR_COPIES, owed)
    return True


def _clear_one(store: Store, live: Connection, snapshot: Snapshot, since: int, now: float) -> None:
    if snapshot.reason != snapshots.DAMAGED:
        with contextlib.suppress(Unreadable):
            catch_up(live, snapshot.path, now)
            return
    ids = copying.changed_by_erasure(live, since)
    files = filter(Path.exists, [snapshot.path, snapshots.companions(snapshot.path)[0]])
    if len(ids) > _MAX_SOUGHT_IDS or (ids and any(raw.pieces_in(file, ids) for file in files)):
        replace_by_salvage(store, live, snapshot, now)


def replace_by_salvage(store: Store, live: Connection, snapshot: Snapshot, now: float) -> Path:
    """Nothing can be taken out of a damaged file, so what can be read of it takes its place."""
    with snapshots.drafting(folder(store), snapshots.SALVAGED) as draft:
        rebuilding.salvage_into(store, snapshot.path, draft, now)
        with plain(draft) as db, db:
            rebuilding.derive_indexes(db)
            copying.queue_missing_vectors(db, now, every=False)
        catch_up(live, draft, now)
        salvaged = snapshots.admit(draft, snapshots.SALVAGED, now, snapshots.KEPT_PRECAUTIONS)
    snapshots.remove(snapshot.path)
    return salvaged


def catch_up(source: Connection, path: Path, now: float) -> None:
    """Make the copy at `path` forget all that `source` has forgotten. One that never held it is not rewritten."""
    with plain(path) as db:
        erased, texts = _outdated(source, db)
        is_owed = bool(erased or texts or jobs.waiting(db, jobs.SCRUB, 1))
    if is_owed:
        alive = copying.ids(source)
        with contextlib.closing(Store(path)) as copy:
            with copy.write() as db:
                erasure.erase(db, Actor("user", now), _plan(db, erased, texts, alive))
            erasure.scrub(copy)
    with plain(path) as db, db:  # last, since a copy that knows of an erasure is taken to have carried it out
        copying.carry_identities(source, db)


def _plan(db: Connection, erased: list[str], texts: dict[str, str], alive: set[str]) -> reach.Plan:
    """What the source still has is to be as it has it. Of the rest, the copy must work that out itself."""
    plan = reach.consequences(db, memories.by_ids(db, erased), lambda record: record.id in alive)
    plan.cuts |= {one: texts[one.id] for one in memories.by_ids(db, texts)}
    if not copying.ids(db) <= alive.union(erased):
        reach.add_echoes(db, plan, list(filter(reach.is_original, plan.erased)))
    plan.erased = [one for one in plan.erased if one.id not in alive]
    plan.cuts = {
        one: texts[one.id] if one.id in alive else left
        for one, left in plan.cuts.items()
        if one not in plan.erased and (one.id in texts or one.id not in alive)
    }
    return plan


def _outdated(source: Connection, copy: Connection) -> tuple[list[str], dict[str, str]]:
    """The ids that the copy must erase, and what is to be left of the texts that it must cut."""
    erased = list(copying.digests(copy, copying.erased_ids(source)))
    cut = copying.cut_digests(source)
    uncut = [id for id, digest in copying.digests(copy, cut).items() if digest != cut[id]]
    texts = {record.id: record.text for record in memories.by_ids(source, uncut)}
    if copying.tombstones(source) <= copying.tombstones(copy):
        return erased, texts
    # What only the copy has may say the same under another id.
    for record in memories.by_ids(copy, copying.ids(copy) - copying.ids(source) - set(erased)):
        is_erased = memories.was_erased(source, [record.project], None, record.origin)
        if is_erased or (left := tombstones.screened(source, record)) is None:
            erased.append(record.id)
        elif left.text != record.text:
            texts[record.id] = left.text
    return erased, texts
