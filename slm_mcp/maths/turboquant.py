"""TurboQuant (Zandieh et al., 2025): rotate at random, then quantise each coordinate by itself.

After the rotation every coordinate of a unit vector is close to N(0, 1/d), so one Lloyd-Max codebook fits all.
"""

import functools
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

DISTORTION = {32: 0.0, 8: 4.1e-5, 4: 0.0095, 2: 0.1175}
"""The expected squared error of a unit vector, by bits for each coordinate."""

_SEED = 0x736C6D  # stored codes depend on it
_ROUNDS = 600
_SCALE_BYTES = 4


@functools.cache
def codebook(bits: int) -> Floats:
    """The Lloyd-Max centroids for N(0, 1), ascending."""
    # Fine quantisers space their levels as N(0, 3) does (Panter and Dite), which is nearly the answer.
    levels = 1 << bits
    centroids = np.array([NormalDist(0, 3**0.5).inv_cdf((level + 0.5) / levels) for level in range(levels)])
    cdf = NormalDist().cdf
    for _ in range(_ROUNDS * 16 // max(levels, 16)):
        edges = np.concatenate([[-np.inf], (centroids[1:] + centroids[:-1]) / 2, [np.inf]])
        density = np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi)
        centroids = -np.diff(density) / np.diff([cdf(edge) for edge in edges.tolist()])
    return centroids.astype(np.float32)


@functools.cache
def rotation(dimensions: int) -> Floats:
    """A random orthogonal matrix. NumPy never changes RandomState's stream, so the seed stands in for it."""
    q, r = np.linalg.qr(np.random.RandomState(_SEED).standard_normal((dimensions, dimensions)))
    matrix: Floats = (q * np.sign(np.diag(r))).astype(np.float32)
    return matrix


def encode(vectors: Floats, bits: int) -> NDArray[np.uint8]:
    """One row of bytes for each vector, of any length: a scale, then the packed codes."""
    count, dimensions = vectors.shape
    rotated = vectors @ rotation(dimensions)
    squares = np.square(rotated).sum(axis=1, keepdims=True)
    centroids = codebook(bits)
    standard = rotated * np.sqrt(dimensions / np.maximum(squares, 1e-20))
    codes = np.searchsorted((centroids[1:] + centroids[:-1]) / 2, standard)
    # Centroids shrink a vector. This scale undoes that, so that inner products with it are unbiased.
    scale = squares / np.maximum((centroids[codes] * rotated).sum(axis=1, keepdims=True), 1e-20)
    shifts = np.arange(0, 8, bits)
    padded = np.pad(codes, ((0, 0), (0, -dimensions % len(shifts))))
    packed = (padded.reshape(count, -1, len(shifts)) << shifts).sum(axis=2).astype(np.uint8)
    return np.hstack([scale.astype("<f4").view(np.uint8), packed])


def decode(rows: NDArray[np.uint8], bits: int, dimensions: int) -> Floats:
    scale = np.ascontiguousarray(rows[:, :_SCALE_BYTES]).view("<f4")
    values = _values_of_byte(bits).take(rows[:, _SCALE_BYTES:], axis=0).reshape(len(rows), -1)
    vectors: Floats = (values[:, :dimensions] * scale) @ rotation(dimensions).T
    return vectors


@functools.cache
def _values_of_byte(bits: int) -> Floats:
    values: Floats = codebook(bits)[(np.arange(256)[:, None] >> np.arange(0, 8, bits)) & ((1 << bits) - 1)]
    return values
