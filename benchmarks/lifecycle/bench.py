"""The product in this process, with a clock that experiments move, and models that never compute twice."""

import argparse
import contextlib
import gzip
import itertools
import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.recall.remembered import Outputs, RememberedEmbedder
from slm_mcp.daemon import worker
from slm_mcp.daemon.dispatch import Dispatcher
from slm_mcp.engine import Engine
from slm_mcp.models.embedder import load_embedder
from slm_mcp.models.loader import cache_folder
from slm_mcp.operations.call import Sender, Surface

Json = dict[str, Any]
Figures = Iterator[tuple[str, dict[Any, Any]]]
"""What an experiment yields: a label, and figures by name."""

START = 1_800_000_000.0


class Bench:
    def __init__(self, scratch: Path, options: argparse.Namespace, embedder: RememberedEmbedder) -> None:
        self.options, self.embedder = options, embedder
        self.now = START
        self._folders = (scratch / str(number) for number in itertools.count())
        self.engine = Engine(self._new_folder(), lambda: self.now)
        self.new_project()

    def _new_folder(self) -> Path:
        folder = next(self._folders)
        folder.mkdir()
        return folder

    def new_project(self) -> None:
        self.project = self._new_folder()

    def new_store(self) -> None:
        self.now = START
        self.restart(self._new_folder())

    def restart(self, home: Path | None = None) -> None:
        self.engine.close()
        self.engine = Engine(home or self.engine.home, lambda: self.now)

    def __call__(self, operation: str, /, surface: Surface = "cli", **arguments: object) -> Any:
        return Dispatcher(self.engine).run(operation, arguments, Sender(surface, str(self.project), "UTC"))

    def load(self, lines: Iterable[Json]) -> None:
        self("import", content="".join(json.dumps(line) + "\n" for line in lines))

    def idle(self) -> None:
        """Let the job loop do what it would in a quiet minute."""
        self.now += 60
        with mock.patch.dict(worker.STEPS, {"backing up": lambda _: False}):
            while worker.run_steps(self.engine):
                pass

    def histories(self) -> Iterator[tuple[str, list[Json]]]:
        """Each of `--sets` by name."""
        if not self.options.sets:
            raise SystemExit("this experiment needs --sets")
        for path in self.options.sets:
            with gzip.open(path, "rt", encoding="utf-8") as lines:
                yield (
                    path.name.split(".")[0],
                    list(map(json.loads, itertools.islice(lines, self.options.size))),
                )


@contextlib.contextmanager
def opened(options: argparse.Namespace) -> Iterator[Bench]:
    options.work.mkdir(parents=True, exist_ok=True)
    outputs = Outputs(options.work / "outputs.db")
    embedder = RememberedEmbedder(load_embedder(options.model, cache_folder(), 1), outputs)
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch("slm_mcp.engine.load_embedder", return_value=embedder),
    ):
        bench = Bench(Path(scratch), options, embedder)
        try:
            yield bench
        finally:
            bench.engine.close()
