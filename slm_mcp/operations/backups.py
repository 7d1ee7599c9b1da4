"""Backups, restoring one, and repair."""

import contextlib
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel

from slm_hooks.errors import SlmError
from slm_mcp.engine import Engine
from slm_mcp.lifecycle import backups, recovery
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import counted
from slm_mcp.operations.models import embed_everything
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.store import copying, snapshots
from slm_mcp.store.database import plain
from slm_mcp.store.schema import Unreadable
from slm_mcp.store.snapshots import Snapshot
from slm_mcp.text.tables import table


class Backup(BaseModel):
    name: str
    path: str
    at: datetime
    reason: str
    memories: int | None  # None if the file cannot be read
    bytes: int

    @property
    def contents(self) -> str:
        held = "unreadable" if self.memories is None else counted(self.memories, "memory", "memories")
        return f"{held}, {self.bytes / 1e6:.1f} MB"


def _described(call: Call, snapshot: Snapshot) -> Backup:
    count = None
    if snapshot.reason != snapshots.DAMAGED:
        with contextlib.suppress(Unreadable), plain(snapshot.path) as db:
            count = copying.count(db)
    return Backup(
        name=snapshot.path.stem,
        path=str(snapshot.path),
        at=call.moment(snapshot.at),
        reason=snapshot.reason,
        memories=count,
        bytes=snapshot.path.stat().st_size,
    )


class BackedUp(Backup, Reply):
    def render(self) -> str:
        return f"Backed up and verified: {self.path} ({self.contents})."


@operation("backup", example="slm backup", bulk=True)
def backup(call: Call) -> BackedUp:
    """Back up the memories of every project now, and verify the copy."""
    engine = call.engine
    with engine.store.copying:
        path = backups.take(engine.store, snapshots.MANUAL, engine.clock(), engine.settings.backups.keep)
        taken = next(snapshot for snapshot in snapshots.listed(path.parent) if snapshot.path == path)
        return BackedUp(**dict(_described(call, taken)))


class Backups(Reply):
    backups: list[Backup]

    def render(self) -> str:
        rows = [(f"{one.at:%Y-%m-%d %H:%M}", one.name, one.contents) for one in self.backups]
        return (
            table(("taken", "name", "contents"), rows)
            if rows
            else "There is no backup yet; `slm backup` makes one."
        )


@operation("backup list", example="slm backup list", bulk=True)
def list_(call: Call) -> Backups:
    """List the backups, newest first."""
    store = call.engine.store
    with store.copying:
        return Backups(backups=[_described(call, one) for one in snapshots.listed(backups.folder(store))])


class Restored(Reply):
    restored: str
    memories: int
    replaced: str | None  # where the store that was there has been kept
    passed_over: list[str]

    def render(self) -> str:
        said = [f"Passed over {name}, which cannot be read." for name in self.passed_over]
        said.append(f"Restored {counted(self.memories, 'memory', 'memories')} from {self.restored}.")
        if self.replaced:
            said.append(f"The store that it replaced is kept as {self.replaced}.")
        return "\n".join(said)


@operation("backup restore", example="slm backup restore", bulk=True)
def restore(
    call: Call,
    name: Annotated[
        str | None, Param("A name from `backup list`, or a path. The latest if left out.")
    ] = None,
) -> Restored:
    """Put a backup in the store's place, for every project. This works when the store is damaged or missing.

    The present store is kept among the backups. What has been erased stays erased.
    """
    engine = call.engine
    passed_over: list[str] = []
    for path in [_named(call, name)] if name else [one.path for one in backups.usable(engine.store)]:
        try:
            replaced = recovery.restore(engine.store, path, engine.clock())
        except Unreadable:
            passed_over.append(path.name)
            continue
        engine.reset()
        with engine.store.read() as db:
            count = copying.count(db)
        kept = str(replaced) if replaced else None
        return Restored(restored=str(path), memories=count, replaced=kept, passed_over=passed_over)
    if passed_over:
        raise SlmError(
            f"{passed_over[0]} is damaged, from a newer slm or no backup, so nothing was changed; "
            "`slm backup list` shows the others"
        )
    raise SlmError(f"there is no backup in {backups.folder(engine.store)}; give the path of one")


def _named(call: Call, name: str) -> Path:
    known = [one.path for one in snapshots.listed(backups.folder(call.engine.store))]
    path = next((path for path in known if name in (path.name, path.stem)), call.path(name))
    if not path.is_file():
        raise SlmError(f"there is no backup {name!r}; `slm backup list` shows the names")
    return path


class Repaired(Reply):
    memories: int
    embedded: int
    replaced: str | None
    problems: list[str]  # in the memories themselves or their audit log, which repair never changes
    damaged: list[str]  # the tables that could be read only in part
    from_backups: int  # unreadable memories that a backup had
    lost: list[str]  # ids of those that none had
    may_lack_more: bool  # the damage took the record of what there was, too
    degraded: list[str]

    def render(self) -> str:
        said = [
            f"Rebuilt the indexes of {counted(self.memories, 'memory', 'memories')}, "
            f"and {counted(self.embedded, 'vector')}. The store as it was is kept as {self.replaced}."
        ]
        if self.damaged:
            said.append(f"Saved all that could be read of the damaged tables: {', '.join(self.damaged)}.")
        if self.from_backups:
            said.append(
                f"Took {counted(self.from_backups, 'unreadable memory', 'unreadable memories')} from backups."
            )
        if self.lost:
            lost = counted(len(self.lost), "memory", "memories")
            said.append(f"Lost {lost} that no backup has. `slm sync` brings back any that were synced.")
        if self.may_lack_more:
            said.append(
                "The audit log is damaged too, so memories since the latest backup may be lost unnamed."
            )
        return "\n".join(said + self.problems[:20] + [f"Note: {cause}." for cause in self.degraded])

    @property
    def failure(self) -> str | None:
        if not self.problems:
            return None
        return f"{self.problems[0]}, which cannot be rebuilt; `slm backup restore` brings back a backup"


@operation("repair", example="slm repair", bulk=True)
def repair(
    call: Call,
    *,
    vectors: Annotated[bool, Param("Make every vector again, not only the missing ones.")] = False,
) -> Repaired:
    """Save all that can be read of a damaged store, and rebuild its indexes and missing vectors."""
    engine = call.engine
    rebuilt = recovery.repair(
        engine.store,
        engine.clock(),
        lambda done, total: call.progress("rebuilding", done, total),
        vectors=vectors,
    )
    engine.reset()
    return Repaired(
        memories=rebuilt.memories,
        embedded=rebuilt.vectors_queued,
        replaced=str(rebuilt.replaced),
        problems=rebuilt.problems,
        **rebuilt.salvaged._asdict(),
        may_lack_more=rebuilt.salvaged.may_lack_more,
        degraded=embed_everything(call),
    )


def _schedule(engine: Engine) -> backups.Schedule:
    return backups.Schedule(engine.store)


def back_up_when_due(engine: Engine) -> bool:
    wanted = engine.settings.backups
    return bool(wanted.hours) and engine.part(_schedule).run(engine.clock(), wanted.hours * 3600, wanted.keep)
