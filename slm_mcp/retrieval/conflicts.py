"""Of two notes that conflict, the current one comes first."""

from dataclasses import replace

from slm_mcp.retrieval import succession
from slm_mcp.retrieval.features import matrix
from slm_mcp.retrieval.network import Network
from slm_mcp.retrieval.query import Hit
from slm_mcp.retrieval.ranking import Ranking
from slm_mcp.store.trust import USER

_REPLACES_ABOVE = 0.35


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
                hits[member] = replace(
                    ranking.hit(member), score=float(ranking.scores[place]), newer=newer_id
                )
        if len(hits) >= count:
            break
    return list(hits.values())[:count]


def _successors(ranking: Ranking, judge: Network) -> dict[int, int]:
    """Conflicts that no rule has read: a later note that seems to say the same thing otherwise."""
    earlier, later, columns = succession.pairs(ranking)
    if not len(earlier):
        return {}
    chances = judge.chances(matrix(columns, judge.names, len(earlier)))
    found = {}
    for chance, one, other in sorted(zip(chances.tolist(), earlier.tolist(), later.tolist(), strict=True)):
        older, newer = ranking.records[one], ranking.records[other]
        has_standing = newer.source in (older.source, USER) and other not in ranking.overruled
        if chance > _REPLACES_ABOVE and has_standing and not (older.key and newer.key):  # two keys name two subjects
            found[one] = other
    return found
