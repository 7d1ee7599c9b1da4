"""Memories that name the query's people, files, symbols and technologies, and hops from there."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from slm_mcp.retrieval.arrays import Floats, Rows, best, of_peak
from slm_mcp.retrieval.channels.keyword import rarity
from slm_mcp.retrieval.index import Index
from slm_mcp.store import memories
from slm_mcp.store.database import Connection
from slm_mcp.text.entities import Entity, entities

_SEEDS = 2
_SEED_CHARACTERS = 500
_BRIDGES = 6  # entities followed in one hop
_COMMON = 25  # an entity in more memories than this links nothing in particular
_FADING = 0.6


def mentions(index: Index, db: Connection, entity: Entity) -> Rows:
    holders = [index.postings(db, term)[0] for term in entity.terms]
    return reduce(lambda one, other: np.intersect1d(one, other, assume_unique=True), holders)


def named(index: Index, db: Connection, asked: Sequence[Entity]) -> Floats:
    """The share of the query's entities that each memory names, the rare ones counting more."""
    shares = np.zeros(len(index), np.float32)
    found = [mentions(index, db, entity) for entity in asked]
    weights = rarity(np.array([len(rows) for rows in found]), len(index))
    for rows, weight in zip(found, weights / max(float(weights.sum()), 1e-6), strict=True):
        shares[rows] += weight
    return shares


def hop(
    index: Index, db: Connection, asked: Sequence[Entity], start: Floats, hops: int
) -> tuple[Floats, list[str]]:
    """Follow the other entities of the best memories. Gives each memory's share, and the hops in words."""
    reached = np.zeros(len(index), np.float32)
    followed, steps = {entity.terms for entity in asked}, []
    frontier = of_peak(start)
    for number in range(1, hops + 1):
        seeds = best(frontier, _SEEDS)
        strength = dict(zip(index["num"][seeds].tolist(), frontier[seeds].tolist(), strict=True))
        frontier = np.zeros(len(index), np.float32)
        for record in memories.by_nums(db, list(strength)):
            bridges = [
                each for each in entities(record.text[:_SEED_CHARACTERS]) if each.terms not in followed
            ]
            for entity in bridges[:_BRIDGES]:
                followed.add(entity.terms)
                if 1 < len(rows := mentions(index, db, entity)) <= _COMMON:
                    others = rows[index["num"][rows] != record.num]
                    frontier[others] += _FADING * strength[record.num] / np.sqrt(len(others))
                    steps.append(f"hop {number}: from {record.id} by {entity.name} to {len(others)} more")
        reached = np.maximum(reached, frontier)
    return reached, steps
