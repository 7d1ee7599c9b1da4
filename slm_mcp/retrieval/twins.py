"""The notes that share most of a new note's rarer words, and so may repeat or contradict it. It needs no model."""

import threading
from collections.abc import Sequence

import numpy as np

from slm_mcp.retrieval.arrays import TINY, Growing, best
from slm_mcp.retrieval.channels.keyword import rarity
from slm_mcp.retrieval.wording import Words, occurrences
from slm_mcp.store import traits
from slm_mcp.store.database import Connection, Store

_LEAST = 0.3  # the geometric mean of the shares that the two notes have in common
_WORDS = 200  # of each note
_STALE = 20_000  # changes, after which reading all afresh is the lesser job


class _Notes:
    """Some projects' active notes, each in a slot. A note that changes or goes leaves its slot empty."""

    def __init__(self) -> None:
        self.changed: set[int] | None = None  # None until all have been read
        self.slots: dict[int, int] = {}
        self.nums = Growing(np.empty(0, np.int64))
        self.ends = Growing(np.zeros(1, np.int64))  # slot n's words lie between entries n and n + 1
        self.words = Growing(np.empty(0, np.uint32))

    def of(self, slot: int) -> Words:
        return self.words.view[self.ends.view[slot] : self.ends.view[slot + 1]]

    def catch_up(self, db: Connection, projects: Sequence[int], changed: set[int] | None) -> None:
        found = {
            num: np.array(sorted(set(np.frombuffer(words, "<u4")[:_WORDS].tolist())), np.uint32)
            for num, words in traits.note_words(db, projects, changed)
        }
        for num in self.slots.keys() & (changed or ()):
            if num in found and np.array_equal(self.of(self.slots[num]), found[num]):
                del found[num]
            else:
                self.of(self.slots.pop(num))[:] = 0
        if found:
            self.slots |= {num: slot for slot, num in enumerate(found, len(self.nums.view))}
            self.nums.extend(np.array(list(found)))
            self.ends.extend(len(self.words.view) + np.cumsum([len(words) for words in found.values()]))
            self.words.extend(np.concatenate(list(found.values())))


class Twins:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock, self._noting = threading.Lock(), threading.Lock()
        self._open: dict[tuple[int, ...], _Notes] = {}
        store.listen(self._note)

    def of(self, num: int, projects: Sequence[int], count: int) -> list[int]:
        """The numbers of the likeliest twins of an active note, best first."""
        with self._lock:
            notes = self._current(tuple(projects))
            if (slot := notes.slots.get(num)) is None or not len(own := notes.of(slot)):
                return []
            places, which = occurrences(own, notes.words.view)
            holders = notes.ends.view.searchsorted(places, side="right") - 1
            weights = rarity(np.bincount(which, minlength=len(own)) - 1, len(notes.slots))
            slots, entries, shared = np.unique(holders, return_inverse=True, return_counts=True)
            sizes = notes.ends.view[slots + 1] - notes.ends.view[slots]
            scores = np.sqrt(
                np.bincount(entries, weights[which]) / max(float(weights.sum()), TINY) * shared / sizes
            )
            found: list[int] = notes.nums.view[
                slots[best(scores * (scores > _LEAST) * (slots != slot), count)]
            ].tolist()
            return found

    def clear(self) -> None:
        with self._noting:
            self._open.clear()

    def _current(self, projects: tuple[int, ...]) -> _Notes:
        with self._noting:  # before the snapshot is taken, which must therefore hold these changes
            notes = self._open.setdefault(projects, _Notes())
            changed, notes.changed = notes.changed, set()
        try:
            with self._store.read() as db:
                notes.catch_up(db, projects, changed)
        except BaseException:
            self.clear()
            raise
        return notes

    def _note(self, changed: set[int]) -> None:
        with self._noting:
            for projects, notes in list(self._open.items()):
                if notes.changed is not None:
                    notes.changed |= changed
                    if len(notes.changed) > _STALE:
                        del self._open[projects]
