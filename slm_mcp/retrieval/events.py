"""Events: stretches of a conversation on one topic. A summary is made on reading, so it is never stale."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from slm_mcp.store import memories, traits
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.text.budget import clip
from slm_mcp.text.terms import is_stop_term, terms

_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！？])|\n")
_READ = 2000  # characters of each turn
_SENTENCES, _SUMMARY_TOKENS = 2, 70


class Event(NamedTuple):
    turns: list[Record]
    summary: str


def event_of(db: Connection, turn: Record) -> Event:
    members = dict(traits.conversation(db, turn))
    turns = memories.by_nums(db, [num for num, event in members.items() if event == members[turn.num]])
    return Event(turns, summarise([each.text for each in turns]))


def surrounding(db: Connection, turn: Record, count: int) -> list[Record]:
    """The turn, with up to `count` turns of its conversation on each side."""
    nums = [num for num, _ in traits.conversation(db, turn)]
    place = nums.index(turn.num)
    return memories.by_nums(db, nums[max(place - count, 0) : place + count + 1])


def summarise(texts: Sequence[str]) -> str:
    """The sentences that hold most of what the turns keep coming back to, verbatim and in order."""
    sentences = {
        sentence.strip(): {term for term in terms(sentence) if not is_stop_term(term)}
        for text in texts
        for sentence in _SENTENCE_END.split(text[:_READ])
        if sentence.strip()
    }
    weights = Counter(term for text in texts for term in set(terms(text[:_READ])))

    def worth(sentence: str) -> float:
        statement = 0.7 if sentence.endswith(("?", "？")) else 1.0
        return statement * sum(weights[term] for term in sentences[sentence]) / (len(sentences[sentence]) + 8)

    chosen: set[str] = set()
    for _ in range(min(_SENTENCES, len(sentences))):
        chosen.add(sentence := max((each for each in sentences if each not in chosen), key=worth))
        for term in sentences[sentence]:  # so that the next one says something else
            weights[term] = 0
    return " … ".join(clip(each, _SUMMARY_TOKENS // len(chosen)) for each in sentences if each in chosen)
