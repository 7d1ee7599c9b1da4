"""HyMem's way to an answer: summaries first, then chosen events in full, then a check and narrower questions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from slm_mcp.llm import evidence, tasks
from slm_mcp.llm.consultation import Consultation
from slm_mcp.llm.evidence import Event
from slm_mcp.llm.support import supports_answer
from slm_mcp.models.language import Rubbish
from slm_mcp.retrieval.search import Found, Query
from slm_mcp.store.database import Store
from slm_mcp.store.memories import Record
from slm_mcp.text.budget import clip, printable

CANDIDATES = 50
ROUNDS = 3

_RANKED = 200  # memories, which seldom fall into fewer than CANDIDATES events
_LIGHT_EVENTS = 5
_UNCHOSEN_EVENTS = 3  # read when the model fails to choose
_MOST_TURNS = 36
_QUESTION_TOKENS = 300


class Finding(NamedTuple):
    answer: str
    cited: list[Record]


@dataclass
class Inquiry:
    """One question's course. `steps` tells it afterwards."""

    llm: Consultation
    store: Store
    search: Callable[[Query], Found]  # the ranker, which needs no LLM
    query: Query
    steps: list[str] = field(default_factory=list)
    is_checked: bool = False  # the model found its answer complete

    def answer(self) -> Finding | None:
        """A supported answer with its sources, or None if the memories give none."""
        question = clip(self.query.text, _QUESTION_TOKENS)
        best = self._look_up(question)
        if not self.llm.used:
            return None
        gathered = list(best.cited) if best else []
        asked = {question.casefold()}
        for round_ in range(1, ROUNDS + 1):
            parts = [part for part in self._review(question, best) if part.casefold() not in asked]
            if self.is_checked or not parts or round_ == ROUNDS:
                break
            asked |= {part.casefold() for part in parts}
            self.steps.append(f"split into: {' | '.join(parts)}")
            try:
                findings = filter(None, map(self._look_up, parts))
                if fresh := [one for finding in findings for one in finding.cited if one not in gathered]:
                    gathered = list(dict.fromkeys(gathered + fresh))
                    best = self._read(question, gathered, "all parts") or best
            except Rubbish:
                self.steps.append("the reply to a part was invalid")
                break
        return best

    def allows(self, record: Record) -> bool:
        """Whether it lies within the times that the query names."""
        query = self.query
        return (query.since or -math.inf) <= record.at <= (query.until or math.inf)

    def _look_up(self, question: str) -> Finding | None:
        found = self.search(replace(self.query, text=question, limit=_RANKED, depth="deep"))
        with self.store.read() as db:
            events = evidence.events(db, [hit.record for hit in found.hits], CANDIDATES)
        if not events:
            self.steps.append("no memory matches")
            return None
        gists = [one for event in events[:_LIGHT_EVENTS] for one in self._gist(event)]
        gists += filter(self.allows, events[0].recaps)
        try:
            if finding := self._read(question, gists, "summaries"):
                return finding
        except Rubbish:
            self.steps.append("summaries: the reply was invalid")
        turns = [
            turn for event in self._select(question, events) for turn in event.turns if self.allows(turn)
        ]
        return self._read(question, turns[:_MOST_TURNS], "full turns")

    def _gist(self, event: Event) -> list[Record]:
        """The model's summary, or until there is one the turns that match best."""
        distilled = event.distilled if all(map(self.allows, event.turns)) else []
        return distilled if any(one.kind == "summary" for one in distilled) else distilled + event.matches[:2]

    def _select(self, question: str, events: list[Event]) -> list[Event]:
        if len(events) <= _UNCHOSEN_EVENTS:
            return events
        texts = [evidence.line(self._gist(event)[0], self.query.now.tzinfo) for event in events]
        try:
            numbers = self.llm.decide(tasks.SELECT, texts, f"Question: {question}").events
        except Rubbish:
            numbers = []
        chosen = [events[number - 1] for number in dict.fromkeys(numbers) if 1 <= number <= len(events)]
        self.steps.append(f"chose {len(chosen)} of {len(events)} events")
        # The ranker's first is always read, so that a poor choice cannot hide the obvious.
        return (
            events[:1] + [one for one in chosen if one is not events[0]]
            if chosen
            else events[:_UNCHOSEN_EVENTS]
        )

    def _read(self, question: str, records: Sequence[Record], stage: str) -> Finding | None:
        texts = self._lines(records)
        reply = self.llm.decide(
            tasks.ANSWER, texts, f"Today is {self.query.now:%d %B %Y}.\nQuestion: {question}"
        )
        rows = [number - 1 for number in dict.fromkeys(reply.cites) if 1 <= number <= len(records)]
        if not (reply.sufficient and reply.answer.strip()):
            self.steps.append(f"{stage}: not enough")
        elif not supports_answer("\n".join(texts[row] for row in rows), question, reply.answer):
            self.steps.append(f"{stage}: the answer was not supported by what it cited")
        else:
            self.steps.append(f"{stage}: answered")
            return Finding(printable(reply.answer.strip()), [records[row] for row in rows])
        return None

    def _review(self, question: str, finding: Finding | None) -> list[str]:
        """The questions that remain open."""
        told = f"Question: {question}\nAnswer: {finding.answer if finding else '(none was found)'}"
        try:
            review = self.llm.decide(tasks.REVIEW, self._lines(finding.cited if finding else []), told)
        except Rubbish:
            self.steps.append("check: the reply was invalid")
            return []
        self.is_checked = review.complete and finding is not None
        self.steps.append(f"check: {'complete' if self.is_checked else 'incomplete'}")
        parts = (" ".join(printable(part).split()) for part in review.questions)
        return list(dict.fromkeys(filter(None, parts)))

    def _lines(self, records: Sequence[Record]) -> list[str]:
        with self.store.read() as db:
            return [
                evidence.line(one, self.query.now.tzinfo, outdated=evidence.is_outdated(db, one))
                for one in records
            ]
