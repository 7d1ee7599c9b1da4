"""A project's passage vectors, compared after their common direction is taken away.

Raw cosines differ wildly between models (unrelated texts score 0.1 in one and 0.8 in another). Centred on
the store's mean they are alike, so one ranker serves any model.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import simsimd
from numpy.typing import NDArray

from slm_mcp.models.embedder import Embedder
from slm_mcp.retrieval.arrays import TINY, Floats, Growing, Rows, unit

# These stand in for the rest of the store while it is too small to have a mean of its own.
_ORDINARY = (
    "The cat is sleeping in the kitchen.",
    "We decided to keep the old build script.",
    "Tests must pass before a change is merged.",
    "The request failed with a timeout error.",
    "I went to see my sister last weekend.",
    "The function returns a list of users.",
    "The meeting was moved to the afternoon.",
    "Settings are read from a file at start-up.",
    "Thanks, that sounds good to me!",
    "The page loads slowly on a phone.",
    "Prices went up again this year.",
    "Old rows are deleted from the table every night.",
)
_TRANSLATED = "猫正在厨房里睡觉。"  # the first of them
_RECENTRE_GROWTH = 0.02


class Background(NamedTuple):
    vectors: Floats
    is_multilingual: bool


_BACKGROUNDS: WeakKeyDictionary[Embedder, Background] = WeakKeyDictionary()


def background(embedder: Embedder) -> Background:
    if embedder not in _BACKGROUNDS:
        vectors = np.concatenate(embedder.documents([*_ORDINARY, _TRANSLATED]))
        centred = unit(vectors - vectors[:-1].mean(axis=0))
        _BACKGROUNDS[embedder] = Background(vectors[:-1], bool(centred[0] @ centred[-1] > 0.7))
    return _BACKGROUNDS[embedder]


class Space:
    """Vectors are held at 8 bits, which a scan reads four times as fast and which moves a cosine by under 0.002."""

    def __init__(self) -> None:
        self.owners = Growing(np.empty(0, np.int32))  # each passage's row; -1 once it is out of date
        self.mean: Floats = np.zeros(0, np.float32)
        self._codes = Growing(np.empty((0, 0), np.int8))
        self._steps = Growing(np.empty(0, np.float32))  # a vector is its codes times its step
        self._scales = Growing(np.empty(0, np.float32))  # 1 / |vector - mean|
        self._total: Floats | float = 0.0
        self._centred_on = 0

    def __len__(self) -> int:
        return len(self.owners.view)

    def append(self, owners: Rows, vectors: Floats, expected: int = 0) -> None:
        """`expected` is how many passages there will be in all, if more are about to follow."""
        codes, steps = _quantised(vectors)
        self.owners.extend(owners)
        self._codes.extend(codes, expected)
        self._steps.extend(steps)
        self._total += (np.ones(len(vectors), np.float32) @ vectors).astype(float)

    def drop(self, first: int, count: int) -> None:
        if count:
            self.replace(first, np.zeros((count, self._codes.view.shape[1]), np.float32))
            self.owners.view[first : first + count] = -1

    def replace(self, first: int, vectors: Floats) -> None:
        place = slice(first, first + len(vectors))
        self._total += vectors.sum(axis=0) - self._steps.view[place] @ self._codes.view[place]
        self._codes.view[place], self._steps.view[place] = _quantised(vectors)
        if len(known := self._scales.view[place]):
            known[:] = self._scale(slice(first, first + len(known)))

    def centre(self, ordinary: Floats) -> None:
        """Bring the mean and the scales up to date. The mean moves only when the store has grown a little."""
        if len(self) > self._centred_on * (1 + _RECENTRE_GROWTH):
            count = np.count_nonzero(self.owners.view >= 0) + len(ordinary)
            self.mean = ((self._total + ordinary.sum(axis=0)) / count).astype(np.float32)
            self._scales, self._centred_on = Growing(np.empty(0, np.float32)), len(self)
        if len(self._scales.view) < len(self):
            self._scales.extend(self._scale(slice(len(self._scales.view), None)))

    def _scale(self, place: slice) -> Floats:
        squares = 1 - 2 * self._products(self.mean, place) + self.mean @ self.mean
        scales: Floats = 1 / np.sqrt(np.maximum(squares, 1e-4))
        return scales

    def _products(self, vector: Floats, place: slice = slice(None)) -> Floats:
        code, step = _quantised(vector[None])
        found = simsimd.cdist(code, self._codes.view[place], metric="dot", out_dtype="float32")
        products: Floats = np.asarray(found).ravel() * self._steps.view[place]
        products *= step[0]
        return products

    def direction(self, vectors: Floats) -> Floats:
        return unit(vectors - self.mean)

    def cosines(self, direction: Floats) -> Floats:
        """Of every passage with a centred unit vector."""
        cosines = self._products(direction)
        cosines -= self.mean @ direction
        cosines *= self._scales.view
        return cosines

    def centred(self, passages: Rows) -> Floats:
        """Unit vectors; zeros for passage -1."""
        scales = self._scales.view[passages] * (passages >= 0)
        vectors: Floats = self._codes.view[passages].astype(np.float32)
        vectors *= self._steps.view[passages][:, None]
        vectors -= self.mean
        vectors *= scales[:, None]
        return vectors


def _quantised(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    steps = np.maximum(np.abs(vectors).max(axis=1), TINY) / 127
    scaled = vectors * (1 / steps)[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), steps
