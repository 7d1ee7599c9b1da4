"""Seeing and dismissing learnt habits."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel

from slm_hooks.errors import SlmError
from slm_mcp.lifecycle.patterns import Pattern, found_in
from slm_mcp.maths.pairwise import LEAST_SIGNALS
from slm_mcp.operations.call import Call
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.store import habits
from slm_mcp.store.habits import Way


class Evidence(BaseModel):
    at: datetime
    way: Way
    memory: str | None


class Habit(BaseModel):
    id: str
    topic: str
    choice: str
    direction: Literal["prefer", "avoid"]
    confidence: float
    established: bool  # sure enough for the briefing
    prompt: str
    evidence: list[Evidence]


class Ranker(BaseModel):
    """`shipped` and `adapted` are the shares of held-back signals that each ranker agrees with."""

    signals: int
    shipped: float
    adapted: float
    adopted: bool

    def render(self) -> str:
        if self.signals < LEAST_SIGNALS:
            return f"Ranking has {self.signals} of the {LEAST_SIGNALS} signals that it needs to adapt."
        return (
            f"Ranking {'has' if self.adopted else 'has not'} adapted: on {self.signals} signals the learnt "
            f"weights are right {self.adapted:.0%} of the time, and the shipped ones {self.shipped:.0%}."
        )


class Patterns(Reply):
    patterns: list[Habit]
    ranker: Ranker

    def render(self) -> str:
        listed = [
            f"[{habit.id}] {habit.prompt}\n  Confidence {habit.confidence:.2f}"
            f"{'' if habit.established else ', too low for the briefing'}; from "
            f"{' and '.join(sorted({seen.way + 's' for seen in habit.evidence}))}, "
            f"{habit.evidence[-1].at:%Y-%m-%d} to {habit.evidence[0].at:%Y-%m-%d}."
            for habit in self.patterns
        ]
        nothing = "No patterns yet. They come from repeated commands, edits and corrections."
        return "\n".join((listed or [nothing]) + ([self.ranker.render()] if self.ranker.signals else []))


def _current(call: Call) -> list[Pattern]:
    engine = call.engine
    while engine.habits.step():
        engine.give_way()
    return found_in(engine.store, engine.learning, call.project.visible)


@operation("patterns", example="slm patterns", bulk=True)
def patterns(call: Call) -> Patterns:
    """Show the habits learnt in this project, each with its evidence, and whether ranking has adapted."""
    signals, trial = call.engine.adaptation.outcome()
    return Patterns(
        ranker=Ranker(
            signals=signals, shipped=trial.shipped, adapted=trial.adapted, adopted=trial.weights is not None
        ),
        patterns=[
            Habit(
                id=found.id,
                topic=found.topic,
                choice=found.choice,
                direction=found.direction,
                confidence=found.confidence,
                established=found.is_established,
                prompt=found.prompt,
                evidence=[
                    Evidence(at=call.moment(seen.at), way=seen.way, memory=seen.memory)
                    for seen in found.evidence
                ],
            )
            for found in _current(call)
        ],
    )


@operation("patterns dismiss", example="slm patterns dismiss p3fa91c0", bulk=True)
def dismiss(call: Call, id: Annotated[str, Param("An id from `patterns`.")]) -> Patterns:
    """Drop a pattern from this project for good, however often it is seen again."""
    project, known = call.project.num, {found.id for found in _current(call)}
    with call.engine.learning.write() as db:
        if id not in known | habits.dismissed(db, [project]):
            raise SlmError(f"no pattern {id[:40]!r} in this project; `patterns` shows the ids")
        habits.dismiss(db, project, id)
    return patterns(call)
