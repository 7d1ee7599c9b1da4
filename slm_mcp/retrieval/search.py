"""A search from start to end: the light path, escalation to the deep one, reflection and abstention."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from slm_mcp.models.embedder import Embedder
from slm_mcp.models.reranker import Reranker
from slm_mcp.retrieval import reflection, rereading
from slm_mcp.retrieval.abstention import verdict
from slm_mcp.retrieval.arrays import best
from slm_mcp.retrieval.channels import semantic
from slm_mcp.retrieval.confidence import chance, signals
from slm_mcp.retrieval.conflicts import current_first
from slm_mcp.retrieval.index import Indexes
from slm_mcp.retrieval.network import Weights, shipped
from slm_mcp.retrieval.query import Depth, Found, Hit, Query
from slm_mcp.retrieval.ranking import Ranking, rank
from slm_mcp.retrieval.space import background
from slm_mcp.store import memories
from slm_mcp.store.memories import Record
from slm_mcp.store.vectors import Vectors

__all__ = ["SURE", "Depth", "Found", "Hit", "Query", "relevant", "search", "similar"]

ESCALATE_BELOW = 0.6
SURE = 0.7  # the confidence from which a result can be relied on
SHOW_NOTE_ABOVE, SHOW_TURN_ABOVE = 0.55, 0.9
_DEEP_HOPS = 3
_READ_UNASKED = 16  # candidates that the cross-encoder reads when a search escalates by itself
_MOST = 12
_MOST_FOR_ONE_FACT = 8
_LEAST_ODDS = 1 / 30  # against the best hit, of one that is given when no limit is
_LEAST_COVERED = 0.1
_SIMILAR = 0.55


def search(
    indexes: Indexes,
    embedder: Embedder | None,
    query: Query,
    reranker: Callable[[], Reranker | None] = lambda: None,
    weights: Weights | None = None,
) -> Found:
    """`reranker` is called only on the deep path, so that the model loads when it is first needed."""
    return _Search(indexes, embedder, reranker, weights or shipped()).run(query)


@dataclass(frozen=True)
class _Search:
    indexes: Indexes
    embedder: Embedder | None
    reranker: Callable[[], Reranker | None]
    weights: Weights

    def run(self, query: Query) -> Found:
        if query.depth == "deep":
            return self._deep(query, rereading.READ, [])
        ranking = self._rank(query, _MOST)
        found = self._judged(query, ranking)
        reason = f"the light path's confidence is {found.confidence:.2f}"
        if query.depth == "auto" and ranking and found.confidence < ESCALATE_BELOW:
            return self._deep(query, _READ_UNASKED, [f"escalated: {reason}"])
        return replace(found, steps=[*found.steps, f"stopped: {reason}"])

    def _rank(self, query: Query, keep: int, hops: int = 1) -> Ranking | None:
        keep = max(keep, query.limit or 0)
        return rank(self.indexes, self.embedder, query, self.weights["ranker"], keep, hops)

    def _judged(self, query: Query, ranking: Ranking | None) -> Found:
        if ranking is None:
            return Found([], 0.0, steps=["no channel found a candidate"])
        ranking = ranking.quoted_first()
        question, steps = ranking.candidates.question, ranking.candidates.pool.steps
        evidence = signals(ranking)
        confidence, abstains = verdict(ranking, evidence, self.weights)
        if abstains:
            steps = [*steps, "abstained: nothing here seems to be about this"]
            return Found([], confidence, route=question.route, steps=steps)
        count = query.limit or (_MOST if question.cues["several"] else _MOST_FOR_ONE_FACT)
        hits = current_first(ranking, self.weights["replaces"], count)
        if query.limit is None:
            # A note that is only guessed to be outdated stays, since the guess may be wrong.
            near = {hit.record.id for hit in hits if hit.score > hits[0].score + math.log(_LEAST_ODDS)}
            hits = [hit for hit in hits if hit.record.id in near or hit.newer in near]
        hits = ranking.with_chain(hits)[: query.limit]
        return Found(hits, confidence, route=question.route, steps=steps)

    def _deep(self, query: Query, count: int, steps: list[str]) -> Found:
        ranking = self._rank(query, count, _DEEP_HOPS)
        # The cross-encoder reads English only.
        if ranking and ranking.candidates.question.foreign < 0.5 and (model := self.reranker()):
            ranking = rereading.blend(
                rereading.read(ranking, model, query.text, count), self.weights["blend"]
            )
            steps = [*steps, f"the cross-encoder read {len(ranking.read)} candidates"]
        found = self._judged(query, ranking)
        return self._reflected(query, replace(found, depth="deep", steps=steps + found.steps))

    def _reflected(self, query: Query, found: Found) -> Found:
        """Search apart for each part of the question that the results leave out."""
        hits, steps = list(found.hits), list(found.steps)
        parts = [] if "reflection" in query.without else reflection.uncovered(query.text, hits)
        for part in parts[: reflection.MOST_RETRIES]:
            retry = self.run(replace(query, text=part, depth="light", limit=1))
            known = {hit.record.num for hit in hits}
            is_new = retry.confidence >= SURE and retry.hits and retry.hits[0].record.num not in known
            steps.append(
                f"retried {part[:80]!r}: {'found ' + retry.hits[0].record.id if is_new else 'nothing new'}"
            )
            if is_new:
                place = min(len(hits), 1 if query.limit and query.limit <= 3 else 2)
                hits.insert(
                    place, replace(retry.hits[0], score=hits[place - 1].score) if hits else retry.hits[0]
                )
                found = replace(found, confidence=found.confidence if known else retry.confidence)
        reason = (
            "each part has been searched for" if parts else "no part of the question is left to search for"
        )
        if len(parts) > reflection.MOST_RETRIES:
            reason = f"{reflection.MOST_RETRIES} retries is the limit"
        return replace(found, hits=hits[: query.limit], steps=[*steps, f"stopped: {reason}"])


def relevant(
    indexes: Indexes, embedder: Embedder | None, query: Query, weights: Weights | None = None
) -> list[Hit]:
    """Only the memories worth showing unasked, beside a prompt. Usually none."""
    weights = weights or shipped()
    ranking = rank(indexes, embedder, query, weights["ranker"], _MOST)
    if ranking is None or ranking.candidates.question.only_asks_what_happened:  # no few memories answer that
        return []
    passed = set()
    for position, place in enumerate(ranking.order[:3].tolist()):
        record = ranking.records[place]
        needed = SHOW_TURN_ABOVE if record.kind == "episode" or position else SHOW_NOTE_ABOVE
        evidence = signals(ranking, position)
        # To a model that cannot read a script, all texts in it look alike.
        is_grounded = evidence["query_trust"] >= 0.5 or evidence["covered"] >= _LEAST_COVERED
        if is_grounded and chance(weights["gate"], evidence) > needed:
            passed.add(float(ranking.scores[place]))
    # A successor takes its predecessor's score, and so passes with it.
    outdated = {ranking.records[place].num for place in ranking.overruled if place in ranking.records}
    hits = current_first(ranking, weights["replaces"], _MOST) if passed else []
    return [hit for hit in hits if hit.score in passed and hit.record.num not in outdated][: query.limit]


def similar(
    indexes: Indexes, embedder: Embedder, record: Record, vectors: Vectors, projects: Sequence[int]
) -> list[Record]:
    """The few other active notes that say nearly the same as `record`, and so may repeat or contradict it."""
    with indexes.use(projects, embedder.id) as (index, db):
        others = index["active"] & ~index["is_turn"] & (index["num"] != record.num)
        if not len(index.space) or not others.any():
            return []
        cosines = semantic.compare(index, vectors[0], background(embedder).vectors, others).rows
        return memories.by_nums(db, index["num"][best(cosines * (cosines > _SIMILAR), 3)].tolist())
