"""Candidates in the ranker's order, with their records."""

from dataclasses import dataclass, field, replace

import numpy as np

from slm_mcp.models.embedder import Embedder
from slm_mcp.retrieval.arrays import Floats, Rows, best
from slm_mcp.retrieval.candidates import Candidates, find
from slm_mcp.retrieval.features import matrix
from slm_mcp.retrieval.index import Indexes
from slm_mcp.retrieval.network import Network, shipped
from slm_mcp.retrieval.query import Hit, Query
from slm_mcp.store import memories
from slm_mcp.store.memories import Record

_HOPPED = 4  # kept however they score, since the far end of a chain may share no word with the question


def feature_names() -> list[str]:
    """The columns of `Hit.features`, and of the features that `Query.adjust` is given."""
    return shipped()["ranker"].names


@dataclass(frozen=True)
class Ranking:
    """`order` lists the leading candidates' places, best first. The arrays and dicts are by place."""

    candidates: Candidates
    features: Floats
    learned: Floats  # the ranker's own logits
    scores: Floats  # after `Query.adjust`, and after the cross-encoder on the deep path
    order: Rows
    records: dict[int, Record]
    overruled: dict[int, int]  # the place of the note that a rule knows to prevail
    read: dict[int, float] = field(default_factory=dict)  # the cross-encoder's logits

    def hit(self, place: int) -> Hit:
        pool = self.candidates.pool
        row = int(pool.rows[place])
        channels = {name: ranks[row] for name, ranks in pool.ranks.items() if row in ranks}
        offset = int(self.candidates.columns["passage_place"][place] * len(self.records[place].text))
        return Hit(self.records[place], float(self.scores[place]), self.features[place], channels, offset)

    def quoted_first(self) -> "Ranking":
        if not (quoted := self.candidates.quoted):
            return self
        scores = self.scores.copy()
        scores[quoted] = scores.max() + 0.1 * np.exp(scores[quoted] - scores[quoted].max()) + 0.1
        return self.rescored(scores)

    def rescored(self, scores: Floats) -> "Ranking":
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
        hopped = best(candidates.columns["hopped"], _HOPPED).tolist()
        order = list(dict.fromkeys([*order, *overruled.values(), *hopped]))
        records = {places[record.num]: record for record in memories.by_nums(db, nums[order].tolist())}
    # A memory erased an instant ago can be in the index and not in the snapshot.
    present = np.array(list(records), np.intp)
    return Ranking(candidates, features, learned, scores, present, records, overruled) if records else None
