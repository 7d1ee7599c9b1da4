"""Fitting token sequences to a model's window."""

import math
from collections.abc import Sequence

PASSAGE_TOKENS = 120
OVERLAP_TOKENS = 12


def passages(tokens: Sequence[int], size: int = PASSAGE_TOKENS) -> list[Sequence[int]]:
    """The fewest overlapping windows of equal length, at most `size`, that cover every token."""
    if len(tokens) <= size:
        return [tokens]
    count = math.ceil((len(tokens) - OVERLAP_TOKENS) / (size - OVERLAP_TOKENS))
    step = math.ceil((len(tokens) - OVERLAP_TOKENS) / count)
    return [tokens[index * step : (index + 1) * step + OVERLAP_TOKENS] for index in range(count)]


def both_ends(tokens: Sequence[int], size: int) -> Sequence[int]:
    """Shorten a query from the middle: a pasted log has its question before it or after it."""
    return tokens if len(tokens) <= size else [*tokens[: size // 2], *tokens[-(size // 2) :]]
