"""Spreading activation from the best hits, along turns that follow one another and notes that are linked."""

from collections import defaultdict

import numpy as np

from slm_mcp.retrieval.arrays import Floats, Mask, best
from slm_mcp.retrieval.index import Index
from slm_mcp.store import links
from slm_mcp.store.database import Connection

_ROUNDS, _KEPT = 3, 20
_RETAINED, _PASSED = 0.5, 0.8
_FORWARD, _BACKWARD, _LINKED = 1.0, 0.6, 1.0  # an answer follows its question


def activation(index: Index, db: Connection, start: Floats, allowed: Mask) -> Floats:
    """Rounds of u_j = 0.5 a_j + 0.8 Σ w_ij a_i / deg(i), keeping the strongest after each."""
    seeds = best(start, _KEPT)
    active = dict(zip(seeds.tolist(), (start[seeds] ** 3).tolist(), strict=True))
    linked = _linked(index, db, index["num"][seeds].tolist())
    following, preceding = index["next"], index["previous"]
    reached: dict[int, float] = {}
    for _ in range(_ROUNDS):
        reached = defaultdict(float)
        for row, level in active.items():
            edges = [(following.item(row), _FORWARD), (preceding.item(row), _BACKWARD), *linked.get(row, ())]
            edges = [(other, weight) for other, weight in edges if other >= 0 and allowed[other]]
            reached[row] += _RETAINED * level
            for other, weight in edges:
                reached[other] += _PASSED * weight * level / len(edges)
        active = dict(sorted(reached.items(), key=lambda item: -item[1])[: 2 * _KEPT])
    levels = np.zeros(len(index), np.float32)
    levels[list(reached)] = list(reached.values())
    return levels


def _linked(index: Index, db: Connection, nums: list[int]) -> dict[int, list[tuple[int, float]]]:
    edges = defaultdict(list)
    for pair in links.touching(db, nums):
        rows, here = index.locate(np.array(pair))
        if here.all():
            one, other = rows.tolist()
            edges[one].append((other, _LINKED))
            edges[other].append((one, _LINKED))
    return edges
