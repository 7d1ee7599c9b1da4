"""Finding the sentences of other memories that repeat what is being forgotten."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slm_mcp.ingest.tombstones import body_of
from slm_mcp.store import keywords, links, memories, projects, reminders
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.text.sentences import sentences
from slm_mcp.text.terms import is_stop_term, terms

MAX_SENTENCES = 300
"""How many forgotten sentences are looked for all over the store. Replies are always looked at."""

_MAX_CANDIDATES = 200  # for each sentence
_OF_SHORTER, _OF_FORGOTTEN = 0.75, 0.4  # the shares of terms that a repeat has
_REPLY_SECONDS = 600.0

Terms = frozenset[str]


class Repeat(NamedTuple):
    record: Record
    sentence: str
    of: Record
    is_reply: bool


def content(text: str) -> Terms:
    return frozenset(term for term in terms(text) if not is_stop_term(term))


def repeats(forgotten: Terms, other: Terms) -> bool:
    """Whether two sentences say nearly the same. With another number in each, they do not."""
    shared = len(forgotten & other)
    if shared < max(_least_shared(forgotten), _OF_SHORTER * min(len(forgotten), len(other))):
        return False
    return not (_has_number(forgotten - other) and _has_number(other - forgotten))


def _least_shared(forgotten: Terms) -> int:
    return max(2, min(3, len(forgotten)), math.ceil(_OF_FORGOTTEN * len(forgotten)))


def _has_number(some: Terms) -> bool:
    return any(character.isdigit() for term in some for character in term)


class Search:
    """One search of every project, for the words of some memories, among all but the `doomed`."""

    def __init__(self, db: Connection, doomed: Collection[int]) -> None:
        self._db, self._doomed = db, doomed
        self._projects = projects.every(db)
        self._holders = cache(self._read_holders)
        self._sentences = cache(self._read_sentences)

    def run(self, forgotten: Sequence[Record]) -> Iterator[Repeat]:
        for record in forgotten:
            yield from self._in_replies(record)
        each = [[(record, one) for one in body_of(record)] for record in forgotten]
        in_turn = (pair for pairs in zip_longest(*each) for pair in pairs if pair)
        for record, sentence in islice(in_turn, MAX_SENTENCES):
            yield from self._anywhere(record, content(sentence))

    def _anywhere(self, record: Record, wanted: Terms) -> Iterator[Repeat]:
        if len(wanted) < 2:
            return
        nums, counts = np.unique(np.concatenate([self._holders(term) for term in wanted]), return_counts=True)
        likeliest = np.argsort(-counts, kind="stable")[:_MAX_CANDIDATES]
        for num in nums[likeliest[counts[likeliest] >= _least_shared(wanted)]].tolist():
            for other, sentence, own in self._sentences(num):
                if repeats(wanted, own):
                    yield Repeat(other, sentence, record, is_reply=False)

    def _in_replies(self, record: Record) -> Iterator[Repeat]:
        """A reply echoes loosely, so one term is enough there, if nothing before had used it."""
        replies = self._replies(record)
        if not replies:
            return
        wanted = content(record.text)
        for prompt, reply in replies:
            first = min(prompt, record.num)
            for _, sentence, own in self._sentences(reply.num):
                if repeats(wanted, own) or any(self._is_new(term, first) for term in wanted & own):
                    yield Repeat(reply, sentence, record, is_reply=True)

    def _replies(self, record: Record) -> list[tuple[int, Record]]:
        """What the assistant answered to it, each with the number of the prompt."""
        db = self._db
        if record.kind == "episode":
            prompts = [record]
        elif record.source == "assistant":  # it saved the note in the course of an answer
            prompts = reminders.prompt_before(db, record.project, record.recorded, _REPLY_SECONDS)
        else:
            prompts = memories.by_nums(db, links.targets(db, [record.num], links.DERIVED))
        asked = [one for one in prompts if one.speaker == "user" and record.kind != "fix"]
        return [(prompt.num, reply) for prompt in asked for reply in reminders.replies(db, prompt)]

    def _is_new(self, term: str, first: int) -> bool:
        return not (self._holders(term)[:1] < first).any()

    def _read_holders(self, term: str) -> NDArray[np.int64]:
        return np.unique(keywords.postings(self._db, self._projects, term))

    def _read_sentences(self, num: int) -> list[tuple[Record, str, Terms]]:
        found = [] if num in self._doomed else memories.by_nums(self._db, [num])
        return [(record, one, content(one)) for record in found for one in sentences(record.text)]
