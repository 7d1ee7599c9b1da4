"""The daemon's code graphs: one for each working tree, opened on first use."""

import hashlib
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from slm_code_graph.errors import CodeGraphError, StillIndexing
from slm_code_graph.view import View
from slm_hooks.errors import SlmError
from slm_mcp.engine import Engine
from slm_mcp.models.embedder import Embedder
from slm_mcp.text.redact import redact

if TYPE_CHECKING:
    from slm_code_graph.graph import CodeGraph

MAX_OPEN = 8
STEP_PATIENCE = 0.2  # seconds for which the job loop waits for a graph before it does other work
_BATCH = 32
_RETRY_SECONDS = 600.0


class NotReady(SlmError):
    """The graph is being built, and the caller would not wait any longer."""


@dataclass
class _Open:
    graph: CodeGraph
    users: int = 0
    wants_vectors: bool = False  # set by the first search, so that nobody else pays for embedding
    awaiting: list[int] = field(default_factory=list)
    awaiting_as_of: tuple[int, str] | None = None


class Graphs:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._folder = engine.home / "code"
        self._lock = threading.Lock()
        self._open: dict[Path, _Open] = {}  # the most recently used last
        self._failed: dict[Path, float] = {}

    @contextmanager
    def view(self, root: Path | None, patience: float | None, *, afresh: bool = False) -> Iterator[View]:
        if root is None:
            raise SlmError("the home folder and those above it are never indexed; run this in a project")
        has_opened = False
        try:
            with self._borrow(root) as opened:
                if afresh:
                    opened.graph.clear()
                with opened.graph.view(patience) as view:
                    has_opened = True
                    self._failed.pop(root, None)
                    yield view
        except StillIndexing as error:
            raise NotReady(str(error)) from None
        except CodeGraphError as error:
            if not has_opened:
                self._failed[root] = self._engine.clock()
            raise SlmError(str(error)) from None

    def exists(self, root: Path) -> bool:
        return root in self._open or self._folder_for(root).exists()

    def size(self, root: Path) -> int:
        return opened.graph.size if (opened := self._open.get(root)) else 0

    def _folder_for(self, root: Path) -> Path:
        return self._folder / hashlib.blake2b(os.fsencode(root), digest_size=8).hexdigest()

    def has_failed(self, root: Path) -> bool:
        """Work that nobody asked for leaves such a tree alone for a while."""
        return root in self._failed and self._engine.clock() - self._failed[root] < _RETRY_SECONDS

    @contextmanager
    def _borrow(self, root: Path) -> Iterator[_Open]:
        with self._lock:
            opened = self._open.pop(root) if root in self._open else _Open(self._create(root))
            self._open[root] = opened
            opened.users += 1
            for idle in [key for key, one in self._open.items() if not one.users][:-MAX_OPEN]:
                self._open.pop(idle).graph.close()
        try:
            yield opened
        finally:
            with self._lock:
                opened.users -= 1

    def _create(self, root: Path) -> CodeGraph:
        from slm_code_graph.graph import CodeGraph  # most daemons never need the resolver

        for marker in self._folder.glob("*/root"):
            if not (known := Path(os.fsdecode(marker.read_bytes()))).exists() and known not in self._open:
                shutil.rmtree(marker.parent, ignore_errors=True)
        folder = self._folder_for(root)
        graph = CodeGraph(root, folder / "code_graph.db")
        (folder / "root").write_bytes(os.fsencode(root))
        return graph

    def embed(self, root: Path, embedder: Embedder, patience: float | None, most: int = _BATCH) -> int:
        """Embed up to `most` symbols, and return how many still wait."""
        from slm_code_graph import search

        with self._borrow(root) as opened:
            opened.wants_vectors = True
            with self.view(root, patience) as view:
                if opened.awaiting_as_of != (view.generation, embedder.id):
                    opened.awaiting = search.awaiting_vectors(view, embedder.id)
                    opened.awaiting_as_of = view.generation, embedder.id
                batch, opened.awaiting = opened.awaiting[:most], opened.awaiting[most:]
                symbols = view.symbols(batch)
                texts = [redact(text).text for text in search.descriptions(view, symbols)]
            if symbols:
                vectors = [passages[0] for passages in embedder.documents(texts)]
                with self.view(root, None) as view:
                    search.save_vectors(view, embedder.id, symbols, vectors)
            return len(opened.awaiting)

    def embed_waiting(self) -> bool:
        """A step of the job loop."""
        roots = [
            root for root, opened in list(self._open.items()) if opened.wants_vectors and opened.awaiting
        ]
        if not roots or not (embedder := self._engine.embedder(wait=False)):
            return False
        try:
            self.embed(roots[-1], embedder, STEP_PATIENCE)
        except NotReady:
            return True
        except SlmError:  # the tree is gone, or cannot be indexed
            self._open[roots[-1]].wants_vectors = False
        return True

    def close(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1].graph.close()
