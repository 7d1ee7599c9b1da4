"""Texts as unit vectors, one for each passage."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from slm_mcp.models.encoder import Encoder
from slm_mcp.models.fetch import Card, Progress, fetch
from slm_mcp.models.passages import PASSAGE_TOKENS, both_ends, passages
from slm_mcp.models.torch_embedder import TorchEmbedder

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L12-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Embedder(Protocol):
    """Safe to call from several threads. Only vectors made under the same `id` can be compared."""

    id: str
    dimensions: int

    def query(self, text: str) -> NDArray[np.float32]:
        """One unit vector."""

    def documents(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """One [passages, dimensions] array of unit vectors for each text."""


def load_embedder(name: str, cache: Path, threads: int = 2, progress: Progress | None = None) -> Embedder:
    """Load a Hugging Face model or a folder, preparing it in `cache` on first use."""
    folder, card = fetch(name, cache, progress)
    if not card.sizes:
        return TorchEmbedder(Path(name).name, card, threads)
    return OnnxEmbedder(Path(name).name, card, Encoder(folder, threads))


class OnnxEmbedder:
    def __init__(self, name: str, card: Card, encoder: Encoder) -> None:
        self.id = f"{name}@{card.digest}/int8-{card.pooling}-{PASSAGE_TOKENS}"
        self.dimensions = card.dimensions
        self._pooling = card.pooling
        self._encoder = encoder
        self._query_prefix = encoder.tokenize(card.query_prefix)
        self._document_prefix = encoder.tokenize(card.document_prefix)
        self._size = min(PASSAGE_TOKENS, card.window - 2 - len(self._document_prefix))

    def query(self, text: str) -> NDArray[np.float32]:
        return self._embed([*self._query_prefix, *both_ends(self._encoder.tokenize(text), self._size)])

    def documents(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        windows = [passages(self._encoder.tokenize(text), self._size) for text in texts]
        sequences = [[*self._document_prefix, *part] for parts in windows for part in parts]
        vectors = iter(self._encoder.each(self._embed, sequences))
        return [np.stack([next(vectors) for _ in parts]) for parts in windows]

    def _embed(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        hidden = self._encoder.run(tokens)
        pooled = hidden[0] if self._pooling == "first" else hidden.mean(axis=0)
        unit: NDArray[np.float32] = pooled / np.linalg.norm(pooled)
        return unit
