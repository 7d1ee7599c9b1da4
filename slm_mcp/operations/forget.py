"""Erasing memories for good."""

import contextlib
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from slm_hooks.errors import SlmError
from slm_mcp.lifecycle import backups, erasure, habit_learning, reach
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, counted, entries
from slm_mcp.operations.registry import Param, Reply, Tool, operation
from slm_mcp.sessions import catching_up
from slm_mcp.store import audit, keywords, memories, projects, synced
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.store.schema import Unreadable
from slm_mcp.sync import team
from slm_mcp.text.budget import printable
from slm_mcp.text.terms import query_terms

MAX_IDS = 10_000

_PUSHED = (
    "Pushed by sync earlier: {}. The next `slm sync` erases it on your other machines, but the remote's git "
    "history keeps the text; to be rid of that, sync to a new repository and delete the old one."
)
_UNNAMED = "These notes came only from what was named, and would go with it: {}. To go ahead, name them too."
_SHARED = "The repository keeps the text in {}, and in its git history if that was committed."


class Receipt(BaseModel):
    at: datetime
    audit_entry: int
    audit_hash: str
    verified: bool  # the memories and the data folder's bytes were searched afterwards, and no copy was found
    also_in: list[str]  # other memories, of any project, that hold the same words and were not asked for
    projects: dict[str, str] = Field(default_factory=dict)  # the project of each of those that is in another
    cut: list[str] = Field(
        default_factory=list
    )  # memories that quoted or echoed the words, and have lost them
    files: list[str]
    pushed: list[str] = Field(default_factory=list)  # ids whose text the history of the sync remote keeps
    shared: list[str] = Field(default_factory=list)  # files in the project's repository that keep the text


class Forgotten(Reply):
    erased: list[str]
    receipt: Receipt | None
    preview: list[Entry] = Field(default_factory=list)
    unnamed: list[str] = Field(default_factory=list)  # the notes in a preview that were not asked for
    to_cut: list[str] = Field(default_factory=list)  # memories that would lose the words, and stay
    to_confirm: list[str] = Field(default_factory=list)  # the ids with which to call again

    def render(self) -> str:
        if self.receipt is None:
            if not self.preview:
                return "No memory holds all of those words. Nothing was erased."
            listed = [entry.line(40) for entry in self.preview]
            more = [_UNNAMED.format(", ".join(self.unnamed))] if self.unnamed else []
            more += [f"The words would also be cut out of {_some(self.to_cut)}."] if self.to_cut else []
            return "\n".join([*listed, *more, "Nothing has been erased yet."])
        receipt = self.receipt
        holders = [
            f"{id} (in {receipt.projects[id]})" if id in receipt.projects else id for id in receipt.also_in
        ]
        said = [
            f"Erased {counted(len(self.erased), 'memory', 'memories')} for good: {_some(self.erased)}. "
            f"Receipt: audit entry {receipt.audit_entry}, {receipt.audit_hash[:16]}.",
            f"The text is still found in {_some(receipt.files)}." if receipt.files else "",
            f"Cut the words out of {_some(receipt.cut)}." if receipt.cut else "",
            f"Other memories still hold the same words: {_some(holders)}." if holders else "",
            "`slm forget --all-projects` takes the ids of other projects." if receipt.projects else "",
            _PUSHED.format(_some(receipt.pushed)) if receipt.pushed else "",
            _SHARED.format(_some(receipt.shared)) if receipt.shared else "",
        ]
        return printable("\n".join(filter(None, said)))

    @property
    def question(self) -> tuple[str, dict[str, object]] | None:
        count = counted(len(self.preview), "memory", "memories")
        return (f"Erase {count} for good?", {"ids": self.to_confirm}) if self.to_confirm else None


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
    all_projects: Annotated[
        bool, Param("Take ids of any project, and erase equal notes in all of them.", in_tool=False)
    ] = False,
    dry_run: Annotated[bool, Param("Only show what would be erased.", in_tool=False)] = False,
) -> Forgotten:
    """Erase memories for good, with their versions and whatever owes its existence to them.

    If that takes notes that were not named, it shows them and asks first; with --json, use --dry-run to see them.
    No byte of the text stays in the data folder. That is checked, and the reply carries a receipt.
    """
    if ids and query:
        raise SlmError("give ids or a query, not both")
    project, store = call.project, call.engine.store
    with store.read() as db:
        scope = projects.every(db) if all_projects else project.visible
    if query:
        preview = _matching(call, scope, query)
        return Forgotten(
            erased=[],
            receipt=None,
            preview=preview,
            to_confirm=[] if dry_run else [one.id for one in preview],
        )
    if not ids:
        raise SlmError("nothing to forget: give the ids that `recall` or `list` shows")
    with contextlib.suppress(SlmError):  # an echo that still awaits capture would be missed
        catching_up.step(call.engine)
    backed_up = _in_backups(call, scope, ids)
    with store.write() as db:
        # An id that is erased already is no error: the call may be a retry after a crash.
        present = [id for id in ids if id not in backed_up and not memories.was_erased(db, scope, id)]
        named = [memories.require(db, scope, id) for id in present] + list(backed_up.values())
        plan = reach.plan(db, named, scope if all_projects else ())
        unnamed = [note.id for note in plan.unnamed_notes]
        shared = team.files_of(db, project, plan.erased)
        waits = dry_run or (bool(unnamed) and call.sender.is_read)
        if not waits:
            erasure.keep_out(db, plan, filter(reach.is_original, plan.erased), call.engine.clock())
            erasure.erase(db, call.actor, plan)
    if waits:
        asked = [] if dry_run else ids + unnamed
        return Forgotten(
            erased=[],
            receipt=None,
            preview=entries(call, plan.erased),
            unnamed=unnamed,
            to_confirm=asked,
            to_cut=[record.id for record in plan.cuts],
        )
    receipt = clear(call, plan.erased, plan.copies)
    receipt.shared, receipt.cut = shared, [record.id for record in plan.cuts]
    return Forgotten(erased=list(dict.fromkeys(ids + [record.id for record in plan.erased])), receipt=receipt)


