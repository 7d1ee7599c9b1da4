"""Conversations, and the memories that each was given."""

import itertools
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from slm_hooks.errors import SlmError
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, counted, entries
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.store import conversations, memories, timeline
from slm_mcp.store.database import Connection
from slm_mcp.store.injections import Occasion
from slm_mcp.text.budget import clip
from slm_mcp.text.tables import table

_OPENING_TOKENS = 40


class Talk(BaseModel):
    id: str
    client: str | None  # none if it was imported from a file
    at: datetime  # of its last activity
    opening: str | None
    turns: int
    injected: int


class Talks(Reply):
    conversations: list[Talk]
    total: int

    def render(self) -> str:
        rows = [
            (
                talk.id,
                f"{talk.at:%Y-%m-%d %H:%M}",
                talk.client,
                talk.turns,
                talk.injected,
                clip(talk.opening or "", 15),
            )
            for talk in self.conversations
        ]
        head = ("id", "last active", "client", "turns", "injected", "text")
        more = f"\n(the latest {len(rows):,} of {self.total:,})" if len(rows) < self.total else ""
        return table(head, rows) + more if rows else "No conversations here yet."


def _talk(call: Call, db: Connection, id: str, at: float) -> Talk:
    project = call.project.num
    known, first = conversations.find(db, id), timeline.turns(db, project, id, 1)
    return Talk(
        id=id,
        client=known.client if known else None,
        at=call.moment(at),
        opening=" ".join(clip(first[0].text, _OPENING_TOKENS).split()) if first else None,
        turns=timeline.count_turns(db, project, id),
        injected=len(timeline.given(db, project, id)),
    )


@operation("conversations", example="slm conversations --limit 10")
def list_(
    call: Call, *, limit: Annotated[int, Field(ge=1, le=100_000), Param("The most to give.")] = 20
) -> Talks:
    """List this project's conversations, newest first."""
    project = call.project.num
    with call.engine.store.read() as db:
        dated = timeline.dated(db, project)
        return Talks(conversations=[_talk(call, db, id, at) for id, at in dated[:limit]], total=len(dated))


class Handover(BaseModel):
    at: datetime
    occasion: Occasion
    subagent: bool
    memories: list[Entry]

    def line(self) -> str:
        head = f"Injected {counted(len(self.memories), 'memory', 'memories')} ({self.occasion}):"
        return "\n".join([head, *(entry.line(40) for entry in self.memories)]).replace("\n", "\n  ")


class Transcript(Reply):
    conversation: Talk
    turns: list[Entry]
    injections: list[Handover]
    notes: list[Entry]  # what was kept from it

    def render(self) -> str:
        steps = [(turn.at, turn.line(100)) for turn in self.turns]
        steps += [(given.at, given.line()) for given in self.injections]
        said = [line for _, line in sorted(steps, key=lambda step: step[0])]
        if left := self.conversation.turns - len(self.turns):
            said.append(f"({left:,} more follow; raise the limit)")
        kept = [note.line(100) for note in self.notes]
        return "\n".join(said + (["Kept from it:", *kept] if kept else []))


@operation("conversations show", example="slm conversations show 5f0c2a9e-7b1d-4c36-9a55-0d8e41b7c2f3")
def show(
    call: Call,
    id: Annotated[str, Param("An id from `conversations`.")],
    *,
    limit: Annotated[int, Field(ge=1, le=100_000), Param("The most turns to give.")] = 200,
) -> Transcript:
    """Show a conversation's turns, the memories injected into it, and the notes kept from it."""
    project = call.project.num
    with call.engine.store.read() as db:
        if (at := dict(timeline.dated(db, project)).get(id)) is None:
            raise SlmError(f"this project has no conversation {id[:60]!r}; `conversations` lists them")
        talk = _talk(call, db, id, at)
        turns, notes = timeline.turns(db, project, id, limit), timeline.notes(db, project, id)
        batches = [
            (when, memories.by_nums(db, [given.memory for given in batch]))
            for when, batch in itertools.groupby(timeline.given(db, project, id), key=lambda given: given[:3])
        ]
    end = turns[-1].at if len(turns) < talk.turns else at
    return Transcript(
        conversation=talk,
        turns=entries(call, turns),
        injections=[
            Handover(
                at=call.moment(when), occasion=occasion, subagent=bool(agent), memories=entries(call, records)
            )
            for (when, occasion, agent), records in batches
            if when <= end
        ],
        notes=entries(call, notes),
    )
