"""Pattern completion: the query settles on what its best matches have in common."""

import numpy as np

from slm_mcp.retrieval.arrays import TINY, Floats, softmax


def recalled(patterns: Floats, direction: Floats, bias: Floats) -> Floats:
    """Each pattern's cosine with x' = Xᵀ softmax(β (X q + bias)) (Ramsauer et al. 2020).

    For unit vectors β is √d. A pattern's own share is left out, or it would only confirm itself.
    """
    weights = softmax(np.sqrt(len(direction)) * (patterns @ direction + bias) / 2).astype(np.float32)
    settled = weights @ patterns
    along, squares = patterns @ settled, np.einsum("ij,ij->i", patterns, patterns)
    # The squared length of x' less a pattern's share, without forming that vector for each.
    lengths = np.maximum(settled @ settled - 2 * weights * along + weights**2 * squares, TINY)
    cosines: Floats = (along - weights * squares) / np.sqrt(lengths)
    return cosines
