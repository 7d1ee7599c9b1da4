"""Chains of two notes: "Marta owns ledger_sync" leads a question about Marta's job to "ledger_sync runs at three"."""

from dataclasses import replace

from slm_mcp.retrieval.query import Hit
from slm_mcp.retrieval.ranking import Ranking
from slm_mcp.text.entities import entities
from slm_mcp.text.terms import terms

_COVERED = 0.9  # of the question's terms; a first hit that holds as many needs no second
_READ = 500  # characters


def with_bridge(ranking: Ranking, hits: list[Hit]) -> list[Hit]:
    """Second comes the best note that shares a rare name with the first, if that leaves part of the question open."""
    columns, first = ranking.candidates.columns, int(ranking.order[0])
    if columns["is_turn"][first] or not columns["named"][first] or columns["covered"][first] >= _COVERED:
        return hits
    asked = {entity.terms for entity in ranking.candidates.question.entities}
    offered = {entity.terms for entity in entities(hits[0].record.text[:_READ])} - asked
    for place in ranking.order.tolist():
        record = ranking.records[place]
        is_far_end = columns["hopped"][place] and not (columns["named"][place] or columns["is_turn"][place])
        if is_far_end and record != hits[0].record and _names_one(record.text, offered):
            bridge = next((hit for hit in hits if hit.record == record), ranking.hit(place))
            rest = [hit for hit in hits[1:] if hit is not bridge]
            return [hits[0], replace(bridge, score=max([bridge.score, *(hit.score for hit in rest)])), *rest]
    return hits


def _names_one(text: str, names: set[tuple[str, ...]]) -> bool:
    return any(map(set(terms(text[:_READ])).issuperset, names))
