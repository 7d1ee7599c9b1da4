"""Correcting, withdrawing and pinning memories, and reading their history."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from slm_hooks.errors import SlmError
from slm_mcp.ingest.saving import Draft
from slm_mcp.lifecycle import versions
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, entry_fields
from slm_mcp.operations.registry import Param, Reply, Tool, operation
from slm_mcp.operations.remember import Remembered, store_note
from slm_mcp.store import memories
from slm_mcp.store.memories import NoteKind, Record, Status

Id = Annotated[str, Param("An exact id.")]


class Changed(Reply):
    id: str
    status: Status
    pinned: bool
    replaced: list[str]

    def render(self) -> str:
        said = (
            f"[{self.id}] is {self.status}{' and pinned' if self.pinned and self.status == 'active' else ''}."
        )
        if self.status == "retracted":
            return f"{said} `restore` brings it back; `forget` erases it."
        return f"{said} It replaces {', '.join(self.replaced)}." if self.replaced else said


def changed(record: Record, replaced: Sequence[Record] = ()) -> Changed:
    return Changed(
        id=record.id, status=record.status, pinned=record.pinned, replaced=[old.id for old in replaced]
    )


@operation("edit", example='slm edit k3vq7mx2ab "Staging runs Postgres 17 on port 5433"')
def edit(
    call: Call,
    id: Id,
    text: Annotated[str, Param("The new text.", stdin="text")],
    *,
    kind: Annotated[NoteKind | None, Param("A new kind.")] = None,
    tags: Annotated[list[str] | None, Param("New tags.", flag="tag")] = None,
    importance: Annotated[float | None, Field(ge=0, le=1), Param("A new importance, from 0 to 1.")] = None,
) -> Remembered:
    """Replace a memory with a new version, which has a new id. The old one stays in its history."""
    with call.engine.store.read() as db:
        old = memories.require(db, call.project.visible, id)
    draft = Draft(
        text=text,
        project=old.project,
        kind=kind or ("note" if old.kind == "episode" else old.kind),
        tags=old.tags if tags is None else tuple(tags),
        importance=old.importance if importance is None else importance,
        ref=old.ref,
        branch=old.branch,
        replaces=old.id,
    )
    return store_note(call, draft)


@operation("retract", example="slm retract k3vq7mx2ab")
def retract(call: Call, id: Id) -> Changed:
    """Withdraw a memory that is wrong, or reject one in quarantine. It leaves recall, and can be restored."""
    scope = call.project.visible
    with call.engine.store.write() as db:
        return changed(versions.retract(db, call.actor, memories.require(db, scope, id)))


@operation("restore", example="slm restore k3vq7mx2ab")
def restore(call: Call, id: Id) -> Changed:
    """Make a retracted or replaced memory current again, in place of any later version."""
    scope = call.project.visible
    with call.engine.store.write() as db:
        return changed(*versions.restore(db, call.actor, memories.require(db, scope, id)))


@operation("pin", example="slm pin k3vq7mx2ab")
def pin(call: Call, id: Id) -> Changed:
    """Show a memory at the start of every conversation, and keep it from fading."""
    return _pinned(call, id, True)


@operation("unpin", example="slm unpin k3vq7mx2ab")
def unpin(call: Call, id: Id) -> Changed:
    """Let a pinned memory be ranked and aged like any other."""
    return _pinned(call, id, False)


def _pinned(call: Call, id: str, pinned: bool) -> Changed:
    scope = call.project.visible
    with call.engine.store.write() as db:
        return changed(versions.pin(db, call.actor, memories.require(db, scope, id), pinned))


@operation(
    "revise",
    example="slm revise k3vq7mx2ab retract",
    tool=Tool(
        "adds", description="Edit, retract, restore, pin or unpin a memory. Earlier versions are kept."
    ),
)
def revise(
    call: Call,
    id: Id,
    action: Annotated[Literal["edit", "retract", "restore", "pin", "unpin"], Param("")] = "edit",
    *,
    text: Annotated[str | None, Param("The whole new text, for edit.")] = None,
) -> Changed:
    """Edit, retract, restore, pin or unpin a memory: those five commands as one tool for assistants."""
    if (action == "edit") != (text is not None):
        raise SlmError("give `text` with the action edit, and with no other")
    if text is None:
        return {"retract": retract, "restore": restore, "pin": pin, "unpin": unpin}[action](call, id)
    saved = edit(call, id, text)
    return Changed(id=saved.id, status=saved.status, pinned=saved.pinned, replaced=saved.replaced)


class Version(Entry):
    ended: datetime | None  # when it stopped being current


class History(Reply):
    versions: list[Version]

    def render(self) -> str:
        return "\n".join(f"{number}. {version.line(200)}" for number, version in enumerate(self.versions, 1))


@operation("history", example="slm history k3vq7mx2ab")
def history(call: Call, id: Annotated[str, Param("The id of any version.")]) -> History:
    """Show every version of a memory, oldest first."""
    scope = call.project.visible
    with call.engine.store.read() as db:
        records = versions.history(db, memories.require(db, scope, id))
    # A value that had ended before it was recorded was fitted into the past.
    records.sort(
        key=lambda one: one.at if one.ended is not None and one.ended < one.recorded else one.recorded
    )
    return History(
        versions=[
            Version(**fields, ended=call.moment(record.ended) if record.ended else None)
            for record, fields in zip(records, entry_fields(call, records), strict=True)
        ]
    )
