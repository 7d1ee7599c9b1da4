"""The MLP that scores a candidate: a sum of feature embeddings, a ReLU, and a weighted sum.

It is plain Python, since the command line may not import numpy. benchmarks/secrets/train.py fits the weights.
"""

import struct
from collections.abc import Iterable
from functools import cache
from operator import mul
from pathlib import Path
from zlib import crc32

WEIGHTS = Path(__file__).with_name("secret_model.bin")
HIDDEN = 64
# The number of features, the output bias, then the output weights. Sorted feature hashes follow, and then a
# row for each feature: HIDDEN bytes, with ZERO for a weight of zero.
HEADER = struct.Struct(f"<If{HIDDEN}f")
ZERO = 128
THRESHOLD = 0.0
"""The log-odds above which a candidate is masked."""

_LANES = struct.Struct(f"<{HIDDEN}I")


class _Embeddings(dict[int, int]):
    """Rows by feature hash, each packed on first use into one integer, so that one addition adds a whole row."""

    def __init__(self, keys: tuple[int, ...], rows: bytes) -> None:
        self.row_of = dict(zip(keys, range(0, len(rows), HIDDEN), strict=True))
        self._rows = rows

    def __missing__(self, key: int) -> int:
        start = self.row_of[key]
        packed = self[key] = int.from_bytes(_LANES.pack(*self._rows[start : start + HIDDEN]), "little")
        return packed


@cache
def _weights() -> tuple[_Embeddings, list[float], float]:
    data = WEIGHTS.read_bytes()
    count, bias, *output = HEADER.unpack_from(data)
    keys = struct.unpack_from(f"<{count}I", data, HEADER.size)
    return _Embeddings(keys, data[HEADER.size + 4 * count :]), output, bias


def hashed(features: Iterable[str]) -> set[int]:
    return set(map(crc32, "\0".join(features).encode(errors="replace").split(b"\0")))


def log_odds(features: Iterable[str]) -> float:
    """The log-odds that a candidate with these features is a secret. Unknown features count for nothing."""
    embeddings, output, bias = _weights()
    known = embeddings.row_of.keys() & hashed(features)
    sums = _LANES.unpack(sum(map(embeddings.__getitem__, known)).to_bytes(_LANES.size, "little"))
    zero = ZERO * len(known)
    hidden = [total - zero if total > zero else 0 for total in sums]
    return bias + float(sum(map(mul, hidden, output, strict=False)))


def is_secret(features: Iterable[str]) -> bool:
    return log_odds(features) > THRESHOLD
