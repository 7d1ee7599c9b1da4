"""Memories from the days that the query names, or that tell of those days."""

from collections.abc import Sequence

import numpy as np

from slm_mcp.retrieval.arrays import Floats, Mask, Rows
from slm_mcp.retrieval.index import Index
from slm_mcp.text.dates import Period

DAY = 86400.0


def dated(index: Index, periods: Sequence[Period], slack: float = DAY) -> Mask:
    """People tell of a thing a little before or after it, so the days at each side count too."""
    at, found = index["at"], np.zeros(len(index), bool)
    for start, end in {period[:2] for period in periods}:
        found |= (at >= start - slack) & (at < end + 3 * slack)
        found |= (index["told_start"] < end) & (index["told_end"] > start)
    return found


def features(index: Index, periods: Sequence[Period], rows: Rows) -> dict[str, Floats]:
    starts, ends = (np.array([period[side] for period in periods] or [0.0])[:, None] for side in (0, 1))
    at, told_start, told_end = (index[name][rows].astype(float) for name in ("at", "told_start", "told_end"))
    early, late = (starts - at) / DAY, (at - ends) / DAY
    gap = np.maximum(np.maximum(early, late), 0)
    inside = (gap == 0) & bool(periods)
    overlap = np.maximum(np.minimum(ends, told_end) - np.maximum(starts, told_start), 0)
    return {
        "in_period": inside.max(axis=0),
        "in_short_period": (inside * (1 + (ends - starts) / DAY) ** -0.5).max(axis=0),
        "near_period": np.exp(-gap.min(axis=0) / 2) * bool(periods),
        "around_period": np.exp(-gap.min(axis=0) / 20) * bool(periods),
        "soon_after_period": (np.exp(-gap / 7) * (late > 0)).max(axis=0) * bool(periods),
        "tells_of_period": np.sqrt(overlap / np.maximum(told_end - told_start, DAY)).max(axis=0),
        "tells_of_a_date": told_end > 0,
    }
