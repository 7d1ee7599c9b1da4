"""Learning corrections to a ranker from which results were preferred, and testing them on held-back signals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

LEAST_SIGNALS = 15

_RIDGE = 2.0
_NEWTON_STEPS = 6
_FOLDS = 5
_LEAST_SLOPE = 0.5
# In standard errors. The second is strict because the question is asked anew after every signal.
_BEATS_SHIPPED = 1.65
_BEATS_CHANCE = 3.5


class Signal(NamedTuple):
    """Of the results shown, the one at `place` was better than the rest, or with a negative weight, worse."""

    scores: NDArray[np.float32]  # the shipped ranker's, as logits
    features: NDArray[np.float32]
    place: int
    weight: float


class Trial(NamedTuple):
    """The share of held-back pairs that each ranker puts in the user's order."""

    shipped: float
    adapted: float
    weights: Floats | None  # to add to the shipped score, if they have earned it


def trial(signals: Sequence[Signal]) -> Trial:
    if len(signals) < LEAST_SIGNALS:
        return Trial(0.0, 0.0, None)
    pairs = [_pairs(signal) for signal in signals]
    owner = np.repeat(np.arange(len(signals)), [len(rows) for rows in pairs])
    rows = np.concatenate(pairs)
    share = 1 / np.bincount(owner)[owner]
    weight = share * np.abs([signal.weight for signal in signals])[owner]
    margins = rows[:, 0].copy()
    for fold in range(_FOLDS):
        held = owner % _FOLDS == fold
        margins[held] += rows[held, 1:] @ _fit(rows[~held], weight[~held])
    shipped, adapted = (
        np.bincount(owner, share * (np.sign(m) + 1) / 2).astype(float) for m in (rows[:, 0], margins)
    )
    is_better = _z(adapted - shipped) > _BEATS_SHIPPED and _z(adapted - 0.5) > _BEATS_CHANCE
    return Trial(float(shipped.mean()), float(adapted.mean()), _fit(rows, weight) if is_better else None)


def _pairs(signal: Signal) -> Floats:
    """Better less worse, a row for each pair: first the score, then the features."""
    table = np.column_stack([signal.scores, signal.features]).astype(np.float64)
    differences: Floats = (table[signal.place] - np.delete(table, signal.place, axis=0)) * np.sign(
        signal.weight
    )
    return differences


def _fit(rows: Floats, weight: Floats) -> Floats:
    """Ridge logistic regression by Newton's method.

    The score has a free slope, which soaks up mere noise in the signals. Otherwise the features would be bent
    to cancel the score.
    """
    scale = np.maximum(np.sqrt(np.mean(rows**2, axis=0)), 1e-3)
    scaled = rows / scale
    ridge = np.full(rows.shape[1], _RIDGE)
    ridge[0] /= 10
    fitted = np.zeros(rows.shape[1])
    for _ in range(_NEWTON_STEPS):
        missed = (1 - np.tanh(scaled @ fitted / 2)) / 2
        curvature = (scaled.T * (weight * missed * (1 - missed))) @ scaled + np.diag(ridge)
        fitted += np.linalg.solve(curvature, scaled.T @ (weight * missed) - ridge * fitted)
    fitted /= scale
    corrections: Floats = fitted[1:] / max(fitted[0], _LEAST_SLOPE)
    return corrections


def _z(values: NDArray[np.floating]) -> float:
    return float(values.mean() * np.sqrt(len(values)) / max(float(values.std(ddof=1)), 1e-9))
