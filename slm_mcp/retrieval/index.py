"""What ranking needs of a project's memories, as arrays: a cache of SQLite, brought up to date before use."""

import contextlib
import threading
from collections import OrderedDict
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from slm_mcp.retrieval.arrays import Floats, Growing, Mask, Rows, run_starts
from slm_mcp.retrieval.space import Space
from slm_mcp.store import keywords, traits, vectors
from slm_mcp.store.database import Connection, Store

Grouping = Literal["event", "thread"]

# `previous`, `event` and `thread` arrive as numbers and are kept as rows.
_STORED = np.dtype(
    [
        ("num", "i8"),
        ("at", "f8"),
        ("length", "f4"),
        ("active", "?"),
        ("superseded_at", "f8"),
        ("is_turn", "?"),
        ("is_summary", "?"),
        ("is_aid", "?"),  # written by the LLM: it leads to the turns that it cites, and is no result itself
        ("told_start", "f4"),
        ("told_end", "f4"),
        ("previous", "i4"),
        ("event", "i4"),
        ("thread", "i4"),
        ("speaker", "i4"),
    ]
)
_DERIVED = ("next", "first_passage", "passages", "bits")
_BLANK = {"previous": -1, "next": -1, "first_passage": -1}  # the others are 0
_KEPT = 8
_MANY = 5000
_ROWS_AT_ONCE = 8192


