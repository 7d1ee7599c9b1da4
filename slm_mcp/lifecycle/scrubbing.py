"""Finding the secrets that an older masker let into the store and its backups, and taking them out."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from slm_mcp.lifecycle import backups, erasure
from slm_mcp.store import memories, snapshots, unmasked
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Store, plain
from slm_mcp.store.memories import Record
from slm_mcp.store.schema import Unreadable

_BATCH = 100


def check_some(store: Store, limit: int = _BATCH) -> bool:
    """Look at some of the memories that have not been looked at, and say whether there were any."""
    with store.read() as db:
        records = unmasked.unchecked(db, limit)
    if records:
        exposed = {record.num for record in records if memories.masked(record) != record}
        with store.write() as db:
            unmasked.note_secrets(db, exposed)
            unmasked.note_clean(db, {record.num for record in records} - exposed)
    return bool(records)


def in_backups(store: Store) -> dict[Path, list[Record]]:
    """The memories with secrets in each backup that has any, as they are stored."""
    with store.read() as db:
        clean = unmasked.clean_ids(db)
    found = {}
    for snapshot in snapshots.listed(backups.folder(store)):
        with contextlib.suppress(Unreadable), plain(snapshot.path) as db:
            records = [] if snapshot.reason == snapshots.DAMAGED else unmasked.besides(db, clean)
            if exposed := [record for record in records if memories.masked(record) != record]:
                found[snapshot.path] = exposed
    return found


def scrub(store: Store, actor: Actor) -> None:
    """Mask for good every secret that has been found, in the store and in each backup."""
    with store.copying:
        with store.read() as db:
            for snapshot in snapshots.listed(backups.folder(store)):
                if snapshot.reason == snapshots.DAMAGED:
                    backups.replace_by_salvage(store, db, snapshot, actor.now)
            exposed = unmasked.with_secrets(db)
        for path, records in in_backups(store).items():  # first, so that a crash leaves the offer standing
            with contextlib.closing(Store(path)) as copy:
                _rewrite(copy, actor, records)
        _rewrite(store, actor, exposed)
        backups.clear(store, actor.now)


def _rewrite(store: Store, actor: Actor, records: Sequence[Record]) -> None:
    nums = [record.num for record in records]
    with store.write() as db:
        for record in memories.by_nums(db, nums):  # which masks them
            labels = {name: getattr(record, name) for name in ("tags", *memories.LABELS)}
            erasure.cut(db, actor, memories.update(db, actor, "mask", record, **labels), record.text)
        unmasked.note_clean(db, nums)
    erasure.scrub(store)
