"""What is asked of a search, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from slm_mcp.retrieval.arrays import Floats
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record

Depth = Literal["auto", "light", "deep"]

Adjust = Callable[[Connection, NDArray[np.int64], Floats, Floats], Floats]
"""From the candidates' numbers, features and scores, to new scores. Scores are logits: +0.7 doubles the odds."""


@dataclass(frozen=True)
class Query:
    text: str
    projects: Sequence[int]
    now: datetime  # in the user's zone
    limit: int | None = None
    depth: Depth = "auto"
    since: float | None = None
    until: float | None = None
    as_of: float | None = None
    adjust: Adjust | None = None
    without: frozenset[str] = frozenset()  # channels and stages to leave out, to measure what they add
    hidden: frozenset[int] = frozenset()  # memories to leave out, by number


@dataclass(frozen=True)
class Hit:
    record: Record
    score: float
    features: Floats  # named by `ranking.feature_names()`
    channels: Callable[[], dict[str, int]]  # its rank, from 1, in each channel that found it
    offset: int = 0  # about where in its text the passage that matched best begins
    newer: str | None = None  # the id of a later note that seems to replace it


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    confidence: float  # the chance that one of the first five hits holds what was asked for
    depth: Literal["light", "deep"] = "light"
    route: str = "plain"
    steps: list[str] = field(default_factory=list)  # the hops and retries, ending with why the search stopped
