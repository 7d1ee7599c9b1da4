"""Of two notes that conflict, the current one comes first."""

from dataclasses import replace

import numpy as np

from slm_mcp.retrieval.query import Hit
from slm_mcp.retrieval.ranking import Ranking
from slm_mcp.store.trust import USER

_COMPARED = 12
_TWINS = 0.72  # centred cosine above which two notes are about one thing
_REPORTS_CHANGE = 0.5  # the same, where the newer one says that something changed
_ALSO_ANSWERS = 0.75  # the share of the older note's match that the newer one needs


def current_first(ranking: Ranking, count: int) -> list[Hit]:
    """The first `count` hits, with each outdated note's successor moved up to just before it."""
    question = ranking.candidates.question
    order: list[int] = ranking.order.tolist()
    asks_of_the_past = bool(question.periods) or question.cues["earlier"]
    guessed = {} if asks_of_the_past else _successors(ranking, order[:_COMPARED])
    successors = guessed | ({} if question.periods else ranking.overruled)
    hits: dict[int, Hit] = {}
    for place in order:
        chain = [place]
        while (newer := successors.get(chain[-1])) in ranking.records and newer not in chain:
            chain.append(newer)
        for member in reversed(chain):
            if member not in hits:
                newer_id = ranking.records[guessed[member]].id if member in guessed else None
                hits[member] = replace(
                    ranking.hit(member), score=float(ranking.scores[place]), newer=newer_id
                )
        if len(hits) >= count:
            break
    return list(hits.values())[:count]


def _successors(ranking: Ranking, places: list[int]) -> dict[int, int]:
    """Conflicts that no rule has read: a later note about the same thing, which matches the query too."""
    columns, records = ranking.candidates.columns, ranking.records
    notes = [place for place in places if records[place].kind not in ("episode", "summary")]
    if len(notes) < 2 or ranking.candidates.pool.trust < 0.5:
        return {}
    at, fused = np.array([records[place].at for place in notes]), columns["fused"][notes]
    covered, changed = columns["covered"][notes], columns["change"][notes] > 0
    alike = ranking.candidates.alike[np.ix_(notes, notes)]
    # Without a word of change, only time tells a correction from a sibling saved in the same sitting.
    later = at - at[:, None] > np.where(changed, 0, 3600)
    same = alike > np.where(changed, _REPORTS_CHANGE, _TWINS)
    answers = (fused >= _ALSO_ANSWERS * fused[:, None]) & (covered >= _ALSO_ANSWERS * covered[:, None])
    found = {}
    for one, other in sorted(np.argwhere(later & same & answers).tolist(), key=lambda pair: alike[*pair]):
        older, newer = records[notes[one]], records[notes[other]]
        has_standing = newer.source in (older.source, USER) and ranking.overruled.get(notes[other]) is None
        if has_standing and not (older.key and newer.key):  # two keys name two subjects
            found[notes[one]] = notes[other]
    return found
