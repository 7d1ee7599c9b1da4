"""The signals from which a ranking is judged: a high score alone says little of whether it is right."""

import numpy as np

from slm_mcp.retrieval.arrays import TINY, softmax
from slm_mcp.retrieval.network import Network
from slm_mcp.retrieval.ranking import Ranking
from slm_mcp.text.entities import Entity
from slm_mcp.text.manner import hashed
from slm_mcp.text.related import related

Signals = dict[str, float]

# In memories. Past the stores that they learnt from, the judges would only doubt ever more.
_LARGEST_FITTED = 2500
_OF_THE_HIT = (
    "cosine",
    "cosine_deviations",
    "cosine_behind",
    "covered",
    "covered_softly",
    "covered_evenly",
    "keyword_of_ideal",
    "rarest_covered",
    "pairs",
    "on_topic",
    "named",
    "spoken",
    "near_period",
    "is_turn",
)


def signals(ranking: Ranking, position: int = 0) -> Signals:
    """Of the hit at `position`, and of the ranking as a whole."""
    candidates, place = ranking.candidates, int(ranking.order[position])
    columns, matches, question = candidates.columns, candidates.pool.matches, candidates.question
    shares = softmax(ranking.learned)
    leading = ranking.order[:5]
    unknown = matches.rarities[matches.holders == 0].sum() / max(matches.rarities.sum(), TINY)
    found = {name: columns[name][place] for name in _OF_THE_HIT} | {
        "share": shares[place],
        "leading_share": shares[leading].sum(),
        "lead_over_the_rest": (ranking.learned[place] - np.median(ranking.learned)) / 5,
        "best_cosine": columns["cosine"].max(),
        "best_covered": columns["covered_softly"][leading].max(),
        "matched_weight": np.log1p(columns["covered"][place] * len(question.terms)),
        "unknown_terms": unknown,
        "unknown_entities": bool(question.entities) and not columns["named"].any(),
        "unknown_coinage": not columns["named"].any() and any(map(_is_coined, question.entities)),
        "store_size": np.log(min(candidates.searched, _LARGEST_FITTED)) / 5,
        "query_terms": columns["query_terms"],
        "query_several": question.cues["several"],
        "query_own": question.cues["own"],
        "query_trust": candidates.pool.trust,
        "was_read": bool(ranking.read),
        "best_read": max(ranking.read.values(), default=0) / 5,
    }
    return {name: float(value) for name, value in found.items()}


def _is_coined(entity: Entity) -> bool:
    """A name that is no English word cannot be there in other words, as "GDPR" or "Postgres" might."""
    return entity.name.isascii() and not (entity.name.isupper() or related(hashed(entity.terms))[1].any())


def chance(judge: Network, found: Signals) -> float:
    logit = judge(np.array([found[name] for name in judge.names], np.float32)).item()
    return float(1 / (1 + np.exp(-np.clip(logit, -30, 30))))
