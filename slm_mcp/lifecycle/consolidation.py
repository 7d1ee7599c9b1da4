"""Gathering episodes that return to one subject into gists.

A gist is only links between its members. It has no text to outrank them with, and none for `forget` to miss.
"""

import math
from collections.abc import Iterator

import numpy as np

from slm_mcp.store import facts, gists, links, memories, traits, vectors
from slm_mcp.store.database import Connection, Store

LARGEST = 12

_WINDOW = 2048  # earlier episodes of the project that a new one is compared with
_STRETCH = 4096  # memories between one saving of progress and the next
_BATCH = 32
_LOADED_AT_ONCE = 256
_SAME_MEANING = 0.5  # cosine, after taking away what all the project's vectors share
_SAME_WORDS = 0.25  # cosine between the sets of terms
_DAMPING = 10  # the mean of a few vectors is mostly those vectors themselves
_DONE_UP_TO = "consolidated up to"

Episode = tuple[int, int, str]


class _Window:
    """The first-passage vectors of a project's latest episodes, in a ring."""

    def __init__(self) -> None:
        self._count = 0
        self._nums = np.zeros(_WINDOW, np.int64)
        self._sessions = np.zeros(_WINDOW, np.int64)
        self._vectors = np.empty((0, 0), np.float32)

    def add(self, db: Connection, episodes: list[Episode]) -> list[int]:
        """Returns the places of those that have a vector."""
        sessions = {num: hash(session) for num, _, session in episodes}
        places = []
        for num, passages in vectors.load(db, sessions, vectors.adopted(db) or ""):
            if self._vectors.shape[1] != passages.shape[1]:
                self._count, self._vectors = 0, np.zeros((_WINDOW, passages.shape[1]), np.float32)
            places.append(place := self._count % _WINDOW)
            self._nums[place], self._sessions[place], self._vectors[place] = num, sessions[num], passages[0]
            self._count += 1
        return places

    def nearest(self, places: list[int]) -> list[tuple[int, int]]:
        """Pairs of an episode and the earlier one, from another conversation, that means nearly the same."""
        if not places:
            return []
        size = min(self._count, _WINDOW)
        held, nums, sessions = self._vectors[:size], self._nums[:size], self._sessions[:size]
        centre = np.ones(size, np.float32) @ held / np.float32(size + _DAMPING)
        along, shared = held @ centre, centre @ centre
        lengths = np.sqrt(np.maximum(1 - 2 * along + shared, 1e-6))
        cosines = (
            (held[places] @ held.T - along[places, None] - along + shared) / lengths[places, None] / lengths
        )
        cosines[(nums >= nums[places, None]) | (sessions == sessions[places, None])] = 0
        return [
            (int(nums[place]), int(nums[best]))
            for place, row, best in zip(places, cosines, cosines.argmax(axis=1), strict=True)
            if row[best] > _SAME_MEANING
        ]


def consolidate(store: Store) -> Iterator[tuple[int, int]]:
    """Go through the episodes not yet seen. Yields the number reached, and how many joined a gist in that step."""
    with store.read() as db:
        done = facts.get(db, _DONE_UP_TO) or 0
        last = (gists.first_unembedded(db, done) or memories.last_num(db) + 1) - 1
    while done < last:
        end = min(done + _STRETCH, last)
        with store.read() as db:
            episodes = gists.episodes_after(db, done, end)
        for project in {project for _, project, _ in episodes}:
            own = [episode for episode in episodes if episode[1] == project]
            yield from ((done, joined) for joined in _gather(store, project, own))
        with store.write() as db:
            facts.put(db, _DONE_UP_TO, done := end)
        yield done, 0


def _gather(store: Store, project: int, episodes: list[Episode]) -> Iterator[int]:
    window = _Window()
    with store.read() as db:
        earlier = gists.episodes_up_to(db, project, episodes[0][0] - 1, _WINDOW)
    for start in range(0, len(earlier), _LOADED_AT_ONCE):
        with store.read() as db:
            window.add(db, earlier[start : start + _LOADED_AT_ONCE])
        yield 0
    for start in range(0, len(episodes), _BATCH):
        with store.read() as db:
            pairs = window.nearest(window.add(db, episodes[start : start + _BATCH]))
            pairs = [(num, near) for num, near in pairs if _share_words(db, num, near)]
        joined = 0
        if pairs:
            with store.write() as db:
                joined = sum(_join(db, num, near) for num, near in pairs)
        yield joined


def _join(db: Connection, num: int, near: int) -> bool:
    """It must be like the gist's first member too, or a chain of likenesses would drift to another subject."""
    members = next(iter(gists.around(db, [near])), [near])
    if len(members) >= LARGEST or gists.around(db, [num]) or not _share_words(db, num, members[0]):
        return False
    links.add(db, num, links.GIST, members[:1])
    return True


def _share_words(db: Connection, one: int, other: int) -> bool:
    sets = [
        set(np.frombuffer(words, "<u4").tolist()) for _, words in traits.wording(db, [one, other]).values()
    ]
    return len(sets) == 2 and len(sets[0] & sets[1]) >= max(
        2, _SAME_WORDS * math.sqrt(len(sets[0]) * len(sets[1]))
    )
