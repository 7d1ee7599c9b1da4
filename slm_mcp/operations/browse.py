"""Reading memories by id and by date."""

from typing import Annotated

from pydantic import Field

from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, entries, entry_fields, lines
from slm_mcp.operations.events import EventEntry, event_entry
from slm_mcp.operations.feedback import note_expanded
from slm_mcp.operations.registry import Param, Reply, Tool, operation
from slm_mcp.retrieval.events import surrounding
from slm_mcp.store import keywords, memories
from slm_mcp.store.memories import Kind, Status
from slm_mcp.text.budget import clip, printable
from slm_mcp.text.tables import table
from slm_mcp.text.terms import query_terms

_AROUND_TOKENS = 4000


class Shown(Entry, Reply):
    event: EventEntry | None = None  # with `around`, as are the turns
    turns: list[Entry] = Field(default_factory=list)

    def render(self) -> str:
        details = {
            "at": self.at.isoformat(),
            "recorded": self.recorded.isoformat() if self.recorded != self.at else None,
            "tags": ", ".join(self.tags),
            **{name: getattr(self, name) for name in ("key", "ref", "session", "branch", "replaces")},
        }
        listed = "; ".join(f"{name} {' '.join(value.split())}" for name, value in details.items() if value)
        if self.event:
            return "\n".join([f"Event of {self.event.line()}", *lines(self.turns, _AROUND_TOKENS)])
        return f"{self.line()}\n({printable(listed)})"


@operation("show", example="slm show k3vq7mx2ab", tool=Tool("reads"))
def show(
    call: Call,
    id: Annotated[str, Param("An exact id.")],
    *,
    around: Annotated[int, Field(ge=0, le=50), Param("Also this many turns on each side of an episode.")] = 0,
) -> Shown:
    """Show one memory in full."""
    with call.engine.store.read() as db:
        record = memories.require(db, call.project.visible, id)
        expands = around and record.kind == "episode" and record.session
        event = event_entry(call, db, record) if expands else None
        turns = surrounding(db, record, around) if expands else []
    note_expanded(call, record)
    return Shown(**entry_fields(call, [record])[0], event=event, turns=entries(call, turns))


class Listed(Reply):
    memories: list[Entry]
    total: int
    offset: int

    def render(self) -> str:
        rows = [
            (
                entry.id,
                f"{entry.at:%Y-%m-%d}",
                entry.kind,
                f"({entry.labels}) {clip(entry.text, 60)}".removeprefix("(user) "),
            )
            for entry in self.memories
        ]
        listed = [table(("id", "date", "kind", "text"), rows)] if rows else []
        end = self.offset + len(rows)
        if end < self.total:
            listed.append(f"({self.offset + 1}-{end} of {self.total:,}; offset {end} gives the next)")
        return "\n".join(listed) or "No memories here."


@operation("list", example="slm list --kind decision")
def list_(
    call: Call,
    *,
    limit: Annotated[int, Field(ge=1, le=100_000), Param("The most to give.")] = 50,
    offset: Annotated[int, Field(ge=0, le=1_000_000_000), Param("How many to skip.")] = 0,
    kind: Annotated[Kind | None, Param("Only this kind.")] = None,
    tag: Annotated[str | None, Param("Only those with this tag.")] = None,
    session: Annotated[str | None, Param("Only those from this conversation.")] = None,
    status: Annotated[Status, Param("Only those with this status.")] = "active",
    pinned: Annotated[bool, Param("Only pinned ones.")] = False,
    notes: Annotated[bool, Param("Leave out the turns and summaries of conversations.")] = False,
    query: Annotated[
        str | None, Field(max_length=1000), Param("Only those that hold all these words.")
    ] = None,
) -> Listed:
    """List this project's and global memories, newest first."""
    scope = call.project.visible
    with call.engine.store.read() as db:
        among = keywords.holding_all(db, scope, query_terms(query) or ["_"], -1) if query else None
        records, total = memories.page(
            db,
            scope,
            limit,
            offset,
            tag,
            among,
            notes=notes and kind is None,
            hidden=call.project.hidden,
            kind=kind,
            session=session,
            status=status,
            pinned=pinned or None,
        )
    return Listed(memories=entries(call, records), total=total, offset=offset)
