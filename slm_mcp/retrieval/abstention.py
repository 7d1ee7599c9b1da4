"""How far a search trusts what it found, and when it gives nothing at all."""

import math

from slm_mcp.retrieval.confidence import Signals, chance
from slm_mcp.retrieval.network import Weights
from slm_mcp.retrieval.ranking import Ranking
from slm_mcp.text.budget import tokens

_BELOW = 0.1
_LOOK_ALIKE_BELOW = 0.25
_UNKNOWN_NAME_BELOW = 0.7
_BRIEF = 24  # tokens, of a question or a note that is about one thing
_LEADING = 5
_LONG = math.log1p(100) / 5  # 100 terms, as the feature `length` has it


def verdict(ranking: Ranking, evidence: Signals, weights: Weights) -> tuple[float, bool]:
    """The confidence, and whether to abstain."""
    confidence = chance(weights["confidence"], evidence)
    is_doubtful = chance(weights["answerable"], evidence) < _BELOW
    if could_mislead(ranking, evidence) and len(ranking.chain) < 2:
        on_subject = chance(weights["on_subject"], evidence)
        confidence = min(confidence, on_subject)
        if evidence["unknown_coinage"]:
            is_doubtful |= on_subject < _UNKNOWN_NAME_BELOW
        elif not 0.3 < evidence["topic_covered"] < 0.99:  # a subject that is half there may just be misnamed
            is_doubtful |= on_subject < _LOOK_ALIKE_BELOW
    return confidence, is_doubtful and not _is_plain_match(ranking)


def could_mislead(ranking: Ranking, evidence: Signals) -> bool:
    """Asked one thing about one subject, a note that has only the thing or only the subject passes for an answer."""
    question, first = ranking.candidates.question, ranking.records[int(ranking.order[0])]
    if (
        evidence["is_turn"]
        or question.periods
        or not question.cues["question"]
        or tokens(question.gist) > _BRIEF
    ):
        return False
    has_half = evidence["topic_covered"] > 0.9 or evidence["asked_covered"] > 0.5
    has_subject = evidence["named"] > 0.99 or (question.topic and has_half)
    # A fuller note may hold the answer in other words.
    return bool(evidence["unknown_coinage"] or (has_subject and tokens(first.text) <= _BRIEF))


def _is_plain_match(ranking: Ranking) -> bool:
    """What holds every word asked for, or is from the day asked about, is a result whatever a model makes of it."""
    candidates, leading = ranking.candidates, ranking.order[:_LEADING]
    columns = candidates.columns
    held = candidates.pool.matches.rows == candidates.pool.rows[leading][:, None]
    dated = columns["in_period"] + columns["tells_of_period"] > 0
    # A long note that names the subject can hold the answer without the judge seeing it.
    unread = (columns["named"] > 0.99) & (columns["length"] > _LONG) & ~columns["is_turn"]
    has_every_word = held.sum(axis=1).max() >= max(len(candidates.question.terms), 1)
    return bool(len(ranking.chain) > 1 or has_every_word or (dated | unread)[leading].any())
