"""Of two notes that conflict, the current one comes first."""

import numpy as np

from slm_mcp.retrieval import succession
from slm_mcp.retrieval.features import matrix
from slm_mcp.retrieval.network import Network
from slm_mcp.retrieval.query import Hit
from slm_mcp.retrieval.ranking import Ranking
from slm_mcp.store.trust import USER
from slm_mcp.text.claims import claim

_REPLACES_ABOVE = 0.5
# Notes saved together are mostly siblings, unless the later one says that something changed.
_SITTING, _IN_ONE_SITTING_ABOVE = 3600.0, 0.85
_DISCREDITED = 1.5  # logits, which a note loses by being called wrong


def current_first(ranking: Ranking, judge: Network, count: int) -> list[Hit]:
    """The first `count` hits, with each outdated note's successor moved up to just before it."""
    question = ranking.candidates.question
    order: list[int] = ranking.order.tolist()
    asks_of_the_past = bool(question.periods) or question.cues["earlier"]
    guessed = {} if asks_of_the_past else _successors(ranking, judge)
    successors = guessed | ({} if question.periods else ranking.overruled)
    hits: dict[int, Hit] = {}
    for place in order:
        chain = [place]
        while (newer := successors.get(chain[-1])) in ranking.records and newer not in chain:
            chain.append(newer)
        for member in reversed(chain):
            if member not in hits:
                newer_id = ranking.records[guessed[member]].id if member in guessed else None
                hits[member] = ranking.hit(member, ranking.scores.item(place), newer_id)
        if len(hits) >= count:
            break
    return list(hits.values())[:count]


def _successors(ranking: Ranking, judge: Network) -> dict[int, int]:
    """Conflicts that no rule has read: a later note that seems to say the same thing otherwise."""
    earlier, later, columns = succession.pairs(ranking)
    if not len(earlier):
        return {}
    chances = judge.chances(matrix(columns, judge.names, len(earlier)))
    # Where both answer the question alike, putting the later first by mistake costs little.
    chances = np.where(columns["both_answer"], np.sqrt(chances), chances)
    found = {}
    for chance, one, other in sorted(zip(chances.tolist(), earlier.tolist(), later.tolist(), strict=True)):
        is_hasty = ranking.records[other].at - ranking.records[one].at < _SITTING
        least = (
            _IN_ONE_SITTING_ABOVE
            if is_hasty and not ranking.candidates.columns["change"][other]
            else _REPLACES_ABOVE
        )
        if chance > least and _may_replace(ranking, other, one):
            found[one] = other
    return found


def _may_replace(ranking: Ranking, later: int, earlier: int) -> bool:
    newer, older = ranking.records[later], ranking.records[earlier]
    if newer.source not in (older.source, USER) or later in ranking.overruled:
        return False
    if ranking.standing[later] < ranking.standing[earlier] - _DISCREDITED:
        return False
    # Two keys name two subjects, and so do "staging uses 5432" and "prod uses 5433".
    one, other = (
        set(stated.subject.split() if (stated := claim(note.text)) else ()) for note in (older, newer)
    )
    return not (older.key and newer.key) and (one <= other or other <= one)
