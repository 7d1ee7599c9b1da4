"""Saying what a recalled memory was worth."""

from typing import Annotated, Literal

from slm_mcp.lifecycle import adaptation
from slm_mcp.operations.call import Call
from slm_mcp.operations.registry import Param, Reply, Tool, operation
from slm_mcp.operations.versions import Id
from slm_mcp.store import memories, trust, usage
from slm_mcp.store.memories import Record

Verdict = Literal["useful", "irrelevant", "wrong"]


class Noted(Reply):
    id: str
    verdict: Verdict
    source: str
    trust: float  # in that source, now

    def render(self) -> str:
        advice = " Edit or retract it, so that it is not recalled again." if self.verdict == "wrong" else ""
        return f"Noted: [{self.id}] was {self.verdict}.{advice}"


@operation(
    "feedback",
    example="slm feedback k3vq7mx2ab useful",
    tool=Tool("adds", description="Say whether a recalled memory helped. Ranking learns from it."),
)
def feedback(call: Call, id: Id, verdict: Annotated[Verdict, Param("")] = "useful") -> Noted:
    """Say that a memory was useful, irrelevant to the last search, or wrong.

    Useful strengthens it. Useful and wrong move the trust in its source. Ranking learns from all three.
    """
    scope, actor = call.project.visible, call.actor
    with call.engine.store.write() as db:
        record = memories.require(db, scope, id)
        if verdict == "useful":
            usage.note_use(db, [record.num], actor.now)
        if verdict != "irrelevant":
            trust.judge(db, record, actor.source, trust.UPHELD if verdict == "useful" else trust.REJECTED)
        believed = trust.Trust(db).of(record.source)
    weight = adaptation.USEFUL if verdict == "useful" else adaptation.USELESS
    call.engine.adaptation.note_signal(call.project.num, record.id, weight, actor.now)
    call.engine.work.set()
    return Noted(id=id, verdict=verdict, source=record.source, trust=round(believed, 3))


def note_expanded(call: Call, record: Record) -> None:
    """Asking for a memory in full is a use of it, and a weak vote for it in the search that showed it."""
    engine, project, now = call.engine, call.project.num, call.engine.clock()
    engine.journal.note(project, [record.num], now)
    engine.adaptation.note_signal(project, record.id, adaptation.EXPANDED, now)
    engine.work.set()
