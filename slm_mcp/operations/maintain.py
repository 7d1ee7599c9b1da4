"""Upkeep, on request and in the daemon's idle time, and deleting what has faded."""

import threading
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

from pydantic import Field

from slm_mcp.engine import Engine
from slm_mcp.lifecycle import erasure, maintenance, reach
from slm_mcp.maths.retention import TIERS, TierName
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, counted, entries
from slm_mcp.operations.forget import Receipt, clear
from slm_mcp.operations.models import embed_everything
from slm_mcp.operations.registry import Param, Reply, Time, operation
from slm_mcp.store import memories, usage
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record

_IDLE_SECONDS = 30.0
_PREVIEWED = 20


class Upkeep:
    """The daily pass that the daemon makes by itself. It stands still whenever a call comes in."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.lock = threading.Lock()
        self._day: int | None = None
        self._steps: Iterator[tuple[str, int, int]] | None = None

    def step(self) -> bool:
        engine, now = self._engine, self._engine.clock()
        if now - engine.last_call < _IDLE_SECONDS or not self.lock.acquire(blocking=False):
            return False
        try:
            if self._day is None:
                self._day = usage.day_of(maintenance.last_pass(engine.store))
            if self._day == usage.day_of(now):
                return False
            self._steps = self._steps or maintenance.Pass(engine.store, engine.learning, now, now).steps()
            if next(self._steps, None) is None:
                self.reset()
            return True
        finally:
            self.lock.release()

    def reset(self) -> None:
        self._day = self._steps = None


def maintain_when_idle(engine: Engine) -> bool:
    return engine.part(Upkeep).step()


class Maintained(Reply):
    at: datetime
    tiers: dict[TierName, int]
    compressed: int
    revived: int
    consolidated: int
    vector_bytes: int
    full_vector_bytes: int  # what they would take at 32 bits
    freed_bytes: int
    degraded: list[str]

    def render(self) -> str:
        said = [
            f"Tiers, over all projects: {', '.join(f'{count:,} {name}' for name, count in self.tiers.items())}.",
            f"Compressed {self.compressed:,}, revived {self.revived:,}, "
            f"gathered {counted(self.consolidated, 'episode')} into gists.",
            f"Vectors take {self.vector_bytes / 1e6:.2f} MB, and would take {self.full_vector_bytes / 1e6:.2f} "
            f"at 32 bits. The store shrank by {self.freed_bytes / 1e6:.2f} MB.",
        ]
        return "\n".join(said + [f"Note: {cause}." for cause in self.degraded])


@operation("maintain", example="slm maintain", bulk=True)
def maintain(
    call: Call,
    *,
    now: Annotated[
        Time | None, Param("Age the store as of this time. Days still to come all count as days of work.")
    ] = None,
) -> Maintained:
    """Age, compress and consolidate the whole store now. The daemon does so daily, when idle.

    No text is deleted, and the next pass undoes whatever a wrong `--now` did.
    """
    engine, upkeep = call.engine, call.engine.part(Upkeep)
    with upkeep.lock:
        upkeep.reset()
        engine.journal.flush()
        embedder = engine.embedder()
        degraded = embed_everything(call) if embedder else []
        before = engine.store.size()
        done = _pass(call, now or call.now)
        revived, compressed, gathered = done.revived, done.compressed, done.gathered
        if revived and embedder:  # they come back at full precision, which may be more than is due
            degraded = embed_everything(call)
            done = _pass(call, now or call.now)
    while engine.habits.step():
        engine.give_way()
    return Maintained(
        at=now or call.now,
        tiers={tier.name: done.memories[tier.bits] for tier in TIERS},
        compressed=compressed,
        revived=revived,
        consolidated=gathered,
        vector_bytes=done.vector_bytes,
        full_vector_bytes=done.passages * 4 * (embedder.dimensions if embedder else 0),
        freed_bytes=max(before - engine.store.size(), 0),
        degraded=degraded if embedder else [f"the model is {engine.embedder_loading().state}"],
    )


def _pass(call: Call, until: datetime) -> maintenance.Pass:
    engine = call.engine
    running = maintenance.Pass(engine.store, engine.learning, engine.clock(), until.timestamp())
    for progress in running.steps():
        call.progress(*progress)
        engine.give_way()
    return running


class Pruned(Reply):
    erased: list[str]
    receipt: Receipt | None
    prunable: list[str] = Field(default_factory=list)
    preview: list[Entry] = Field(default_factory=list)  # the oldest few

    def render(self) -> str:
        if self.erased:
            return f"Erased {counted(len(self.erased), 'memory', 'memories')} for good."
        if not self.prunable:
            return "Nothing in this project has faded enough to prune."
        more = len(self.prunable) - len(self.preview)
        listed = [entry.line(30) for entry in self.preview]
        listed += [f"… and {more:,} more, which --json names."] if more else []
        return "\n".join([*listed, "Nothing has been erased yet."])

    @property
    def question(self) -> tuple[str, dict[str, object]] | None:
        asked = f"Erase {counted(len(self.prunable), 'forgotten memory', 'forgotten memories')} for good?"
        return (asked, {"ids": self.prunable}) if self.prunable else None


@operation("prune", example="slm prune", bulk=True)
def prune(
    call: Call,
    *,
    ids: Annotated[list[str] | None, Param("The ids that a preview gave.", hidden=True)] = None,
) -> Pruned:
    """Preview this project's forgotten tier, then erase it on a yes.

    A memory stays while any version of it, or anything derived from it, has not faded as far.
    """
    engine, project = call.engine, call.project.num
    engine.journal.flush()
    if ids is None:
        with engine.store.read() as db:
            faded = _prunable(db, project)
        preview = entries(call, faded[:_PREVIEWED])
        return Pruned(erased=[], receipt=None, prunable=[record.id for record in faded], preview=preview)
    agreed = set(ids)
    with engine.store.write() as db:  # some may have been used since the preview
        erased = [record for record in _prunable(db, project) if record.id in agreed]
        if erased:
            erasure.delete(db, call.actor, erased)
    return Pruned(erased=[record.id for record in erased], receipt=clear(call, erased) if erased else None)


def _prunable(db: Connection, project: int) -> list[Record]:
    faded = {record.num: record for record in memories.by_nums(db, usage.forgotten(db, [project]))}
    return [
        record
        for record in faded.values()
        if not record.pinned and all(other.num in faded for other in reach.dependents(db, [record]))
    ]
