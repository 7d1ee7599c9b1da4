"""The engine's cross-encoder, which is loaded when a search first takes the deep path."""

import threading

from slm_mcp.engine import LOAD_SECONDS, Engine
from slm_mcp.models.fetch import is_cached
from slm_mcp.models.loader import Loading, cache_folder
from slm_mcp.models.reranker import Reranker, load_reranker


class Reranking:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.Lock()
        self._current: tuple[tuple[str, int], Loading[Reranker]] | None = None

    def loading(self, retry: bool = False) -> Loading[Reranker] | None:
        """Begun now if need be. None if the setting turns the cross-encoder off."""
        models = self._engine.settings.models
        name, threads = wanted = models.reranker, models.threads
        if not name:
            return None
        with self._lock:
            known = self._current[1] if self._current and self._current[0] == wanted else None
            if known is None or known.is_worth_retrying or (retry and known.failure):
                known = Loading(
                    lambda progress: load_reranker(name, cache_folder(), threads, progress), lambda: None
                )
                self._current = wanted, known
            return known

    def model(self, insist: bool) -> Reranker | None:
        """Only a caller who insists waits, briefly, for a download."""
        if (loading := self.loading()) is None:
            return None
        if not loading.done.is_set() and (
            insist or is_cached(self._engine.settings.models.reranker, cache_folder())
        ):
            loading.done.wait(LOAD_SECONDS)
        return loading.model

    @property
    def state(self) -> str:
        return loading.state if (loading := self.loading()) else "turned off (models.reranker is empty)"
