"""Finding the sentences of other memories that repeat what is being forgotten."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slm_mcp.ingest.tombstones import body_of, plain
from slm_mcp.store import keywords, links, memories, projects, reminders
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.text.secret_statistics import frequency
from slm_mcp.text.sentences import sentences, words
from slm_mcp.text.terms import is_stop_term, terms

MAX_SENTENCES = 300
"""How many forgotten sentences are looked for all over the store. Replies are always looked at."""

_MAX_CANDIDATES = 200  # for each sentence
_OF_SHORTER, _OF_LONGER = 0.75, 0.4  # the shares of the two sentences' terms that a repeat has in common
_LEAST_VERBATIM = 4  # words
# The shared terms must be so rare that, were they independent, one store in this many would hold them by chance.
_ODDS = 1000
_LEAST_STORE = 5000  # a smaller one is judged as this size, or every word in it would seem common
_EVERYDAY = 6  # the frequency, from 0 to 7, of "ran" and "committed"
_REPLY_SECONDS = 600.0

Terms = frozenset[str]


class Repeat(NamedTuple):
    record: Record
    sentence: str
    is_echo: bool  # the assistant had it from what is being forgotten, and from nowhere else


def content(text: str) -> Terms:
    return frozenset(term for term in terms(text) if not is_stop_term(term))


def overlap(forgotten: Terms, other: Terms) -> bool:
    """Whether two sentences have nearly the same terms. With another number in each, they do not."""
    shorter, longer = sorted((len(forgotten), len(other)))
    if len(forgotten & other) < max(_least_shared(forgotten), _OF_SHORTER * shorter, _OF_LONGER * longer):
        return False
    return not (_has_number(forgotten - other) and _has_number(other - forgotten))


def _least_shared(forgotten: Terms) -> int:
    return max(2, min(3, len(forgotten)), math.ceil(_OF_LONGER * len(forgotten)))


def _has_number(some: Terms) -> bool:
    return any(character.isdigit() for term in some for character in term)


def _is_source(other: Record, forgotten: Record) -> bool:
    """Whether the assistant could have had the words from `other`: a note that stays, or its own earlier turn."""
    if other.project not in (forgotten.project, projects.GLOBAL):
        return False
    if _is_machines(other):
        return other.at < forgotten.at and other.kind == "episode"
    return other.kind != "episode"


def _may_echo(other: Record, forgotten: Record) -> bool:
    """Whether the assistant, or a summary, said it later and where the forgotten words could be seen."""
    is_later = other.at >= min(forgotten.at, forgotten.recorded)
    return is_later and _is_machines(other) and forgotten.project in (other.project, projects.GLOBAL)


def _is_machines(record: Record) -> bool:
    return record.speaker == "assistant" or record.kind == "summary" or record.source == memories.LLM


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
            yield from self._anywhere(record, sentence)

    def _anywhere(self, record: Record, forgotten: str) -> Iterator[Repeat]:
        wanted, verbatim = content(forgotten), plain(forgotten)
        if len(wanted) < 2:
            return
        nums, counts = np.unique(np.concatenate([self._holders(term) for term in wanted]), return_counts=True)
        likeliest = np.argsort(-counts, kind="stable")[:_MAX_CANDIDATES]
        is_long = len(verbatim.split()) >= _LEAST_VERBATIM
        found = [
            (other, sentence, is_telling)
            for num in nums[likeliest[counts[likeliest] >= _least_shared(wanted)]].tolist()
            for other, sentence, own in self._sentences(num)
            if (is_quoted := is_long and wanted <= own and verbatim in plain(sentence))
            or overlap(wanted, own)
            if (is_telling := self._is_telling(wanted & own)) or is_quoted
        ]
        has_other_source = any(_is_source(other, record) for other, *_ in found)
        for other, sentence, is_telling in found:
            yield Repeat(other, sentence, is_telling and not has_other_source and _may_echo(other, record))

    def _is_telling(self, shared: Terms) -> bool:
        size = max(memories.last_num(self._db), _LEAST_STORE)
        surprise = sum(math.log(size / max(len(self._holders(term)), 1)) for term in shared)
        return surprise > math.log(size * _ODDS)

    def _in_replies(self, record: Record) -> Iterator[Repeat]:
        """A reply echoes loosely, so one term is enough there, if it is no everyday one and is new to the store."""
        replies = self._replies(record)
        if not replies:
            return
        wanted = content(record.text)
        telling = content(" ".join(word for word in words(record.text) if frequency(word) < _EVERYDAY))
        for prompt, reply in replies:
            first = min(prompt, record.num)
            for _, sentence, own in self._sentences(reply.num):
                if overlap(wanted, own) or any(self._is_new(term, first) for term in telling & own):
                    yield Repeat(reply, sentence, is_echo=True)

    def _replies(self, record: Record) -> list[tuple[int, Record]]:
        """What the assistant answered to it, each with the number of the prompt."""
        db = self._db
        if record.kind == "episode":
            prompts = [record]
        elif record.source == "assistant":  # it saved the note in the course of an answer
            prompts = reminders.prompt_before(db, record.project, record.recorded, _REPLY_SECONDS)
        else:
            prompts = memories.by_nums(db, links.quoted_turns(db, record.num))
        asked = [one for one in prompts if one.speaker == "user" and record.kind != "fix"]
        return [(prompt.num, reply) for prompt in asked for reply in reminders.replies(db, prompt)]

    def _is_new(self, term: str, first: int) -> bool:
        return not (self._holders(term)[:1] < first).any()

    def _read_holders(self, term: str) -> NDArray[np.int64]:
        return np.unique(keywords.postings(self._db, self._projects, term))

    def _read_sentences(self, num: int) -> list[tuple[Record, str, Terms]]:
        found = [] if num in self._doomed else memories.by_nums(self._db, [num])
        return [(record, one, content(one)) for record in found for one in sentences(record.text)]
