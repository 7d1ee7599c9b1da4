"""Spreading activation from the best hits, along turns that follow one another and notes that are linked."""

from collections import defaultdict
from operator import itemgetter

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
    shares: dict[int, list[tuple[int, float]]] = {}  # of each row's activation, by the row that gets them
    reached: dict[int, float] = {}
    for _ in range(_ROUNDS):
        reached = defaultdict(float)
        for row, level in active.items():
            if row not in shares:
                edges = [
                    (following.item(row), _FORWARD),
                    (preceding.item(row), _BACKWARD),
                    *linked.get(row, ()),
                ]
                edges = [edge for edge in edges if edge[0] >= 0 and allowed.item(edge[0])]
                shares[row] = [
                    (row, _RETAINED),
                    *((other, _PASSED * weight / len(edges)) for other, weight in edges),
                ]
            for other, share in shares[row]:
                reached[other] += share * level
        active = dict(sorted(reached.items(), key=itemgetter(1), reverse=True)[: 2 * _KEPT])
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
