"""Uses of memories, held in memory until the job loop writes them: a search should not wait for the disk."""

import threading
from collections.abc import Iterable

from slm_mcp.store import usage
from slm_mcp.store.database import Store


class Journal:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._waiting: dict[tuple[int, int], tuple[float, set[int]]] = {}
        self._last_worked: dict[int, int] = {}

    def note(self, project: int, used: Iterable[int], now: float) -> None:
        """The project was worked on, and these memories were asked for. Being injected is not use."""
        day, nums = usage.day_of(now), set(used)
        with self._lock:
            if nums or self._last_worked.get(project) != day:
                self._last_worked[project] = day
                self._waiting.setdefault((project, day), (now, set()))[1].update(nums)

    def flush(self) -> bool:
        with self._lock:
            waiting, self._waiting = self._waiting, {}
        if waiting:
            with self._store.write() as db:
                for (project, _), (now, nums) in waiting.items():
                    usage.note_work(db, project, now)
                    usage.note_use(db, nums, now)
        return bool(waiting)
