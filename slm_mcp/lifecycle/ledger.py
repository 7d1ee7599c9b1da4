"""The ledger: what was forgotten and when memory was off, in a file that outlives the store and its backups.

It has the store's schema, but only projects, ids, times and fingerprints in it.
"""

import contextlib
from pathlib import Path

from slm_mcp.store import copying, jobs, schema, snapshots
from slm_mcp.store.database import Connection, Store, plain
from slm_mcp.store.schema import Unreadable


def path(store: Store) -> Path:
    return store.path.with_name("ledger.db")


def update(store: Store) -> bool:
    """Copy the store's part into the ledger, if that is owed."""
    with store.read() as db:
        if not jobs.waiting(db, jobs.UPDATE_LEDGER, 1):
            return False
    with store.write() as db:
        try:
            _write(store, db)
        except Unreadable:  # the store knows all that it did
            snapshots.remove(path(store))
            _write(store, db)
        jobs.finish(db, jobs.UPDATE_LEDGER, [0])
    return True


def _write(store: Store, source: Connection) -> None:
    if not path(store).exists():
        schema.create(path(store), store.migrations)
    with plain(path(store)) as db:
        schema.migrate(db, path(store), store.migrations, None)
        with db:
            copying.drop_projects(db)
            copying.carry_identities(source, db)


def carry_into(store: Store, copy: Path) -> None:
    """Give a file that is about to become the store all that the ledger holds."""
    if path(store).exists():
        with contextlib.suppress(Unreadable), plain(path(store)) as source, plain(copy) as db, db:
            copying.carry_identities(source, db)
