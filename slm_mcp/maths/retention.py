"""Ebbinghaus forgetting, and the tiers that it sorts memories into. Times are in days of work on the project."""

import math
from typing import Literal, NamedTuple

TierName = Literal["active", "warm", "cold", "archive", "forgotten"]


class Tier(NamedTuple):
    name: TierName
    above: float  # retention
    bits: int  # for each coordinate of a vector


TIERS = (
    Tier("active", 0.8, 32),
    Tier("warm", 0.5, 8),
    Tier("cold", 0.2, 4),
    Tier("archive", 0.05, 2),
    Tier("forgotten", -1.0, 0),
)
TIER_OF_BITS = {tier.bits: tier for tier in TIERS}


def strength(base: float, uses: int, importance: float, confirmations: int, salience: float) -> float:
    """S = S₀ (1 + 2 ln(1 + uses) + 1.5 importance + confirmations + 0.5 salience), in the unit of `base`."""
    return base * (1 + 2 * math.log1p(uses) + 1.5 * importance + confirmations + 0.5 * salience)


def retention(days: float, strength: float, trust: float) -> float:
    """R = exp(−(t / S)(1 + 2 (1 − trust))): with no trust, three times as fast as with full trust."""
    return math.exp(-days / strength * (1 + 2 * (1 - trust)))


def tier(retention: float) -> Tier:
    return next(tier for tier in TIERS if retention > tier.above)
