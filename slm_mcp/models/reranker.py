"""The cross-encoder, which reads a question and a passage together."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from slm_mcp.models.encoder import Encoder
from slm_mcp.models.fetch import ModelError, Progress, fetch
from slm_mcp.models.passages import both_ends

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

_QUERY_TOKENS = 48
_PAIR_TOKENS = 144  # bounds the time of one pair


class Reranker(Protocol):
    def scores(self, query: str, passages: Sequence[str]) -> NDArray[np.float32]:
        """One logit for each passage: positive where it seems to answer the query."""


def load_reranker(name: str, cache: Path, threads: int = 2, progress: Progress | None = None) -> Reranker:
    folder, card = fetch(name, cache, progress)
    encoder = Encoder(folder, threads) if card.sizes else None
    if encoder is None or encoder.run([], []).shape != (1,):
        raise ModelError(f"{name} is not a BERT cross-encoder with one output; try {DEFAULT_RERANKER}.")
    return _CrossEncoder(encoder)


class _CrossEncoder:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def scores(self, query: str, passages: Sequence[str]) -> NDArray[np.float32]:
        asked = both_ends(self._encoder.tokenize(query), _QUERY_TOKENS)
        room = _PAIR_TOKENS - len(asked)
        texts = [self._encoder.tokenize(text)[:room] for text in passages]
        return np.array(self._encoder.each(partial(self._encoder.run, asked), texts), np.float32).ravel()
