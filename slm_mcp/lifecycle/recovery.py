"""Restoring a backup and repairing the store. Each builds a new file aside, checks it, and only then switches."""

import contextlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from slm_mcp.ingest.saving import index_claim, index_terms
from slm_mcp.lifecycle import backups
from slm_mcp.store import audit, copying, integrity, jobs, memories, projects, schema, snapshots
from slm_mcp.store.database import Store, plain
from slm_mcp.store.schema import Unreadable


class Rebuilt(NamedTuple):
    memories: int
    vectors_queued: int
    problems: list[str]
    replaced: Path | None


def restore(store: Store, backup: Path, now: float) -> Path | None:
    """Put a backup in the store's place, less what has been erased since. Returns where the old store now is."""
    with store.copying, snapshots.drafting(backups.folder(store), "restored") as draft:
        with plain(backup) as db:
            snapshots.copy(db, draft)
        with contextlib.closing(Store(draft)) as restored, restored.read():
            pass  # opening migrates it, and refuses one from a newer slm
        with store.exclusive():
            _carry_erasures(store, draft, now)
            return _switch(store, draft, snapshots.RESTORE, now)


def _carry_erasures(store: Store, draft: Path, now: float) -> None:
    """Every backup learns of each erasure, so they can speak for a store that is damaged or gone."""
    for snapshot in snapshots.listed(backups.folder(store)):
        if snapshot.reason != snapshots.DAMAGED:
            with contextlib.suppress(Unreadable), plain(snapshot.path) as db:
                backups.catch_up(db, draft, now)
    with contextlib.suppress(Unreadable), store.read() as db:
        backups.catch_up(db, draft, now)
    # An erasure may have been cut short, and the store's own reminder to finish it is about to go.
    with plain(draft) as db, db:
        jobs.finish(db, jobs.CLEAR_COPIES, jobs.waiting(db, jobs.CLEAR_COPIES, -1))
        jobs.queue(db, jobs.CLEAR_COPIES, audit.length(db), now)


def repair(store: Store, now: float, progress: Callable[[int, int], None], *, vectors: bool) -> Rebuilt:
    """Copy the source rows into a new file, and derive the rest again. Writers wait; readers go on."""
    with store.copying, store.exclusive(), snapshots.drafting(backups.folder(store), "repaired") as draft:
        schema.create(draft, store.migrations)
        with store.read() as source, plain(draft) as db, db:
            copying.copy_sources(source, db)
            copying.drop_dangling(db)
            total = copying.count(db)
            for done, record in enumerate(memories.of_projects(db, projects.every(db))):
                memories.derive(db, record, index_terms(record.text, record.tags, record.key))
                index_claim(db, record)
                progress(done, total)
            queued = copying.queue_missing_vectors(db, now, every=vectors)
            problems = integrity.problems(db)
        return Rebuilt(total, queued, problems, _switch(store, draft, snapshots.REPAIR, now))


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
