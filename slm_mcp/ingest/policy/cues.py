"""The kinds of wording that the policy looks for. Each language supplies a pattern for each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

Kind = Literal["rule", "preference", "correction", "decision"]


class Cue:
    """Any of some regular expressions. They are compiled on first use, to keep the daemon's start quick."""

    def __init__(self, *patterns: str) -> None:
        self._patterns = patterns

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile("|".join(f"(?:{pattern})" for pattern in self._patterns))

    def __call__(self, text: str) -> bool:
        return self._compiled.search(text) is not None


class Wording(NamedTuple):
    explicit: Cue  # names the attitude: "never", "I prefer", "we decided"
    implicit: Cue  # only has the shape of such a statement, so it counts unless the sentence is `particular`


@dataclass(frozen=True, kw_only=True)
class Cues:
    kinds: Mapping[Kind, Wording]  # in the order of trying
    standing: Cue  # says outright that it is meant to last
    # Reasons to keep nothing.
    asking: Cue  # a question, or a request for an explanation
    request: Cue  # an order, though put as a question
    unsettled: Cue  # hedged, hypothetical, or someone else's words
    one_off: Cue  # limited to this task or this moment
    collective: Cue  # the team is speaking
    particular: Cue  # about the thing at hand, or reports a fault
    task: Cue  # asks for a piece of work
    aside: Cue  # changes the subject, which ends the task's specification
    # Cues that count only in pairs.
    objection: Cue  # "no", "that's wrong"
    fact: Cue
    scope: Cue  # "in this repo"
    norm: Cue
    # How a sentence leans on its neighbours.
    refers_back: Cue
    elaborates: Cue
    affirms: Cue  # "Every time.", "That's final.": makes the sentence before it last


def words(listed: str) -> str:
    """A pattern for any of the comma-separated phrases, as whole words."""
    return rf"\b(?:{'|'.join(' '.join(phrase.split()) for phrase in listed.split(', '))})\b"
