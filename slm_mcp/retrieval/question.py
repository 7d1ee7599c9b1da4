"""Reading a query: its terms, people, dates and kind, and from those its route."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from slm_mcp.text.answers import expected
from slm_mcp.text.dates import Period, periods
from slm_mcp.text.english import STOP_WORDS
from slm_mcp.text.entities import FUNCTION_CHARACTERS, Entity, entities
from slm_mcp.text.terms import is_stop_term, query_terms, terms

Route = Literal["lookup", "plain", "temporal", "multi-hop"]

ROLES = ("user", "assistant")
_READ = 2000  # characters from each end of a query
_MOST_ENTITIES = 8
_MOST_PERIODS = 24

_CUES = {
    "question": r"[?？吗]|什么|^(?:what|which|who|where|when|why|how|is|are|do|does|did|can|should)\b",
    "when": r"\bwhen\b|\bhow long\b|\b(?:what|which) (?:day|date|month|year|time)\b"
    r"|\bhow many (?:days|weeks|months|years)\b|什么时候|哪一?天|何时|多久",
    "amount": r"\bhow (?:many|much|often|old)\b|\btotal\b|多少|几[个次]",
    "several": r"\b(?:all|both|list|total|order|summar\w+|between|across|how many)\b"
    r"|\b(?:what|which) (?:\w+ ){0,2}\w+s (?:ha(?:s|ve)|do|does|did|are|were)\b|哪些|所有|分别|总共|一共",
    "reason": r"\bwhy\b|\bhow (?:do|does|did)\b|为什么|原因",
    "own": r"\b(?:i|my|me|we|our)\b|我",
    "yours": r"\byou (?:\w+ed|said|told|gave|wrote|made)\b|\bdid you\b|\byour\b|你(?:说|提|建议|推荐)",
    "latest": r"\b(?:now|current\w*|latest|recent\w*|still|these days)\b|现在|目前|最新|最近",
    "earlier": r"\b(?:before|first|previous\w*|used to|original\w*|initial\w*)\b|之前|以前|最初|第一次",
}
_ANY_DOING = re.compile(
    r"\b(?:happen|chang|work|decid|discuss|talk|learn|sav|not)(?:e|ed|ing)?\b|\b(?:done|said|say|anything|new)\b"
    r"|我们|发生|什么|哪些|事情?|讨论|[我做干了]",
    re.IGNORECASE | re.ASCII,
)
# What a short question is about: Chinese puts it first, and English last or after the auxiliary.
_TOPIC = re.compile(
    rf"^[{FUNCTION_CHARACTERS}]*+([^{FUNCTION_CHARACTERS}，？?]{{2,}}+)(?=[{FUNCTION_CHARACTERS}])"
    r"|.*\b(?:of|for|on|to|does|is) ((?:[\w.-]+ ?){1,4})\??$"
)
_TOPIC_WITHIN = 120  # characters
_CUE_PATTERNS = {name: re.compile(cue, re.ASCII) for name, cue in _CUES.items()}


@dataclass(frozen=True)
class Question:
    gist: str  # without the speakers and dates, which have channels of their own and only blur a vector
    terms: list[str]
    topic: list[str]  # those of the terms that seem to name what it is about
    expected: list[str]  # terms of which the kind of answer asked for tends to hold one
    entities: list[Entity]
    speakers: list[int]
    periods: list[Period]
    cues: dict[str, bool]
    only_asks_what_happened: bool  # it names some days, and no topic
    foreign: float  # the share of its letters that are outside the Latin script

    @property
    def route(self) -> Route:
        anchors = len(self.entities) + len(self.speakers)
        if self.cues["several"] or anchors + bool(self.periods) > 1:
            return "multi-hop" if self.cues["question"] or self.periods else "plain"
        if self.periods or self.cues["when"]:
            return "temporal"
        return "lookup" if len(self.gist.split()) == 1 and self.entities and not self.foreign else "plain"


def read(text: str, now: datetime, speakers: Mapping[str | None, int], years: Sequence[int]) -> Question:
    """`speakers` and `years` are those that the store holds."""
    if len(text) > 2 * _READ:
        text = f"{text[:_READ]}\n{text[-_READ:]}"
    named = periods(text, now, years)[:_MOST_PERIODS]
    voices = _voices(text, speakers)
    gist = _without(text, [span for _, span in voices] + [period.span for period in named])
    is_bare = bool(named) and all(map(is_stop_term, terms(_ANY_DOING.sub(" ", gist))))
    if all(map(is_stop_term, terms(gist))):
        gist = text
    topic = _TOPIC.match(gist) if len(gist) < _TOPIC_WITHIN else None
    return Question(
        gist=gist,
        terms=query_terms(gist),
        topic=terms(topic[1] or topic[2]) if topic else [],
        expected=expected(text),
        entities=entities(gist)[:_MOST_ENTITIES],
        speakers=sorted({code for code, _ in voices}),
        periods=named,
        cues={name: bool(pattern.search(text.lower())) for name, pattern in _CUE_PATTERNS.items()},
        only_asks_what_happened=is_bare,
        foreign=foreign_share(text),
    )


def foreign_share(text: str) -> float:
    if text.isascii():
        return 0.0
    letters = [letter for letter in text if letter.isalpha()]
    return sum(letter > "\u024f" for letter in letters) / max(len(letters), 1)


def _voices(text: str, speakers: Mapping[str | None, int]) -> list[tuple[int, tuple[int, int]]]:
    """Where the text names a speaker, in full or by first name."""
    found = []
    lowered = text.lower()
    for name, code in speakers.items():
        first = name.split()[0] if name and name.lower() not in ROLES else ""
        if name and first and first.lower() in lowered:
            pattern = rf"(?<!\w)(?:{re.escape(name)}|{re.escape(first)})(?:['’]s)?(?!\w)"
            flags = re.ASCII if first.lower() in STOP_WORDS else re.ASCII | re.IGNORECASE
            found += [(code, match.span()) for match in re.finditer(pattern, text, flags)]
    return found


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    kept, position = [], 0
    for start, end in sorted(spans):
        kept.append(text[position:start])
        position = max(position, end)
    return " ".join(" ".join([*kept, text[position:]]).split())
