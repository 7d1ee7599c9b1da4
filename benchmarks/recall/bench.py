"""What the fitting and the measuring scripts share: their arguments, models and loaded histories."""

import argparse
import pickle
from collections.abc import Iterator
from pathlib import Path

from benchmarks.recall.fact_stores import fact_stores, later_stores
from benchmarks.recall.histories import History, Loaded, coding_notes, read_set
from benchmarks.recall.remembered import Outputs, RememberedEmbedder, RememberedReranker
from slm_mcp.models.embedder import DEFAULT_MODEL, load_embedder
from slm_mcp.models.loader import cache_folder
from slm_mcp.models.reranker import DEFAULT_RERANKER, load_reranker
from slm_mcp.retrieval.network import Weights


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    made.add_argument("sets", nargs="*", type=Path, help="labelled histories, as .jsonl.gz")
    made.add_argument("--work", type=Path, required=True, help="keeps stores and model outputs between runs")
    made.add_argument("--model", default=DEFAULT_MODEL)
    made.add_argument("--most", type=int, help="use only the first N histories of each set")
    return made


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.work: Path = args.work
        self.work.mkdir(parents=True, exist_ok=True)
        outputs = Outputs(self.work / "outputs.db")
        self.embedder = RememberedEmbedder(load_embedder(args.model, cache_folder(), 1), outputs)
        self.reranker = RememberedReranker(load_reranker(DEFAULT_RERANKER, cache_folder(), 1), outputs)
        self.histories = [each for path in args.sets for each in read_set(path)[: args.most]]
        self.histories += [*coding_notes(), *fact_stores(), *later_stores()]

    def loaded(self) -> Iterator[tuple[History, Loaded]]:
        for history in self.histories:
            loaded = Loaded(history, self.embedder, self.work)
            yield history, loaded
            loaded.store.close()

    def keep_folds(self, folds: list[Weights]) -> None:
        (self.work / "folds.pickle").write_bytes(pickle.dumps(folds))

    def folds(self) -> list[Weights]:
        """For each fold, the weights that the last fit made without it."""
        return list(pickle.loads((self.work / "folds.pickle").read_bytes()))
