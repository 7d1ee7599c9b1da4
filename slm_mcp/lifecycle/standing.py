"""What a memory's life adds to its rank: the trust in its source, its importance, and how far it has faded."""

import math

import numpy as np
from numpy.typing import NDArray

from slm_mcp.ingest.saving import Draft
from slm_mcp.retrieval.arrays import Floats
from slm_mcp.retrieval.query import Adjust
from slm_mcp.store import usage
from slm_mcp.store.database import Connection
from slm_mcp.store.trust import USER, Trust, called_wrong

# Logits, small enough to settle only a near tie. A forgotten memory has lost its vector, which costs it more.
_FADED = {32: 0.0, 8: -0.05, 4: -0.1, 2: -0.15, 0: -0.15}
_IMPORTANCE = 0.6
_WRONG = -2.0


def adjustment(learnt: Floats | None) -> Adjust:
    """The priors, and what has been learnt from the user's feedback, if anything."""
    return lambda db, nums, features, scores: (
        scores + priors(db, nums) + (0 if learnt is None else features @ learnt)
    )


def priors(db: Connection, nums: NDArray[np.int64]) -> Floats:
    """A turn is evidence of what was said, whoever said it, so trust weighs on notes alone."""
    found = usage.standing(db, nums.tolist())
    trust, wrong = Trust(db), called_wrong(db, nums.tolist())
    doubts = {
        source: math.log(trust.of(source or USER) / trust.of(USER)) for source in {row[0] for row in found}
    }
    return np.array(
        [
            doubts[source]
            + _IMPORTANCE * (importance - Draft.importance)
            + _FADED[bits]
            + _WRONG * (num in wrong)
            for num, (source, importance, bits) in zip(nums.tolist(), found, strict=True)
        ],
        np.float32,
    )
