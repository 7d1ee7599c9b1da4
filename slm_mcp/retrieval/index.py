"""What ranking needs of a project's memories, as arrays. It is a cache of SQLite, brought up to date before use."""

import contextlib
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slm_mcp.store import keywords, memories, vectors
from slm_mcp.store.database import Connection, Store

ROW = np.dtype([("num", "i8"), ("at", "f8"), ("length", "f4"), ("active", "?")])
_COLUMNS = "num, at, length, status = 'active'"
_KEPT = 8


class Growing:
    """An array that rows can be appended to in amortised constant time."""

    def __init__(self, empty: NDArray[Any]) -> None:
        self._buffer = self.view = empty

    def extend(self, rows: NDArray[Any]) -> None:
        start, end = len(self.view), len(self.view) + len(rows)
        if end > len(self._buffer):
            self._buffer = np.empty((end + end // 4, *rows.shape[1:]), self.view.dtype)
            if start:
                self._buffer[:start] = self.view
        self._buffer[start:end] = rows
        self.view = self._buffer[:end]


class Index:
    """Rows are memories by ascending number. Each passage vector names the row that owns it."""

    def __init__(self, projects: Sequence[int], model: str | None) -> None:
        self.projects, self.model = projects, model
        self.rows = Growing(np.empty(0, ROW))
        self.passages = Growing(np.empty((0, 0), np.float32))
        self.owners = Growing(np.empty(0, np.int32))  # -1 for a passage that is out of date
        self.lock = threading.Lock()
        self.changed: set[int] = set()
        self._loaded = False

    def locate(self, nums: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The rows of those `nums` that are here, and which they are."""
        known = self.rows.view["num"]
        rows = np.searchsorted(known, nums)
        here = rows < len(known)
        here[here] = known[rows[here]] == nums[here]
        return rows[here], here

    def postings(self, db: Connection, term: str) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        nums, counts = keywords.postings(db, self.projects, term)
        rows, here = self.locate(nums)
        return rows, counts[here]

    def catch_up(self, db: Connection, changed: set[int]) -> None:
        if self._loaded and not changed:
            return
        found = np.array(
            memories.columns(db, _COLUMNS, self.projects, changed if self._loaded else None), ROW
        )
        stale, _ = self.locate(np.fromiter(changed, np.int64))
        self.rows.view["active"][stale] = False
        if len(stale):
            self.owners.view[np.isin(self.owners.view, stale)] = -1
        rows, here = self.locate(found["num"])
        self.rows.view[rows] = found[here]
        self.rows.extend(found[~here])
        if self.model and (loaded := list(vectors.load(db, found["num"].tolist(), self.model))):
            owners, _ = self.locate(np.array([num for num, _ in loaded]))
            self.owners.extend(np.repeat(owners, [len(passages) for _, passages in loaded]))
            self.passages.extend(np.concatenate([passages for _, passages in loaded]))
        self._loaded = True


class Indexes:
    """The indexes of the projects most recently searched."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._open: OrderedDict[tuple[int, ...], Index] = OrderedDict()
        store.listen(self._note)

    @contextlib.contextmanager
    def use(self, projects: Sequence[int], model: str | None) -> Iterator[tuple[Index, Connection]]:
        """An index that holds every acknowledged write, for the caller alone, with a snapshot to read from."""
        key = tuple(projects)
        with self._lock:
            index = self._open.pop(key, None)
            if index is None or index.model != model:
                index = Index(key, model)
            self._open[key] = index
            if len(self._open) > _KEPT:
                self._open.popitem(last=False)
        with index.lock:
            with self._lock:  # before the snapshot is taken, which must therefore hold these changes
                changed, index.changed = index.changed, set()
            with self._store.read() as db:
                try:
                    index.catch_up(db, changed)
                except BaseException:
                    self.clear()
                    raise
                yield index, db

    def clear(self) -> None:
        with self._lock:
            self._open.clear()

    def _note(self, changed: set[int]) -> None:
        with self._lock:
            for index in self._open.values():
                index.changed |= changed
