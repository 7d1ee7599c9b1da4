"""A project's passage vectors, compared after their common direction is taken away.

Raw cosines differ wildly between models (unrelated texts score 0.1 in one and 0.8 in another). Centred on
the store's mean they are alike, so one ranker serves any model.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from slm_mcp.models.embedder import Embedder
from slm_mcp.retrieval.arrays import Floats, Growing, Rows, unit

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


@lru_cache(maxsize=2)
def background(embedder: Embedder) -> Background:
    vectors = np.concatenate(embedder.documents([*_ORDINARY, _TRANSLATED]))
    centred = unit(vectors - vectors[:-1].mean(axis=0))
    return Background(vectors[:-1], bool(centred[0] @ centred[-1] > 0.7))


class Space:
    def __init__(self) -> None:
        self.vectors = Growing(np.empty((0, 0), np.float32))
        self.owners = Growing(np.empty(0, np.int32))  # each passage's row; -1 once it is out of date
        self.mean: Floats = np.zeros(0, np.float32)
        self._scales = Growing(np.empty(0, np.float32))  # 1 / |vector - mean|
        self._centred_on = 0

    def __len__(self) -> int:
        return len(self.owners.view)

    def append(self, owners: Rows, vectors: Floats) -> None:
        self.owners.extend(owners)
        self.vectors.extend(vectors)

    def drop(self, first: int, count: int) -> None:
        self.owners.view[first : first + count] = -1
        self.vectors.view[first : first + count] = 0

    def replace(self, first: int, vectors: Floats) -> None:
        place = slice(first, first + len(vectors))
        self.vectors.view[place] = vectors
        if len(known := self._scales.view[place]):
            known[:] = self._scale(vectors[: len(known)])

    def centre(self, ordinary: Floats) -> None:
        """Bring the mean and the scales up to date. The mean moves only when the store has grown a little."""
        vectors = self.vectors.view
        if len(self) > self._centred_on * (1 + _RECENTRE_GROWTH):
            live = int((self.owners.view >= 0).sum())
            total = np.ones(len(self), np.float32) @ vectors + ordinary.sum(axis=0)
            self.mean = total / (live + len(ordinary))
            self._scales, self._centred_on = Growing(np.empty(0, np.float32)), len(self)
        if len(self._scales.view) < len(self):
            self._scales.extend(self._scale(vectors[len(self._scales.view) :]))

    def _scale(self, vectors: Floats) -> Floats:
        scales: Floats = np.maximum(1 - 2 * (vectors @ self.mean) + self.mean @ self.mean, 1e-4) ** -0.5
        return scales

    def direction(self, vectors: Floats) -> Floats:
        return unit(vectors - self.mean)

    def cosines(self, direction: Floats) -> Floats:
        """Of every passage with a centred unit vector."""
        cosines: Floats = (self.vectors.view @ direction - self.mean @ direction) * self._scales.view
        return cosines

    def centred(self, passages: Rows) -> Floats:
        """Unit vectors; zeros for passage -1."""
        scales = self._scales.view[passages] * (passages >= 0)
        vectors: Floats = (self.vectors.view[passages] - self.mean) * scales[:, None]
        return vectors