def clear(call: Call, records: Sequence[Record], copies: Sequence[Record] = ()) -> Receipt:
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
    holders = list({holder.id: holder for holder in [*holders, *copies]}.values())
    with engine.store.read() as db:  # only now, since the scrub has waited for any sync that was under way
        pushed = synced.held(db, [record.id for record in records])
        elsewhere = [holder for holder in holders if holder.project not in call.project.visible]
        names = {holder.id: projects.name(db, holder.project) or "" for holder in elsewhere}
    return Receipt(
        pushed=pushed,
        at=call.now,
        audit_entry=entry,
        audit_hash=chain.hex(),
        verified=not (files or holders),
        also_in=[holder.id for holder in holders],
        projects=names,
        files=[str(path) for path in files],
    )


def _in_backups(call: Call, scope: Sequence[int], ids: list[str]) -> dict[str, Record]:
    """The memories with these ids that only a backup has."""
    with call.engine.store.read() as db:
        absent = [id for id in ids if not memories.is_taken(db, id)]
    found = (
        backups.only_in_backups(call.engine.store, lambda db: memories.by_ids(db, absent)) if absent else []
    )
    return {record.id: record for record in found if record.project in scope}


def _matching(call: Call, scope: Sequence[int], query: str) -> list[Entry]:
    """Erasure cannot be undone, so mere likeness is not enough to be offered."""
    wanted = query_terms(query)
    if not wanted:
        raise SlmError("the query holds no word to look for")

    def find(db: Connection) -> list[Record]:
        return memories.by_nums(db, keywords.holding_all(db, scope, wanted, MAX_IDS))

    with call.engine.store.read() as db:
        stored = reach.dependents(db, find(db))
    backed_up = entries(call, backups.only_in_backups(call.engine.store, find))
    return entries(call, stored) + [
        one.model_copy(update={"marks": ["only in a backup"]}) for one in backed_up
    ]
