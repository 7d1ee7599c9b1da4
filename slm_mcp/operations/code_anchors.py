"""Linking memories to code by hand, and reviewing those whose code has changed."""

from typing import Annotated

from pydantic import BaseModel, Field

from slm_code_graph.view import View
from slm_hooks.errors import SlmError
from slm_mcp.operations.call import Call
from slm_mcp.operations.code_replies import only, project_file, viewing
from slm_mcp.operations.entries import Entry, counted, entry_fields
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.sessions.anchoring import Linker, relate
from slm_mcp.sessions.anchors import Anchors, anchor_at
from slm_mcp.store import anchors, memories
from slm_mcp.store.anchors import Anchor
from slm_mcp.store.memories import Record
from slm_mcp.text.budget import printable
from slm_mcp.text.tables import table

Id = Annotated[str, Param("A memory's id.")]


class Anchored(Entry):
    anchors: dict[str, str]  # each symbol or file, and whether it is current, changed or gone

    def described(self) -> str:
        links = "".join(f"\n  {state}: {printable(address)}" for address, state in self.anchors.items())
        return self.line(80) + (links or "\n  It is linked to no code.")


class Linked(Anchored, Reply):
    def render(self) -> str:
        return self.described()


class Stale(Reply):
    memories: list[Anchored]

    def render(self) -> str:
        if not self.memories:
            return "No memory's code has changed."
        advice = (
            "`slm code confirm ID` keeps one as it is, `slm edit` corrects it, `slm retract` withdraws it."
        )
        count = counted(len(self.memories), "memory", "memories")
        return "\n".join([*(one.described() for one in self.memories), f"{count} may be stale. {advice}"])


@operation("code stale", example="slm code stale")
def code_stale(call: Call) -> Stale:
    """List the memories whose code has changed or gone since they were saved."""
    with viewing(call) as view:
        call.engine.part(Linker).catch_up(call.project, view)
    links: dict[int, dict[str, str]] = {}
    for anchor, state in call.engine.part(Anchors).every(call.project):
        if state != "current":
            links.setdefault(anchor.memory, {})[anchor.address] = state
    with call.engine.store.read() as db:
        records = memories.by_nums(db, sorted(links, reverse=True))
    described = zip(records, entry_fields(call, records), strict=True)
    return Stale(memories=[Anchored(**fields, anchors=links[record.num]) for record, fields in described])


@operation("code confirm", example="slm code confirm k3vq7mx2ab")
def code_confirm(call: Call, id: Id) -> Linked:
    """Say that a memory still holds for its code as it is now, which clears the stale mark."""
    record = _record(call, id)
    call.engine.part(Anchors).confirm(call.project, record)
    return _linked(call, record)


@operation("code link", example="slm code link k3vq7mx2ab Cart.add")
def code_link(
    call: Call,
    id: Id,
    name: Annotated[str | None, Field(max_length=1000), Param("A symbol or a file.")] = None,
    *,
    remove: Annotated[bool, Param("Remove that link, or without a name all of them.")] = False,
) -> Linked:
    """Link a memory to a symbol or a file; without a name, show its links."""
    record, project = _record(call, id), call.project
    if name or remove:
        with viewing(call) as view:
            if name and not remove:
                changed = [_by_hand(call, view, record, name)]
            else:
                changed = [anchor._replace(origin="removed") for anchor in _named(call, record, name)]
            with call.engine.store.write() as db:
                for anchor in changed:
                    anchors.add(db, anchor)
                relate(db, view, project.num, [record.num])
    return _linked(call, record)


def _by_hand(call: Call, view: View, record: Record, name: str) -> Anchor:
    if path := project_file(call, view, name):
        qualified = ""
    else:
        symbol = only(call, view, name)[0]
        path, qualified = symbol.path, symbol.qualified
    if not (anchor := anchor_at(view, record.num, call.project.num, "hand", path, qualified)):
        raise SlmError(f"{path} cannot be read; check its permissions")
    return anchor


def _named(call: Call, record: Record, name: str | None) -> list[Anchor]:
    found = call.engine.part(Anchors).of(call.project, [record.num])
    chosen = [a for a in found if name in (None, a.address, a.qualified, a.qualified.rpartition(".")[2])]
    if name and not chosen:
        raise SlmError(
            f"{record.id} has no link to {name[:80]!r}; `slm code link {record.id}` lists its links"
        )
    return chosen


def _record(call: Call, id: str) -> Record:
    scope = call.project.visible
    with call.engine.store.read() as db:
        return memories.require(db, scope, id)


def _linked(call: Call, record: Record) -> Linked:
    keeper = call.engine.part(Anchors)
    checked = keeper.check(call.project, keeper.of(call.project, [record.num]), None)
    return Linked(
        **entry_fields(call, [record])[0], anchors={anchor.address: state for anchor, state in checked}
    )


class Place(BaseModel):
    address: str
    memories: int = 0
    stale: int = 0


class Places(Reply):
    places: list[Place]

    def render(self) -> str:
        rows = [(place.address, place.memories, place.stale) for place in self.places]
        return table(("code", "memories", "stale"), rows) if rows else "No memory is linked to code yet."


@operation("code notes", example="slm code notes")
def code_notes(call: Call) -> Places:
    """List the symbols and files that memories are linked to, those with the most first."""
    places: dict[str, Place] = {}
    for anchor, state in call.engine.part(Anchors).every(call.project):
        if state != "gone":
            place = places.setdefault(anchor.address, Place(address=anchor.address))
            place.memories += 1
            place.stale += state == "changed"
    return Places(places=sorted(places.values(), key=lambda place: (-place.memories, place.address)))
