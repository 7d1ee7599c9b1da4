"""FRQAD: the Fisher-Rao distance between vectors, each taken as a Gaussian as wide as its quantisation error."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slm_mcp.maths.turboquant import DISTORTION

Floats = NDArray[np.floating[Any]]


def variances(bits: Iterable[int]) -> Floats:
    """d s² = d s₀² + D. An exact vector is given the width of a random unit vector: d s₀² = 1."""
    return np.array([1 + DISTORTION[width] for width in bits], np.float32)


def distance(query: Floats, vectors: Floats, variances: Floats) -> Floats:
    """From an exact query to each row: d² = 2 Σ arccosh²(1 + ((m₁ − m₂)² + 2 (s₁ − s₂)²) / (4 s₁ s₂))."""
    exact, widths = len(query) ** -0.5, np.sqrt(variances[:, None] / len(query))
    apart = (np.square(vectors - query) + 2 * np.square(widths - exact)) / (4 * exact * widths)
    distances: Floats = np.sqrt(2 * np.square(np.arccosh(1 + apart)).sum(axis=1))
    return distances


def as_cosine(query: Floats, vectors: Floats, variances: Floats) -> Floats:
    """The cosine at which an exact unit vector would be as far away, so that all precisions share one scale."""
    if_exact = np.maximum(distance(query, vectors, np.ones_like(variances)), 1e-9)
    stretch = distance(query, vectors, variances) / if_exact
    cosines: Floats = 1 - np.square(vectors - query).sum(axis=1) * np.square(stretch) / 2
    return cosines
