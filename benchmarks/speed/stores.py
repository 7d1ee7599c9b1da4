"""Building our stores for the benchmark, once. Large ones would take too long to embed on every run."""

import itertools
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.recall.remembered import Floats, Outputs, RememberedEmbedder
from benchmarks.speed.corpus import Corpus
from slm_mcp.daemon import worker
from slm_mcp.daemon.dispatch import Dispatcher
from slm_mcp.engine import Engine
from slm_mcp.models.embedder import DEFAULT_MODEL, load_embedder
from slm_mcp.models.loader import cache_folder
from slm_mcp.operations.call import Sender

_NOISE = 0.3  # the length of the random vector that is added to a repeated text's own


class _Perturbing(RememberedEmbedder):
    """The real vector the first time that a text is seen, and a perturbed one after that."""

    def __init__(self, outputs: Outputs) -> None:
        super().__init__(load_embedder(DEFAULT_MODEL, cache_folder(), 1), outputs)
        self._seen: set[str] = set()
        self._chance = np.random.default_rng(0)

    def documents(self, texts: Sequence[str]) -> list[Floats]:
        found = super().documents(texts)
        for place, text in enumerate(texts):
            if text in self._seen:
                moved = found[place] + self._chance.normal(
                    0, _NOISE / self.dimensions**0.5, found[place].shape
                )
                found[place] = (moved / np.linalg.norm(moved, axis=1, keepdims=True)).astype(np.float32)
            self._seen.add(text)
        return found


def built(work: Path, corpus: Corpus, size: int, project: Path) -> Path:
    """The `memory.db` of a store of `size` memories, fully indexed."""
    finished, home = work / f"slm-{size}.db", work / "building"
    if not finished.exists():
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        embedder = _Perturbing(Outputs(work / "vectors.db"))
        with mock.patch("slm_mcp.engine.load_embedder", return_value=embedder):
            engine = Engine(home)
            turns = corpus.first(size)
            while batch := list(itertools.islice(turns, len(corpus.turns))):
                content = "\n".join(map(json.dumps, batch))
                Dispatcher(engine).run("import", {"content": content}, Sender("cli", str(project)))
            while worker.run_steps(engine):
                pass
            engine.close()
        (home / "memory.db").rename(finished)
        shutil.rmtree(home)
    return finished
