"""Of two notes that conflict, the current one comes first."""

from typing import NamedTuple

from slm_mcp.retrieval import succession
from slm_mcp.retrieval.features import matrix
from slm_mcp.retrieval.network import Network
from slm_mcp.retrieval.query import Hit
from slm_mcp.retrieval.ranking import Ranking
from slm_mcp.store.trust import USER
from slm_mcp.text.claims import claim

_REPLACES_ABOVE = 0.4
_WORTH_SHOWING_ABOVE = 0.03
# Notes saved together are mostly siblings, unless the later one says that something changed.
_SITTING, _IN_ONE_SITTING_ABOVE = 3600.0, 0.85
_DISCREDITED = 1.5  # logits, which a note loses by being called wrong


class _Guesses(NamedTuple):
    """Conflicts that no rule has read. Each maps a note's place to another's."""

    replacing: dict[int, int]  # goes before it
    doubting: dict[int, int]  # is named in a mark on it
    following: dict[int, int]  # is shown after it, for the reader to judge


def current_first(ranking: Ranking, judge: Network, count: int) -> list[Hit]:
    """The first `count` hits, with each outdated note's successor moved up to just before it."""
    question = ranking.candidates.question
    asks_of_the_past = bool(question.periods) or question.cues["earlier"]
    guesses = _Guesses({}, {}, {}) if asks_of_the_past else _guessed(ranking, judge)
    successors = guesses.replacing | ({} if question.periods else ranking.overruled)
    hits: dict[int, Hit] = {}
    for place in ranking.order.tolist():
        chain = [place]
        while (newer := successors.get(chain[-1])) in ranking.records and newer not in chain:
            chain.append(newer)
        if chain == [place] and not hits and place in guesses.following:
            chain.insert(0, guesses.following[place])
        for member in reversed(chain):
            if member not in hits:
                doubter = guesses.doubting.get(member)
                newer_id = None if doubter is None else ranking.records[doubter].id
                hits[member] = ranking.hit(member, ranking.scores.item(place), newer_id)
        if len(hits) >= count:
            break
    return list(hits.values())[:count]


def _guessed(ranking: Ranking, judge: Network) -> _Guesses:
    guesses = _Guesses({}, {}, {})
    earlier, later, columns = succession.pairs(ranking)
    if not len(earlier):
        return guesses
    chances = judge.chances(matrix(columns, judge.names, len(earlier))) * (1 - columns["narrows"])
    first = ranking.order[0]
    for pair in (chances + columns["abandons"]).argsort().tolist():  # the likeliest last, so that it holds
        one, other, abandons = earlier.item(pair), later.item(pair), columns["abandons"][pair]
        if (
            other == first
            and columns["narrows"][pair]
            and not columns["only_newer_holds"][pair]
            and columns["both_answer"][pair]
        ):
            guesses.replacing[other] = one  # the question is about the plain thing
            continue
        replaces = chances[pair] > _least(ranking, one, other)
        follows = one == first and (chances[pair] > _WORTH_SHOWING_ABOVE or other in ranking.sequels)
        if (replaces or abandons or follows) and _may_replace(ranking, other, one):
            guesses.following[one] = other
            if replaces or abandons:
                guesses.doubting[one] = other
            if replaces:
                guesses.replacing[one] = other
    return guesses


def _least(ranking: Ranking, earlier: int, later: int) -> float:
    gap = succession.last_said(ranking.records[later]) - succession.last_said(ranking.records[earlier])
    is_hasty = gap < _SITTING and not ranking.candidates.columns["change"][later]
    return _IN_ONE_SITTING_ABOVE if is_hasty else _REPLACES_ABOVE


def _may_replace(ranking: Ranking, later: int, earlier: int) -> bool:
    newer, older = ranking.records[later], ranking.records[earlier]
    if newer.source not in (older.source, USER) or later in ranking.overruled:
        return False
    if ranking.standing[later] < ranking.standing[earlier] - _DISCREDITED:
        return False
    # Two keys name two subjects, and so do "staging uses 5432" and "prod uses 5433".
    subjects = {stated.subject for note in (older, newer) if (stated := claim(note.text))}
    return not (older.key and newer.key) and len(subjects) < 2
