"""Conversations as events: a summary each, leading to the turns, and from a turn back to its event."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import counted
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.retrieval.events import event_of
from slm_mcp.store import memories, traits
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.text.budget import printable


class EventEntry(BaseModel):
    at: datetime
    session: str | None
    summary: str
    turns: list[str]  # their ids, in order

    def line(self) -> str:
        heading = f"{self.at:%Y-%m-%d %H:%M}, {counted(len(self.turns), 'turn')} from [{self.turns[0]}]"
        return printable(f"{heading}: {' '.join(self.summary.split())}")


def event_entry(call: Call, db: Connection, turn: Record) -> EventEntry:
    turns, summary = event_of(db, turn)
    ids = [each.id for each in turns]
    return EventEntry(at=call.moment(turns[0].at), session=turn.session, summary=summary, turns=ids)


class Events(Reply):
    events: list[EventEntry]

    def render(self) -> str:
        return "\n".join(event.line() for event in self.events) or "No conversations here."


@operation("events", example="slm events --limit 5")
def events(
    call: Call,
    *,
    limit: Annotated[int, Field(ge=1, le=200), Param("The most events to list.")] = 20,
    offset: Annotated[int, Field(ge=0, le=10**9), Param("How many of the latest to skip.")] = 0,
) -> Events:
    """List the latest events: stretches of a conversation on one topic, each with a summary."""
    scope = call.project.visible
    with call.engine.store.read() as db:
        firsts = memories.by_nums(db, traits.latest_events(db, scope, limit, offset))
        return Events(events=[event_entry(call, db, turn) for turn in firsts])
