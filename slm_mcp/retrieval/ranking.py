"""Candidates in the ranker's order, with their records."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from slm_mcp.models.embedder import Embedder
from slm_mcp.retrieval import bridging
from slm_mcp.retrieval.arrays import Floats, Rows, best
from slm_mcp.retrieval.candidates import Candidates, find
from slm_mcp.retrieval.features import matrix
from slm_mcp.retrieval.index import Indexes
from slm_mcp.retrieval.network import Network, shipped
from slm_mcp.retrieval.query import Hit, Query
from slm_mcp.store import memories
from slm_mcp.store.memories import Record

_SEQUELS = 2


def feature_names() -> list[str]:
    """The columns of `Hit.features`, and of the features that `Query.adjust` is given."""
    return shipped()["ranker"].names


@dataclass(frozen=True)
class Ranking:
    """`order` lists the leading candidates' places, best first. The arrays and dicts are by place."""

    candidates: Candidates
    features: Floats
    learned: Floats  # the ranker's own logits
    standing: Floats  # what `Query.adjust` added
    scores: Floats  # their sum, and then the verdict of the cross-encoder on the deep path
    order: Rows
    records: dict[int, Record]
    overruled: dict[int, int]  # the place of the note that a rule knows to prevail
    chain: list[int]  # the places of notes that answer only together
    sequels: list[int]  # the places of notes that tell of a change to something that a leading one names
    read: dict[int, float] = field(default_factory=dict)  # the cross-encoder's logits

    def hit(self, place: int, score: float | None = None, newer: str | None = None) -> Hit:
        record, pool = self.records[place], self.candidates.pool
        offset = int(self.candidates.columns["passage_place"].item(place) * len(record.text))
        channels = partial(pool.found_by, place)
        return Hit(
            record,
            self.scores.item(place) if score is None else score,
            self.features[place],
            channels,
            offset,
            newer,
        )

    def with_chain(self, hits: list[Hit]) -> list[Hit]:
        """The chain's notes follow the first hit."""
        if not self.chain:
            return hits
        later = {hit.record.num: hit for hit in hits[1:]}
        links = [
            later.pop(hit.record.num, hit)
            for hit in map(self.hit, self.chain)
            if hit.record != hits[0].record
        ]
        score = min(max((hit.score for hit in [*links, *later.values()]), default=0), hits[0].score)
        return [hits[0], *(replace(link, score=score) for link in links), *later.values()]

    def quoted_first(self) -> Ranking:
        if not (quoted := self.candidates.quoted):
            return self
        scores = self.scores.copy()
        scores[quoted] = scores.max() + 0.1 * np.exp(scores[quoted] - scores[quoted].max()) + 0.1
        return self.rescored(scores)

    def rescored(self, scores: Floats) -> Ranking:
        return replace(self, scores=scores, order=self.order[np.argsort(-scores[self.order], kind="stable")])


def rank(
    indexes: Indexes, embedder: Embedder | None, query: Query, ranker: Network, keep: int, hops: int = 1
) -> Ranking | None:
    """The best `keep` candidates, or None if no channel found anything."""
    with indexes.use(query.projects, embedder.id if embedder else None) as (index, db):
        candidates = find(index, db, embedder, query, hops)
        if candidates is None:
            return None
        nums = candidates.nums
        features = matrix(candidates.columns, ranker.names, len(nums))
        learned = ranker(features)
        scores = query.adjust(db, nums, features, learned.copy()) if query.adjust else learned
        order = np.argsort(-scores, kind="stable")[:keep].tolist()
        order += candidates.quoted
        places = {num: place for place, num in enumerate(nums.tolist())}
        overruled = {place: candidates.overruled[place] for place in order if place in candidates.overruled}

        columns = candidates.columns
        sequels = best(columns["hopped"] * (columns["change"] > 0) * ~columns["is_turn"], _SEQUELS).tolist()

        def read(wanted: list[int]) -> dict[int, Record]:
            found = memories.by_nums(db, nums[list(dict.fromkeys(wanted))].tolist()) if wanted else []
            return {places[record.num]: record for record in found}

        # A memory erased an instant ago can be in the index and not in the snapshot.
        if not (records := read([*order, *overruled.values(), *sequels])):
            return None
        chain = bridging.chain(candidates, records)
        records |= read([place for place in chain if place not in records])
    chain = chain if records.keys() >= set(chain) else []
    sequels, present = [place for place in sequels if place in records], np.array(list(records))
    return Ranking(
        candidates, features, learned, scores - learned, scores, present, records, overruled, chain, sequels
    )
