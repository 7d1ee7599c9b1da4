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
from slm_mcp.store import audit, keywords, memories, synced
from slm_mcp.store.memories import Record
from slm_mcp.store.schema import Unreadable
from slm_mcp.sync import team
from slm_mcp.text.terms import query_terms

MAX_IDS = 10_000

_PUSHED = (
    "Pushed by sync earlier: {}. The next `slm sync` erases it on your other machines, but the remote's git "
    "history keeps the text; to be rid of that, sync to a new repository and delete the old one."
)
_SHARED = "The repository keeps the text in {}, and in its git history if that was committed."


class Receipt(BaseModel):
    at: datetime
    audit_entry: int
    audit_hash: str
    verified: bool  # the data folder's bytes were searched afterwards, and no unexplained copy was found
    also_in: list[str]  # other memories that hold the same words, and were not asked for
    files: list[str]
    pushed: list[str] = Field(default_factory=list)  # ids whose text the history of the sync remote keeps
    shared: list[str] = Field(default_factory=list)  # files in the project's repository that keep the text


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
            _PUSHED.format(_some(receipt.pushed)) if receipt.pushed else "",
            _SHARED.format(_some(receipt.shared)) if receipt.shared else "",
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
    engine, project = call.engine, call.project
    with engine.store.write() as db:
        records = erasure.reach(db, memories.by_nums(db, [record.num for record in named]))
        shared = team.files_of(db, project, records)
        erasure.erase(db, call.actor, records)
    return [record.id for record in records], clear(call, records).model_copy(update={"shared": shared})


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
    with engine.store.read() as db:  # only now, since the scrub has waited for any sync that was under way
        pushed = synced.held(db, [record.id for record in records])
    return Receipt(
        pushed=pushed,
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
