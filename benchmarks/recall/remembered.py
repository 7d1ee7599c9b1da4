"""Models that keep their outputs on disk, so that a second fit does not repeat the inference."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from slm_mcp.models.embedder import Embedder
from slm_mcp.models.reranker import Reranker

Floats = NDArray[np.float32]


class Outputs:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, isolation_level=None, timeout=60, check_same_thread=False)
        self._db.executescript(
            "PRAGMA journal_mode = wal; PRAGMA synchronous = off;"
            "CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, data BLOB)"
        )

    def get(self, inputs: tuple[str, ...], compute: Callable[[], Floats]) -> Floats:
        key = hashlib.sha256(repr(inputs).encode()).digest()
        found = self._db.execute("SELECT data FROM outputs WHERE key = ?", (key,)).fetchone()
        if found is None:
            found = (compute().tobytes(),)
            self._db.execute("INSERT OR REPLACE INTO outputs VALUES (?, ?)", (key, *found))
        return np.frombuffer(found[0], np.float32)


class RememberedEmbedder:
    def __init__(self, model: Embedder, outputs: Outputs) -> None:
        self.id, self.dimensions = model.id, model.dimensions
        self._model, self._outputs = model, outputs

    def query(self, text: str) -> Floats:
        return self._outputs.get((self.id, "query", text), lambda: self._model.query(text))

    def documents(self, texts: Sequence[str]) -> list[Floats]:
        return [self._document(text) for text in texts]

    def _document(self, text: str) -> Floats:
        flat = self._outputs.get((self.id, "document", text), lambda: self._model.documents([text])[0])
        return flat.reshape(-1, self.dimensions)


class RememberedReranker:
    def __init__(self, model: Reranker, outputs: Outputs) -> None:
        self._model, self._outputs = model, outputs

    def scores(self, query: str, passages: Sequence[str]) -> Floats:
        return np.concatenate([self._score(query, text) for text in passages])

    def _score(self, query: str, text: str) -> Floats:
        return self._outputs.get(("ce", query, text), lambda: self._model.scores(query, [text]))
