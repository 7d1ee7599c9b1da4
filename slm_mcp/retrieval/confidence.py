"""The signals from which a ranking is judged: a high score alone says little of whether it is right."""

import math

import numpy as np

from slm_mcp.retrieval.arrays import TINY, middle, softmax
from slm_mcp.retrieval.network import Network
from slm_mcp.retrieval.question import Question
from slm_mcp.retrieval.ranking import Ranking
from slm_mcp.text.related import are_common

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
    "phrase",
    "covered_before",
    "covered_after",
    "topic_covered",
    "asked_covered",
    "nearest_related",
    "covered_by_related",
    "rarest_missed",
    "has_expected",
    "lacks_expected",
)


def signals(ranking: Ranking, position: int = 0) -> Signals:
    """Of the hit at `position`, and of the ranking as a whole."""
    candidates, place = ranking.candidates, int(ranking.order[position])
    columns, matches, question = candidates.columns, candidates.pool.matches, candidates.question
    shares = softmax(ranking.learned)
    leading = ranking.order[:5]
    unknown = matches.rarities[matches.holders == 0].sum() / max(float(matches.rarities.sum()), TINY)
    found = {name: columns[name][place] for name in _OF_THE_HIT} | {
        "share": shares[place],
        "leading_share": shares[leading].sum(),
        "lead_over_the_rest": (ranking.learned[place] - middle(ranking.learned)) / 5,
        "best_cosine": columns["cosine"].max(),
        "best_covered": columns["covered_softly"][leading].max(),
        "matched_weight": np.log1p(columns["covered"][place] * len(question.terms)),
        "unknown_terms": unknown,
        "unknown_entities": bool(question.entities) and not columns["named"].any(),
        "unknown_coinage": not columns["named"].any() and _asks_of_a_coinage(question),
        "store_size": np.log(min(candidates.searched, _LARGEST_FITTED)) / 5,
        "topic_missed": bool(question.topic) * (1 - columns["topic_covered"][place]),
        "query_terms": columns["query_terms"],
        "query_several": question.cues["several"],
        "query_own": question.cues["own"],
        "query_trust": candidates.pool.trust,
        "was_read": bool(ranking.read),
        "best_read": max(ranking.read.values(), default=0) / 5,
    }
    return {name: float(value) for name, value in (found | _left_open(ranking, place)).items()}


def _left_open(ranking: Ranking, place: int) -> dict[str, float]:
    """What the hit leaves out of the question: another subject's name, a known thing, or just other words for it."""
    candidates = ranking.candidates
    held, holders = candidates.held[place].tolist(), candidates.pool.matches.holders.tolist()
    terms = candidates.question.terms[: len(held)]
    common = are_common(terms).tolist()
    # A pair of Chinese characters is a word only if it is known as one, and a character counts where no word has it.
    in_words = {
        character
        for term, *known in zip(terms, common, holders, strict=True)
        if len(term) == 2 and any(known)
        for character in term
    }
    missed = [
        (is_common, count, likeness)
        for term, is_common, count, likeness in zip(terms, common, holders, held, strict=True)
        if likeness < 1
        and (
            term.isascii()
            or (term not in in_words if len(term) == 1 else len(term) > 2 or is_common or count)
        )
    ]
    others = ranking.order[ranking.order != place][:3]
    cosines, meaning = candidates.columns["cosine"], candidates.pool.trust
    return {
        "misses_nothing": not missed,
        "misses_rare": math.log1p(sum(not (is_common or count) for is_common, count, _ in missed)),
        "misses_known": math.log1p(sum(bool(count) * (1 - likeness) for _, count, likeness in missed)),
        "misses_unrelated": math.log1p(sum(not likeness for _, _, likeness in missed)),
        "missed_likeness": sum(likeness for _, _, likeness in missed) / max(len(missed), 1),
        "cosine_ahead": meaning * (cosines[place] - cosines[others].max(initial=0)) * 5,
        "trusted_cosine": meaning * cosines[place],
        "read_ahead": (
            ranking.read.get(place, 0)
            - max((ranking.read.get(other, -11) for other in others.tolist()), default=-11)
        )
        / 5
        * bool(ranking.read),
    }


def _asks_of_a_coinage(question: Question) -> bool:
    """A name that is no word cannot be there in other words, as "GDPR" or "Postgres" might. It must be the subject."""
    for entity in question.entities:
        is_word = entity.name.isupper() or (entity.name.isascii() and are_common(entity.terms)[0])
        is_subject = entity.terms[0] in question.topic or question.gist.rstrip("?").endswith(entity.name)
        is_subject &= f" in {entity.name}" not in question.gist
        if is_subject and not is_word and entity.kind in ("name", "symbol"):
            return True
    return False


def chance(judge: Network, found: Signals) -> float:
    return float(judge.chances(np.array([found[name] for name in judge.names], np.float32)).item())
