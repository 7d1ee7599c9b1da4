"""English and Chinese words of like meaning, by which "pet" partly matches "dog".

The table is derived from all-MiniLM-L6-v2 and paraphrase-multilingual-MiniLM-L12-v2 (both Apache-2.0) by
benchmarks/recall/relate_words.py.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slm_mcp.text.manner import hashed

TABLE = Path(__file__).with_name("related.npz")


@cache
def _table() -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    with np.load(TABLE) as table:
        return table["keys"], table["neighbours"], table["percents"]


def _places(words: NDArray[np.uint32]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    keys = _table()[0]
    rows = np.minimum(keys.searchsorted(words), len(keys) - 1)
    return rows, keys[rows] == words


def are_common(terms: Iterable[str]) -> NDArray[np.bool_]:
    """Which of the terms are everyday words."""
    return _places(hashed(terms))[1]


def related(words: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
    """For each hashed term a row of hashed terms, and their likeness from 0 (padding) to 1."""
    keys, neighbours, percents = _table()
    rows, known = _places(words)
    likeness = percents[rows] * known[:, None] * np.float32(0.01)
    return keys[neighbours[rows]], likeness
