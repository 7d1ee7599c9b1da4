"""Pattern completion: the query settles on what its best matches have in common."""

import numpy as np

from slm_mcp.retrieval.arrays import Floats, softmax, unit


def recalled(patterns: Floats, direction: Floats, bias: Floats) -> Floats:
    """Each pattern's cosine with x' = Xᵀ softmax(β (X q + bias)) (Ramsauer et al. 2020).

    For unit vectors β is √d. A pattern's own share is left out, or it would only confirm itself.
    """
    weights = softmax(np.sqrt(len(direction)) * (patterns @ direction + bias) / 2).astype(np.float32)
    others = unit(weights @ patterns - weights[:, None] * patterns)
    cosines: Floats = np.einsum("ij,ij->i", patterns, others)
    return cosines
