"""How many of exact search's ten nearest the 8-bit scan finds, in a store that the speed benchmark has built.

python -m benchmarks.speed.exactness WORK_FOLDER/slm-1000000.db HISTORIES.jsonl.gz
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.speed.corpus import Corpus
from slm_mcp.models.embedder import DEFAULT_MODEL, load_embedder
from slm_mcp.models.loader import cache_folder
from slm_mcp.retrieval.arrays import best, unit
from slm_mcp.retrieval.channels import semantic
from slm_mcp.retrieval.index import Indexes
from slm_mcp.retrieval.space import background
from slm_mcp.store import projects, vectors
from slm_mcp.store.database import Store

_QUESTIONS = 100


def main(path: Path, histories: Path) -> None:
    store, embedder = Store(path), load_embedder(DEFAULT_MODEL, cache_folder())
    asked = [embedder.query(text) for text in Corpus([histories], 1000).questions[:_QUESTIONS]]
    with store.read() as db:
        scope = list(projects.every(db))
    with Indexes(store).use(scope, embedder.id) as (index, db):
        ordinary = background(embedder).vectors
        scanned = [best(semantic.compare(index, one, ordinary, index["active"]).rows, 60) for one in asked]
        directions = index.space.direction(np.stack(asked))
        exact = np.zeros((len(index), len(asked)), np.float32)
        for stack in vectors.stacks(db, index["num"].tolist(), embedder.id):
            cosines = unit(stack.vectors - index.space.mean) @ directions.T
            starts = stack.passages.cumsum() - stack.passages
            exact[index.locate(stack.memories)[0]] = np.maximum.reduceat(cosines, starts)
    for depth in (10, 60):
        kept = [np.isin(best(exact[:, n], 10), found[:depth]) for n, found in enumerate(scanned)]
        print(f"{np.mean(kept):.3f} of the exact ten are among the scan's first {depth}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
