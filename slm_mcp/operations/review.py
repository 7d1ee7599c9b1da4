"""What needs a person's judgement: notes that are held, in conflict or stale, and the trust in each source."""

from typing import Annotated

from pydantic import BaseModel, Field

from slm_hooks.errors import SlmError
from slm_mcp.ingest.doubts import danger_in, distrust
from slm_mcp.lifecycle import versions
from slm_mcp.operations.call import Call
from slm_mcp.operations.code_anchors import Anchored, code_stale
from slm_mcp.operations.entries import Entry, entries, entry_fields
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.operations.versions import Changed, Id, changed
from slm_mcp.sessions.anchors import Anchors
from slm_mcp.store import claims, memories, trust
from slm_mcp.text.budget import printable
from slm_mcp.text.claims import Claim, claim


class Held(Entry):
    reason: str


class Disagreement(BaseModel):
    entity: str
    attribute: str
    current: Entry
    outdated: Entry


class Source(BaseModel):
    source: str
    trust: float
    alpha: float
    beta: float


class Review(Reply):
    quarantined: list[Held]
    conflicts: list[Disagreement]
    stale: list[Anchored]
    quarantined_total: int
    conflicts_total: int
    stale_total: int
    sources: list[Source]

    def render(self) -> str:
        said = []
        if self.quarantined:
            said.append(f"In quarantine ({self.quarantined_total:,}); `approve` or `retract` each:")
            said += [
                f"{held.line(100)}\n  Held because {printable(held.reason)}." for held in self.quarantined
            ]
        if self.conflicts:
            said.append(f"In conflict ({self.conflicts_total:,}); `retract` the one that is wrong:")
            said += [
                f"{pair.current.line(60)}\n  against {pair.outdated.line(60)}" for pair in self.conflicts
            ]
        if self.stale:
            said.append(f"Possibly stale ({self.stale_total:,}); `code confirm`, `edit` or `retract` each:")
            said += [note.described() for note in self.stale]
        trusted = ", ".join(f"{source.source} {source.trust:.2f}" for source in self.sources)
        return "\n".join(
            (said or ["Nothing to review."]) + ([printable(f"Trust: {trusted}.")] if trusted else [])
        )


@operation("review", example="slm review")
def review(
    call: Call, *, limit: Annotated[int, Field(ge=1, le=10_000), Param("The most to give of each.")] = 50
) -> Review:
    """List the notes that are in quarantine, in conflict or possibly stale, and the trust in each source."""
    scope = call.project.visible
    stale = _stale(call)
    with call.engine.store.read() as db:
        held, held_total = memories.page(db, scope, limit, 0, None, status="quarantined")
        reasons = [danger_in(record) or distrust(db, record.source) or _otherwise(record) for record in held]
        losers = claims.overruled(db, claims.contested(db, scope))
        outdated = memories.by_nums(db, sorted(losers, reverse=True)[:limit])
        current = memories.by_nums(db, [losers[record.num].num for record in outdated])
        believed = trust.Trust(db)
        sources = [
            Source(source=name, trust=round(believed.of(name), 3), **believed.belief(name)._asdict())
            for name in trust.sources(db)
        ]
    return Review(
        quarantined=[
            Held(**fields, reason=reason)
            for fields, reason in zip(entry_fields(call, held), reasons, strict=True)
        ],
        conflicts=[
            Disagreement(entity=stated.entity, attribute=stated.attribute, current=winner, outdated=loser)
            for winner, loser in zip(entries(call, current), entries(call, outdated), strict=True)
            # A conflict that the LLM judged has no subject that rules could name.
            for stated in [claim(winner.text) or claim(loser.text) or Claim("", "", "")]
        ],
        stale=stale[:limit],
        quarantined_total=held_total,
        conflicts_total=len(losers),
        stale_total=len(stale),
        sources=sources,
    )


def _stale(call: Call) -> list[Anchored]:
    """Looks first, since `code stale` opens the code graph even where no linked file has changed."""
    checked = call.engine.part(Anchors).every(call.project)
    return code_stale(call).memories if any(state != "current" for _, state in checked) else []


def _otherwise(record: memories.Record) -> str:
    return (
        "the turns that it cites do not support it"
        if record.source == memories.LLM
        else "its source was in doubt"
    )


@operation("approve", example="slm approve k3vq7mx2ab")
def approve(call: Call, id: Id) -> Changed:
    """Release a note from quarantine. Assistants have no tool for this."""
    if call.sender.surface in ("mcp", "hook"):
        raise SlmError("only a person can approve a note; ask the user to run `slm review`")
    scope = call.project.visible
    with call.engine.store.write() as db:
        return changed(*versions.approve(db, call.actor, memories.require(db, scope, id)))
