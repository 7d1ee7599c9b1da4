"""The learned models: each is a linear term plus one small hidden layer, over features with names."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from slm_mcp.retrieval.arrays import Floats

WEIGHTS = Path(__file__).with_name("weights.npz")
PARTS = ("linear", "hidden", "hidden_bias", "output", "bias")


@dataclass(frozen=True)
class Network:
    names: list[str]
    linear: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    bias: Floats

    def __call__(self, features: Floats) -> Floats:
        """A logit for each row of `features`, whose columns follow `names`."""
        units = np.maximum(features @ self.hidden + self.hidden_bias, 0)
        logits: Floats = features @ self.linear + units @ self.output + self.bias
        return logits

    def chances(self, features: Floats) -> Floats:
        chances: Floats = 1 / (1 + np.exp(-self(features).clip(-30, 30)))
        return chances


Weights = dict[str, Network]


@cache
def shipped() -> Weights:
    """The networks that benchmarks/recall/fit.py wrote, by job."""
    with np.load(WEIGHTS) as stored:
        names = json.loads(stored["names"].tobytes())
        return {job: Network(names[job], *(stored[f"{job}.{part}"] for part in PARTS)) for job in names}
