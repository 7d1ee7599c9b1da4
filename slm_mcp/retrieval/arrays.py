"""The few array operations that the channels share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

NO_ROWS: Rows = np.empty(0, np.intp)
TINY = 1e-6


class Growing:
    """An array that rows can be appended to in amortised constant time."""

    def __init__(self, empty: NDArray[Any]) -> None:
        self._buffer = self.view = empty

    def extend(self, rows: NDArray[Any], expected: int = 0) -> None:
        start, end = len(self.view), len(self.view) + len(rows)
        if end > len(self._buffer):
            room = max(end, expected) * 5 // 4  # the system gives memory only to the part that is written
            self._buffer = np.empty((room, *rows.shape[1:]), self.view.dtype)
            if start:
                self._buffer[:start] = self.view
        self._buffer[start:end] = rows
        self.view = self._buffer[:end]


def best(scores: Floats, count: int) -> Rows:
    """Where the highest positive scores are, best first. Of equal scores the later comes first."""
    # The best of a sample bound the answer from below, which spares sorting most of a large store.
    sample = scores[:: max(len(scores) // (64 * count), 1)]
    floor = np.partition(sample, -count)[-count] if len(sample) > count else 0
    rows = (scores >= floor if floor > 0 else scores > 0).nonzero()[0]
    if len(rows) > 8 * count:
        found = scores[rows]
        rows = rows[found >= np.partition(found, -count)[-count]]
    return rows[scores[rows].argsort(kind="stable")[: -count - 1 : -1]]


def of_peak(scores: Floats) -> Floats:
    return scores / max(float(scores.max(initial=0)), TINY)


def take(values: NDArray[Any], rows: Rows, missing: float = 0) -> NDArray[Any]:
    """`values[rows]`, where row -1 stands for no row."""
    taken: NDArray[Any] = np.where(rows >= 0, values[rows], missing)
    return taken


def softmax(scores: Floats) -> Floats:
    weights: Floats = np.exp(scores - scores.max())
    weights /= weights.sum()
    return weights


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), TINY)
    return scaled


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """Ascending. This and `middle` are for short arrays, where numpy's own spend most of their time on options."""
    ordered = np.sort(values)
    firsts: NDArray[Any] = ordered[run_starts(ordered)]
    return firsts


def middle(values: NDArray[Any]) -> float:
    return float(np.sort(values)[len(values) // 2])


def run_starts(keys: NDArray[Any]) -> Rows:
    """Where each run of equal keys begins."""
    changes = np.empty(len(keys), bool)
    changes[:1] = True
    np.not_equal(keys[1:], keys[:-1], out=changes[1:])
    return changes.nonzero()[0]
