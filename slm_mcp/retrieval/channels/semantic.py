"""Nearest vectors. A memory scores as its best passage."""

from dataclasses import dataclass

import numpy as np

from slm_mcp.maths import frqad
from slm_mcp.retrieval.arrays import NO_ROWS, Floats, Mask, Rows, best
from slm_mcp.retrieval.index import Index

_SPREAD_SAMPLE = 2000
_MEASURED_AGAIN = 100


@dataclass(frozen=True)
class Nearness:
    direction: Floats  # the query's centred unit vector
    passages: Floats  # the cosine of each passage
    rows: Floats  # of each memory; 0 if it is negative, or the memory has no vector or is not allowed
    spread: float  # the standard deviation of the cosine among unrelated texts


def absent(index: Index) -> Nearness:
    nothing = np.zeros(0, np.float32)
    return Nearness(nothing, nothing, np.zeros(len(index), np.float32), 1.0)


def compare(index: Index, vector: Floats, ordinary: Floats, allowed: Mask) -> Nearness:
    space = index.space
    space.centre(ordinary)
    direction = space.direction(vector)
    passages = space.cosines(direction)
    rows = np.zeros(len(index) + 1, np.float32)  # the last takes the passages that are out of date
    np.maximum.at(rows, space.owners.view, passages)
    sample = np.concatenate(
        [passages[:: len(passages) // _SPREAD_SAMPLE + 1], space.direction(ordinary) @ direction]
    )
    return Nearness(direction, passages, rows[:-1] * allowed, max(float(sample.std()), 0.02))


def discount_coarse(index: Index, nearness: Nearness) -> None:
    """Measure the leading compressed memories by FRQAD, which doubts a match as far as its vector is blurred."""
    rows = best(nearness.rows, _MEASURED_AGAIN)
    if len(rows := rows[index["bits"][rows] < 32]):
        vectors = index.space.centred(best_passages(index, nearness, rows)[0])
        variances = frqad.variances(index["bits"][rows].tolist())
        nearness.rows[rows] = np.maximum(frqad.as_cosine(nearness.direction, vectors, variances), 0)


def best_passages(index: Index, nearness: Nearness, rows: Rows) -> tuple[Rows, Floats, Floats]:
    """For each row: its best passage (-1 if it has none), and the cosine of its first and its average one."""
    first, counts = index["first_passage"][rows], index["passages"][rows]
    if not len(nearness.passages) or not counts.any():
        return np.full(len(rows), -1, NO_ROWS.dtype), np.zeros(len(rows)), np.zeros(len(rows))
    offsets = np.arange(counts.max())
    owned = offsets < counts[:, None]
    cosines = nearness.passages[np.where(owned, first[:, None] + offsets, 0)] * owned
    chosen = first + np.where(owned, cosines, -2).argmax(axis=1)
    return chosen, cosines[:, 0], cosines.sum(axis=1) / np.maximum(counts, 1)
