"""Any other embedding model, through the optional sentence-transformers package."""

import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from slm_mcp.models.fetch import Card, ModelError
from slm_mcp.models.passages import PASSAGE_TOKENS, both_ends, passages


class TorchEmbedder:
    def __init__(self, name: str, card: Card, threads: int) -> None:
        try:
            import torch
            from sentence_transformers import SentenceTransformer
        except ImportError as error:
            raise ModelError(
                f"{name} is not a BERT model; to run it, install slm again as '.[sentence-transformers]'."
            ) from error
        torch.set_num_threads(threads)
        try:
            self._model = SentenceTransformer(card.source, device="cpu", local_files_only=True)
        except (OSError, ValueError) as error:
            raise ModelError(
                f"sentence-transformers cannot load {name}: {str(error).splitlines()[0]}"
            ) from error
        self._card = card
        self._lock = threading.Lock()
        self.id = f"{name}@{card.digest}/torch-{PASSAGE_TOKENS}"
        self.dimensions = len(self.query(""))

    def query(self, text: str) -> NDArray[np.float32]:
        return self._embed(self._card.query_prefix, both_ends(self._tokenize(text), PASSAGE_TOKENS))

    def documents(self, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        windows = (passages(self._tokenize(text)) for text in texts)
        return [
            np.stack([self._embed(self._card.document_prefix, part) for part in parts]) for parts in windows
        ]

    def _tokenize(self, text: str) -> list[int]:
        with self._lock:
            return list(self._model.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _embed(self, prefix: str, tokens: Sequence[int]) -> NDArray[np.float32]:
        with self._lock:
            text = self._model.tokenizer.decode(list(tokens))
            vector = self._model.encode(
                text, prompt=prefix, normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vector, np.float32)
