"""One project's code graph: the object that callers hold."""

import itertools
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from slm_code_graph import database, worker
from slm_code_graph.errors import CodeGraphError, StillIndexing
from slm_code_graph.freshness import Tree
from slm_code_graph.indexer import Update, save_links, unlinked
from slm_code_graph.resolving.catalogue import Catalogue
from slm_code_graph.resolving.links import link
from slm_code_graph.sources import UNSETTLED, digest_of, parse_file
from slm_code_graph.view import View

# Past these, an update goes to a worker process.
MAX_INLINE_FILES = 12
MAX_INLINE_RELINKS = 80
_GENERATIONS = itertools.count(1)
_FOREVER = 86_400.0  # seconds


class CodeGraph:
    """Safe to share between threads. Every view is of the files as they were when it was asked for."""

    def __init__(self, root: Path, database_path: Path) -> None:
        self.root = root.resolve()
        if self.root.parent == self.root or Path.home().resolve().is_relative_to(self.root):
            raise CodeGraphError(f"{self.root} is not a project, so it is not indexed; run this in a project")
        self._path = database_path
        self._db = database.connect(database_path)
        self._tree = Tree(self.root)
        self._lock = threading.RLock()
        self._background = ThreadPoolExecutor(1, thread_name_prefix="code-graph")
        self._job: Future[None] | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._generation = 0
        self._in_step = False  # whether the database matched the files at the last scan

    @contextmanager
    def view(self, patience: float | None = None) -> Iterator[View]:
        """Catch up with the files, then lend a view.

        If a large update or another view takes over `patience` seconds, raises `StillIndexing` and lets it run on.
        """
        deadline = None if patience is None else time.monotonic() + patience

        def left() -> float:
            return _FOREVER if deadline is None else max(deadline - time.monotonic(), 0)

        while self._lock.acquire(timeout=left()):
            try:
                job = self._catch_up()
                if job is None:
                    yield View(self._db, self.root, self._generation, self._tree.every_file)
                    return
            except apsw.CorruptError as error:
                self.clear()
                raise CodeGraphError("the code graph was damaged and will be rebuilt; ask again") from error
            finally:
                self._lock.release()
            if not wait([job], left()).done:
                break
        raise StillIndexing(f"the code ({self.size:,} files) is being indexed; ask again shortly")

    @property
    def size(self) -> int:
        """How many source files have been found so far."""
        return len(self._tree.stamps)

    def clear(self) -> None:
        """Forget everything, so that the next view builds afresh."""
        with self._lock:
            wait([self._job] if self._job else [])
            database.reset(self._db)
            self._job, self._in_step = None, False

    def close(self) -> None:
        if self._process:
            self._process.terminate()
        self._background.shutdown()
        with self._lock:
            self._tree.close()
            self._db.close()

    def _catch_up(self) -> Future[None] | None:
        """Apply a small change now; for a large one, return the job to wait for."""
        if self._job:
            if not self._job.done():
                return self._job
            job, self._job = self._job, None
            job.result()
        if not self.root.is_dir():
            raise CodeGraphError(f"{self.root} no longer exists; run this in a project")
        if not self._tree.is_listed:  # the first walk of a large tree takes a while too
            self._job = self._background.submit(self._first_walk)
            return self._job
        was_in_step, self._in_step = self._in_step, False
        changed, removed = self._differences(was_in_step)
        if changed or removed or not was_in_step:
            self._generation = next(_GENERATIONS)
            if len(changed) + len(removed) > MAX_INLINE_FILES:
                return self._start_worker(changed, removed)
            self._update_inline(changed, removed)
            if len(waiting := unlinked(self._db)) > MAX_INLINE_RELINKS:
                return self._start_worker([], [])
            self._link_inline(waiting)
        self._in_step = True
        return None

    def _first_walk(self) -> None:
        self._in_step = False
        self._tree.scan()

    def _start_worker(self, changed: list[str], removed: list[str]) -> Future[None]:
        self._process = worker.start(self.root, self._path)
        self._job = self._background.submit(worker.finish, self._process, changed, removed)
        return self._job

    def _differences(self, was_in_step: bool) -> tuple[list[str], list[str]]:
        suspects, stamps = self._tree.scan(), self._tree.stamps
        if not was_in_step:
            stored = {path: rest for path, *rest in self._db.execute("SELECT path, stamp, digest FROM files")}
            suspects = stored.keys() | stamps.keys()
        else:
            query = "SELECT path, stamp, digest FROM files WHERE path = ?"
            stored = {path: rest for path, *rest in self._db.executemany(query, [(p,) for p in suspects])}
        changed, restamped = [], []
        for path in sorted(suspects & stamps.keys()):
            stamp, digest = stored.get(path, (None, None))
            if stamp == stamps[path] != UNSETTLED:
                continue
            if digest is not None and digest == digest_of(self.root / path):
                restamped.append((stamps[path], path))
            else:
                changed.append(path)
        if restamped:
            with self._db:
                self._db.executemany("UPDATE files SET stamp = ? WHERE path = ?", restamped)
        return changed, sorted(path for path in stored if path not in stamps)

    def _update_inline(self, changed: list[str], removed: list[str]) -> None:
        with self._db:
            update = Update(self._db)
            for path in removed:
                update.remove(path)
            for path in changed:
                update.store(parse_file(self.root, path))
            update.finish()

    def _link_inline(self, paths: list[str]) -> None:
        with self._db, closing(Catalogue(self._db)) as catalogue:
            for path in paths:
                save_links(self._db, path, link(catalogue, catalogue.facts(path)))