class Index:
    """Rows are memories by ascending number. `index[name]` is a column, in which -1 means no row."""

    def __init__(self, store: Store, projects: Sequence[int], model: str | None) -> None:
        self._store = store
        self.projects, self.model = projects, model
        self.lock = threading.Lock()
        self.changed: set[int] = set()
        self._empty()

    def _empty(self) -> None:
        self.space = Space()
        self.speakers: dict[str | None, int] = {None: 0}
        self._columns = {name: Growing(np.empty(0, _STORED[name])) for name in _STORED.names or ()}
        self._columns |= {name: Growing(np.empty(0, np.int32)) for name in _DERIVED}
        self._group_lengths: dict[Grouping, tuple[Floats, int]] = {}
        self._postings: dict[str, tuple[Rows, NDArray[np.int64]]] = {}  # of the present search
        self._event_roots: Floats = np.zeros(0, np.float32)
        self._loaded = False

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name].view

    def __len__(self) -> int:
        return len(self["num"])

    def locate(self, nums: NDArray[np.int64]) -> tuple[Rows, Mask]:
        """The rows of those `nums` that are here, and which they are."""
        known = self["num"]
        rows = np.searchsorted(known, nums)
        here = rows < len(known)
        here[here] = known[rows[here]] == nums[here]
        return rows[here], here

    def postings(self, db: Connection, term: str) -> tuple[Rows, NDArray[np.int64]]:
        """The rows that hold `term`, and how often each does."""
        if term not in self._postings:
            nums = keywords.postings(db, self.projects, term)
            starts = run_starts(nums)
            rows, here = self.locate(nums[starts])
            self._postings[term] = rows, (np.append(starts[1:], len(nums)) - starts)[here]
        return self._postings[term]

    def group_lengths(self, grouping: Grouping) -> tuple[Floats, int]:
        """The terms in each event or thread, at the row that stands for it, and how many there are."""
        if grouping not in self._group_lengths:
            lengths = np.bincount(self[grouping], self["length"], len(self)).astype(np.float32)
            self._group_lengths[grouping] = lengths, max(int(np.count_nonzero(lengths)), 1)
        return self._group_lengths[grouping]

    def event_roots(self) -> Floats:
        """The square root of each event's number of members, at the row that stands for it."""
        if len(self._event_roots) != len(self):
            sizes = np.bincount(self["event"], minlength=len(self))
            self._event_roots = np.sqrt(np.maximum(sizes, 1), dtype=np.float32)
        return self._event_roots

    def catch_up(self, db: Connection, changed: set[int]) -> None:
        self._postings.clear()
        if self._loaded and not changed:
            return
        nums = traits.numbers(db, self.projects, changed if self._loaded else None)
        stale, _ = self.locate(np.fromiter(changed, np.int64))
        if self._loaded and self._has_moves(nums, stale):
            self._empty()
            self.catch_up(db, set())
            return
        self["active"][stale] = self["superseded_at"][stale] = 0  # unless they are still there
        start = self._add_rows(nums[~self.locate(nums)[1]])
        if self.model and len(nums) > _MANY:
            stacks = _read_ahead(self._store, nums, self.model)
            with ThreadPoolExecutor(1) as beside, contextlib.closing(stacks):
                filling = beside.submit(self._fill_rows, db, nums, start)  # the two write different columns
                self._put_vectors(stacks, stale)
                filling.result()
        else:
            self._fill_rows(db, nums, start)
            if self.model:
                self._put_vectors(vectors.stacks(db, nums.tolist(), self.model), stale)
        self._group_lengths.clear()
        self._loaded = True

    def _has_moves(self, present: NDArray[np.int64], stale: Rows) -> bool:
        """Whether a row has left, or an older one has come from another project. Rows are only ever appended."""
        rows, here = self.locate(present)
        return len(rows) < len(stale) or bool(len(self) and (present[~here] < self["num"][-1]).any())

    def _add_rows(self, nums: NDArray[np.int64]) -> int:
        """Blank ones. Returns the first of them."""
        start = len(self)
        for name, column in self._columns.items():
            column.extend(nums if name == "num" else np.broadcast_to(_BLANK.get(name, 0), len(nums)))
        return start

    def _fill_rows(self, db: Connection, nums: NDArray[np.int64], start: int) -> None:
        for first in range(0, len(nums), _ROWS_AT_ONCE):
            self._put_layout(traits.layout(db, nums[first : first + _ROWS_AT_ONCE].tolist()), start)

    def _put_layout(self, layout: traits.Layout, start: int) -> None:
        """Only the rows from `start` on are new, and have yet to be given their places among the others."""
        found, names = layout
        for name in dict.fromkeys(names):
            self.speakers.setdefault(name, len(self.speakers))
        found["speaker"] = np.fromiter(map(self.speakers.__getitem__, names), np.int32)
        rows, _ = self.locate(found.pop("num"))
        is_new = rows >= start
        new = rows[is_new]
        for name in ("event", "thread"):  # if the first member was erased, the row after it stands in
            self[name][new] = np.searchsorted(self["num"], found.pop(name)[is_new])
        previous, linked = self.locate(found.pop("previous")[is_new])
        self["previous"][new[linked]], self["next"][previous] = previous, new[linked]
        for name, values in found.items():
            self[name][rows] = values

    def _put_vectors(self, stacks: Iterator[vectors.Stack], stale: Rows) -> None:
        first, counts, bits = self["first_passage"], self["passages"], self["bits"]
        bits[stale] = 0
        for stack in stacks:
            rows, sizes, passages = self.locate(stack.memories)[0], stack.passages, stack.vectors
            bits[rows] = stack.bits
            if counts[rows].any():
                fresh = counts[rows] != sizes
                for row, own in zip(rows, np.split(passages, sizes.cumsum()[:-1]), strict=True):
                    if counts[row] == len(own):
                        self.space.replace(first[row], own)
                    else:
                        self.space.drop(first[row], counts[row])
                rows, sizes, passages = rows[fresh], sizes[fresh], passages[np.repeat(fresh, sizes)]
            if len(rows):
                first[rows], counts[rows] = len(self.space) + sizes.cumsum() - sizes, sizes
                self.space.append(np.repeat(rows, sizes), passages, len(self))
        for row in stale[bits[stale] == 0]:  # erased, or left without a vector
            self.space.drop(first[row], counts[row])
            first[row], counts[row] = -1, 0


def _read_ahead(store: Store, nums: NDArray[np.int64], model: str) -> Generator[vectors.Stack]:
    """SQLite reads the next on another core while this one is put in place.

    The snapshot is its own. Whatever is newer in it is among the changes that the next use reads again.
    """
    with store.read() as db, ThreadPoolExecutor(1) as reader:
        stacks = vectors.stacks(db, map(int, nums), model)
        coming = reader.submit(lambda: next(stacks, None))
        while stack := coming.result():
            coming = reader.submit(lambda: next(stacks, None))
            yield stack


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
                index = Index(self._store, key, model)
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
