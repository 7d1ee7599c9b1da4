"""Building a sound store from a file that may be damaged."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from slm_mcp.ingest.saving import index_claim, index_terms
from slm_mcp.lifecycle import ledger
from slm_mcp.store import audit, carving, copying, memories, projects, salvage, schema, snapshots
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection, Store, plain, unchecked
from slm_mcp.store.schema import Unreadable


class Salvaged(NamedTuple):
    damaged: list[str]  # the tables that could be read only in part
    from_backups: int
    lost: list[str]

    @property
    def may_lack_more(self) -> bool:
        """Whether memories may be lost beyond those named, since the log that would name them is damaged too."""
        return {"memories", "audit"} <= set(self.damaged)


def salvage_into(store: Store, source: Path, draft: Path, now: float) -> Salvaged:
    """Write at `draft` all that can be read of `source`, less the indexes, and fill its gaps from the backups."""
    with unchecked(source) as old:
        applied = salvage.applied_migrations(old)
        known = {name: sql for name, sql in store.migrations.items() if name in applied}
        schema.create(draft, known or store.migrations)
        with plain(draft) as db:
            with db:
                damaged = salvage.copy_rows(old, db) - salvage.RECOMPUTED
                if "memories" in damaged:
                    salvage.add_memories(db, carving.memory_rows(source))
            schema.migrate(db, draft, store.migrations, None)
    if damaged:
        ledger.carry_into(store, draft)
    with plain(draft) as db, db:
        from_backups = (
            _fill_from_backups(store, db, has_log="audit" not in damaged) if "memories" in damaged else 0
        )
        salvage.mend_references(db, damaged)
        lost = audit.reconcile(db, Actor("repair", now), relink="audit" in damaged) if damaged else []
    return Salvaged(sorted(damaged), from_backups, lost)


def _fill_from_backups(store: Store, db: Connection, *, has_log: bool) -> int:
    """Without a whole log to say what is missing, all that the latest backup has is taken to belong."""
    before = copying.count(db)
    for snapshot in snapshots.listed(store.backups) if store.backups else ():
        with contextlib.suppress(Unreadable), plain(snapshot.path) as backup:
            missing = set(audit.vanished(db))
            if not has_log and snapshot.reason not in (snapshots.DAMAGED, snapshots.RESTORE):
                missing, has_log = missing | copying.ids(backup) - copying.ids(db), True
            salvage.add_memories(db, salvage.memory_rows(backup, missing))
    return copying.count(db) - before


def derive_indexes(db: Connection, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
    total = copying.count(db)
    for done, record in enumerate(memories.of_projects(db, projects.every(db))):
        memories.derive(db, record, index_terms(record.text, record.tags, record.key))
        index_claim(db, record)
        progress(done, total)
