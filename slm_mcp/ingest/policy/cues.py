"""The kinds of wording that the policy looks for. Each language supplies a pattern for each."""

import re
from typing import NamedTuple

Cue = re.Pattern[str]


class Cues(NamedTuple):
    # Reasons to keep nothing.
    asking: Cue  # a question, or a request for an explanation
    unsettled: Cue  # hedged, hypothetical, or someone else's words
    one_off: Cue  # limited to this task or this moment
    task: Cue  # asks for a piece of work
    requirement: Cue  # a "must", which after a task only specifies that task
    aside: Cue  # changes the subject, which ends the task's specification
    request: Cue  # an order, though put as a question
    # Reasons to keep the sentence.
    standing: Cue  # says outright that it is meant to last
    rule: Cue
    preference: Cue
    decision: Cue
    collective: Cue  # the team is speaking
    correction: Cue
    objection: Cue  # "no", "that's wrong": a correction only if a fact follows
    fact: Cue
    # Cues that count only together: a scope, and a norm that holds within it.
    scope: Cue
    norm: Cue
    # How a sentence leans on its neighbours.
    refers_back: Cue
    elaborates: Cue


def any_of(*patterns: str) -> Cue:
    return re.compile("|".join(f"(?:{pattern})" for pattern in patterns))
