"""A ranker that learns from which results were found useful, and is used only while it beats the shipped one."""

import contextlib
import secrets
import threading
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slm_mcp.maths.pairwise import Floats, Signal, Trial, trial
from slm_mcp.retrieval.query import Hit
from slm_mcp.retrieval.ranking import feature_names
from slm_mcp.store import memories, signals
from slm_mcp.store.database import Store
from slm_mcp.store.schema import Unreadable

USEFUL, EXPANDED, USELESS = 1.0, 0.5, -1.0

_SEARCHES = 32
_RESULTS = 20
_FRESH_SECONDS = 3600.0


class _Search(NamedTuple):
    token: str
    project: int
    at: float
    ids: list[str]
    scores: NDArray[np.float32]  # without what was learnt
    features: NDArray[np.float32]


class Adaptation:
    """Recent searches are held in memory only, so no query is ever written down."""

    def __init__(self, learning: Store) -> None:
        self._learning = learning
        self._lock = threading.Lock()
        self._searches: deque[_Search] = deque(maxlen=_SEARCHES)
        self._waiting: deque[tuple[str, str, Signal]] = deque()
        self._outcome: tuple[int, Trial] | None = None

    @property
    def weights(self) -> Floats | None:
        """Never waits: until the job loop has read the signals, the shipped ranker stands."""
        return self._outcome[1].weights if self._outcome else None

    def note_search(self, project: int, hits: Sequence[Hit], weights: Floats | None, now: float) -> None:
        if len(shown := hits[:_RESULTS]) > 1:
            table = np.stack([hit.features for hit in shown]).astype(np.float32)
            scores = np.array([hit.score for hit in shown]) - (0 if weights is None else table @ weights)
            ids = [hit.record.id for hit in shown]
            self._searches.append(
                _Search(secrets.token_hex(8), project, now, ids, scores.astype(np.float32), table)
            )

    def note_signal(self, project: int, id: str, weight: float, now: float) -> None:
        """It is about the project's latest search that showed this memory, if there was one lately."""
        for search in reversed(list(self._searches)):
            if search.project == project and id in search.ids and now - search.at < _FRESH_SECONDS:
                signal = Signal(search.scores, search.features, search.ids.index(id), weight)
                self._waiting.append((search.token, id, signal))
                return

    def step(self) -> bool:
        """Store the new signals and fit again, if there are any."""
        with self._lock:
            if self._outcome and not self._waiting:
                return False
            layout = memories.fingerprint(" ".join(feature_names()))
            while self._waiting:
                search, id, signal = self._waiting.popleft()
                with self._learning.write() as db:
                    signals.add(db, search, id, layout, signal)
            with self._learning.read() as db:
                given = signals.of_layout(db, layout)
            self._outcome = len(given), trial(given)
            return True

    def outcome(self) -> tuple[int, Trial]:
        """How many signals there are, and how the two rankers did on them."""
        with contextlib.suppress(Unreadable):  # the job loop reports that
            self.step()
        return self._outcome or (0, trial([]))
