"""English words of like meaning, by which "pet" partly matches "dog".

The table is derived from all-MiniLM-L6-v2 (Apache-2.0) by benchmarks/recall/relate_words.py.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TABLE = Path(__file__).with_name("related.npz")


@cache
def _table() -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    with np.load(TABLE) as table:
        return table["keys"], table["neighbours"], table["percents"]


def related(words: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
    """For each hashed term a row of hashed terms, and their likeness from 0 (padding) to 1."""
    keys, neighbours, percents = _table()
    rows = np.minimum(np.searchsorted(keys, words), len(keys) - 1)
    likeness = percents[rows] * (keys[rows] == words)[:, None] * np.float32(0.01)
    return keys[neighbours[rows]], likeness
