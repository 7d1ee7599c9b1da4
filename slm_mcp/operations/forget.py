"""Erasing memories for good."""

import contextlib
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from slm_hooks.errors import SlmError
from slm_mcp.lifecycle import backups, erasure, habit_learning
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, counted, entries
from slm_mcp.operations.registry import Param, Reply, Tool, operation
from slm_mcp.store import audit, keywords, memories
from slm_mcp.store.memories import Record
from slm_mcp.store.schema import Unreadable
from slm_mcp.text.terms import query_terms

MAX_IDS = 10_000


class Receipt(BaseModel):
    at: datetime
    audit_entry: int
    audit_hash: str
    verified: bool  # the data folder's bytes were searched afterwards, and no unexplained copy was found
    also_in: list[str]  # other memories that hold the same words, and were not asked for
    files: list[str]


class Forgotten(Reply):
    erased: list[str]
    receipt: Receipt | None
    preview: list[Entry] = Field(default_factory=list)

    def render(self) -> str:
        if self.receipt is None:
            if not self.preview:
                return "No memory holds all of those words. Nothing was erased."
            listed = [entry.line(40) for entry in self.preview]
            return "\n".join([*listed, "Nothing has been erased yet."])
        receipt = self.receipt
        said = [
            f"Erased {counted(len(self.erased), 'memory', 'memories')} for good: {_some(self.erased)}. "
            f"Receipt: audit entry {receipt.audit_entry}, {receipt.audit_hash[:16]}.",
            f"The text is still found in {_some(receipt.files)}." if receipt.files else "",
            f"Other memories hold the same words: {_some(receipt.also_in)}." if receipt.also_in else "",
        ]
        return "\n".join(filter(None, said))

    @property
    def question(self) -> tuple[str, dict[str, object]] | None:
        ids = [entry.id for entry in self.preview]
        return (f"Erase {counted(len(ids), 'memory', 'memories')} for good?", {"ids": ids}) if ids else None


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (", …" if len(names) > 10 else "")


@operation(
    "forget",
    example="slm forget k3vq7mx2ab",
    tool=Tool(
        "destroys",
        description="Erase memories for good, when the user asks. To correct one, use remember with replaces.",
    ),
)
def forget(
    call: Call,
    ids: Annotated[list[str] | None, Field(max_length=MAX_IDS), Param("Exact ids.")] = None,
    *,
    query: Annotated[
        str | None, Param("Preview the memories that hold all these words, then ask.", in_tool=False)
    ] = None,
) -> Forgotten:
    """Erase memories for good, with their versions and everything derived from them.

    No byte of the text stays in the data folder. That is checked, and the reply carries a receipt.
    """
    if ids and query:
        raise SlmError("give ids or a query, not both")
    if query:
        return Forgotten(erased=[], receipt=None, preview=entries(call, _matching(call, query)))
    if not ids:
        raise SlmError("nothing to forget: give the ids that `recall` or `list` shows")
    scope = call.project.visible
    with call.engine.store.read() as db:
        # An id that is erased already is no error: the call may be a retry after a crash.
        named = [memories.require(db, scope, id) for id in ids if not memories.was_erased(db, scope, id)]
    erased, receipt = erase(call, named)
    return Forgotten(erased=list(dict.fromkeys(ids + erased)), receipt=receipt)


def erase(call: Call, named: Sequence[Record]) -> tuple[list[str], Receipt]:
    """Erase the records and all that they reach, clear their bytes, and check. Returns every erased id."""
    engine = call.engine
    with engine.store.write() as db:
        records = erasure.reach(db, memories.by_nums(db, [record.num for record in named]))
        erasure.erase(db, call.actor, records)
    return [record.id for record in records], clear(call, records)


def clear(call: Call, records: Sequence[Record]) -> Receipt:
    """Clear the bytes of deleted records from every file, and check that none are left."""
    engine = call.engine
    with engine.store.read() as db:
        entry, chain = audit.length(db), audit.head(db)
    engine.indexes.clear()
    try:
        erasure.scrub(engine.store)
        backups.clear(engine.store, engine.clock())
    except SlmError as error:
        raise SlmError(f"the memories are deleted, but their bytes are not yet cleared: {error}") from error
    with contextlib.suppress(Unreadable):  # it holds no text, so its damage need not stop an erasure
        habit_learning.unlearn_erased(engine.store, engine.learning)
    holders, files = erasure.check(engine.store, erasure.probes(record.text for record in records))
    return Receipt(
        at=call.now,
        audit_entry=entry,
        audit_hash=chain.hex(),
        verified=not files,
        also_in=[holder.id for holder in holders if holder.project in call.project.visible],
        files=[str(path) for path in files],
    )


def _matching(call: Call, query: str) -> list[Record]:
    """Erasure cannot be undone, so mere likeness is not enough to be offered."""
    wanted = query_terms(query)
    if not wanted:
        raise SlmError("the query holds no word to look for")
    with call.engine.store.read() as db:
        nums = keywords.holding_all(db, call.project.visible, wanted, MAX_IDS)
        return erasure.reach(db, memories.by_nums(db, nums))
