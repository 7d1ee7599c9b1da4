"""Restoring a backup and repairing the store. Each builds a new file aside, checks it, and only then switches."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from slm_hooks.errors import SlmError
from slm_mcp.lifecycle import backups, ledger, rebuilding, regrouping
from slm_mcp.lifecycle.rebuilding import Salvaged
from slm_mcp.store import audit, copying, facts, integrity, jobs, snapshots
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Store, plain
from slm_mcp.store.schema import Damaged, Unreadable


class Rebuilt(NamedTuple):
    memories: int
    vectors_queued: int
    problems: list[str]
    replaced: Path | None
    salvaged: Salvaged


def restore(store: Store, backup: Path, now: float) -> Path | None:
    """Put a backup in the store's place, less what has been erased since. Returns where the old store now is."""
    with store.copying, snapshots.drafting(backups.folder(store), "restored") as draft:
        with plain(backup) as db:
            snapshots.copy(db, draft)
        with contextlib.closing(Store(draft)) as restored, restored.read():
            pass  # opening migrates it, and refuses one from a newer slm
        with store.exclusive():
            _carry_erasures(store, draft, now)
            with contextlib.closing(Store(draft)) as restored, restored.write() as db:
                regrouping.redo_splits(db, Actor("user", now))
            return _switch(store, draft, snapshots.RESTORE, now)


def _carry_erasures(store: Store, draft: Path, now: float) -> None:
    """The ledger and every backup learn of each erasure, so they can speak for a store that is damaged or gone."""
    with contextlib.suppress(Unreadable), store.read() as db:
        backups.catch_up(db, draft, now)
    copies = [one.path for one in snapshots.listed(backups.folder(store)) if one.reason != snapshots.DAMAGED]
    for path in filter(Path.exists, [*copies, ledger.path(store)]):
        with contextlib.suppress(Unreadable), plain(path) as db:
            backups.catch_up(db, draft, now)
    # An erasure may have been cut short, and the store's own reminder to finish it is about to go.
    with plain(draft) as db, db:
        jobs.finish(db, jobs.CLEAR_COPIES, jobs.waiting(db, jobs.CLEAR_COPIES, -1))
        jobs.queue(db, jobs.CLEAR_COPIES, audit.length(db), now)
        jobs.queue(db, jobs.UPDATE_LEDGER, 0, now)
        facts.put(db, facts.RESTORED, now)


def repair(store: Store, now: float, progress: Callable[[int, int], None], *, vectors: bool) -> Rebuilt:
    """Copy the source rows into a new file, and derive the rest again. Writers wait; readers go on."""
    with store.copying, store.exclusive(), snapshots.drafting(backups.folder(store), "repaired") as draft:
        salvaged = _salvage(store, draft, now)
        with plain(draft) as db, db:
            rebuilding.derive_indexes(db, progress)
            queued = copying.queue_missing_vectors(db, now, every=vectors)
            total, problems = copying.count(db), integrity.problems(db)
        return Rebuilt(total, queued, problems, _switch(store, draft, snapshots.REPAIR, now), salvaged)


@contextlib.contextmanager
def salvaged_copy(store: Store, now: float) -> Iterator[tuple[Store, Salvaged]]:
    """What can be read of a damaged store, which stays as it is."""
    with store.copying, snapshots.drafting(backups.folder(store), "readable") as draft:
        salvaged = _salvage(store, draft, now)
        with contextlib.closing(Store(draft)) as copy:
            yield copy, salvaged


def _salvage(store: Store, draft: Path, now: float) -> Salvaged:
    with contextlib.suppress(Damaged), store.read():
        pass  # a store that is missing or too new is refused here
    salvaged = rebuilding.salvage_into(store, store.path, draft, now)
    with plain(draft) as db:
        if "memories" in salvaged.damaged and not copying.count(db):
            raise SlmError(
                f"no memory in {store.path} can be read, so nothing was changed; "
                "`slm backup restore` brings back the latest backup"
            )
    return salvaged


def _switch(store: Store, draft: Path, reason: str, now: float) -> Path | None:
    """The old file joins the backups first, so that a crash at any point leaves a whole store in place."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    with store.closed():
        kept = _set_aside(store, reason, now) if store.path.exists() else None
        for companion in snapshots.companions(store.path):
            companion.unlink(missing_ok=True)
        os.replace(draft, store.path)
    return kept


def _set_aside(store: Store, reason: str, now: float) -> Path:
    # The bytes are copied as they are, since SQLite may be unable to read them.
    with snapshots.drafting(backups.folder(store), reason) as old:
        shutil.copy(store.path, old)
        if (log := snapshots.companions(store.path)[0]).exists():
            shutil.copy(log, snapshots.companions(old)[0])
        reason = reason if snapshots.is_sound(old) else snapshots.DAMAGED
        return snapshots.admit(old, reason, now, snapshots.KEPT_PRECAUTIONS)
