"""Everything that one data folder's operations share: its store, models, caches and settings."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from slm_hooks.errors import SlmError
from slm_mcp.config import ConfigFile, Settings
from slm_mcp.ingest import embedding
from slm_mcp.lifecycle import ledger
from slm_mcp.lifecycle.adaptation import Adaptation
from slm_mcp.lifecycle.habit_learning import Reader
from slm_mcp.lifecycle.journal import Journal
from slm_mcp.models.embedder import Embedder, load_embedder
from slm_mcp.models.fetch import Progress, is_cached
from slm_mcp.models.loader import Loading, cache_folder
from slm_mcp.retrieval.index import Indexes
from slm_mcp.retrieval.space import background
from slm_mcp.retrieval.twins import Twins
from slm_mcp.store import jobs
from slm_mcp.store.database import Store
from slm_mcp.store.schema import migrations_in

LOAD_SECONDS = 15.0
"""How long a call waits for a model that is on disk already. It never waits for a download."""

_GIVE_WAY_SECONDS = 0.25
_CROWD = 8


class Engine:
    def __init__(self, home: Path, clock: Callable[[], float] = time.time) -> None:
        self.home = home
        self.clock = clock
        self.config = ConfigFile(home / "config.toml")
        self.store = Store(home / "memory.db", backups=home / "backups")
        self.store.fill_new = lambda draft: ledger.carry_into(self.store, draft)
        self.store.on_replaced = self.reset
        self.indexes = Indexes(self.store)
        self.twins = Twins(self.store)
        self.learning = Store(home / "learning.db", migrations_in("learning_migrations"))
        self.habits = Reader(self.store, self.learning)
        self.journal = Journal(self.store)
        self.adaptation = Adaptation(self.learning)
        self.last_call = clock()
        self.work = threading.Event()  # set when the job loop may have something to do
        self.store.listen(lambda _: self.work.set())
        self.troubles: dict[str, str] = {}  # background work that is failing, by name, for `status` to show
        self.resets = 0  # how often the store's file has been replaced
        self._lock = threading.RLock()
        self._embedder: tuple[tuple[str, int], Loading[Embedder], bool] | None = None
        self._adopted: str | None = None
        self._embedding = threading.Lock()
        self._promised: set[int] = set()
        self._calls = 0
        self._quiet = threading.Condition()
        self._parts: dict[Callable[..., Any], Any] = {}

    @property
    def settings(self) -> Settings:
        return self.config.settings()

    def part[Part](self, make: Callable[[Engine], Part]) -> Part:
        """The engine's one instance of a higher layer's state, made on first use. Its `close`, if any, runs at exit."""
        with self._lock:
            if make not in self._parts:
                self._parts[make] = make(self)
            part: Part = self._parts[make]
            return part

    def embedder_loading(self) -> Loading[Embedder]:
        """The configured model's loading, begun now if the setting changed or an old failure deserves a retry."""
        models = self.settings.models
        wanted = (models.embedding, models.threads)
        with self._lock:
            if self._embedder is None or self._embedder[0] != wanted or self._embedder[1].is_worth_retrying:

                def load(progress: Progress) -> Embedder:
                    model = load_embedder(models.embedding, cache_folder(), models.threads, progress)
                    background(model)  # every search needs it, and a starting daemon has a core to spare
                    return model

                self._embedder = (
                    wanted,
                    Loading(load, self.work.set),
                    is_cached(models.embedding, cache_folder()),
                )
            return self._embedder[1]

    def retry_models(self) -> None:
        """Forget a failure to load, so that the next use tries again."""
        with self._lock:
            if self._embedder and self._embedder[1].failure:
                self._embedder = None

    def embedder(self, *, wait: bool = True) -> Embedder | None:
        """The model, or None while it downloads or if it cannot load; `embedder_loading().state` says which."""
        loading = self.embedder_loading()
        if wait and self._embedder and self._embedder[2]:
            loading.done.wait(LOAD_SECONDS)
        if (model := loading.model) and model.id != self._adopted:
            embedding.adopt(self.store, model, self.clock())
            self._adopted = model.id
        return model

    def embedder_trouble(self) -> str | None:
        """The model's state, unless it is ready or is being read from the disk, for which a search would wait."""
        loading = self.embedder_loading()
        is_coming = self._embedder and self._embedder[2] and not loading.done.is_set()
        return None if loading.model or is_coming else loading.state

    def embed_waiting(self) -> int:
        """Embed one batch of the queue, and return its size."""
        embedder = self.embedder(wait=False)
        with self._embedding:
            return embedding.embed_waiting(self.store, embedder, list(self._promised)) if embedder else 0

    def promise_vector(self, num: int) -> None:
        """The next search is to find this memory by meaning. A writer that outruns the model is made to wait."""
        self._promised.add(num)
        if len(self._promised) > embedding.BATCH and len(self._unkept()) > embedding.BATCH:
            with contextlib.suppress(SlmError):  # the memory is saved, and its job with it
                self.embed_waiting()

    def keep_promises(self) -> None:
        promised = set(self._promised)  # those made from here on are a later search's
        while promised and promised & self._unkept() and self.embed_waiting():
            pass

    def _unkept(self) -> set[int]:
        promised = set(self._promised)
        with self.store.read() as db:
            waiting = set(jobs.among(db, jobs.EMBED, promised))
        self._promised -= promised - waiting
        return waiting

    @contextlib.contextmanager
    def foreground(self) -> Iterator[None]:
        """Marks a call that someone is waiting for."""
        with self._quiet:
            self._calls += 1
        try:
            yield
        finally:
            with self._quiet:
                self._calls -= 1
                self.last_call = self.clock()
                self._quiet.notify_all()

    @property
    def is_crowded(self) -> bool:
        """Whether so many calls are waiting that none should do more than it must."""
        return self._calls > _CROWD

    def give_way(self) -> None:
        """Bulk work calls this between batches. The wait is bounded, so that it is never starved."""
        with self._quiet:
            self._quiet.wait_for(lambda: not self._calls, _GIVE_WAY_SECONDS)

    def reset(self) -> None:
        """Drop what is cached of the store, after its file has been replaced."""
        self.resets += 1
        self.indexes.clear()
        self.twins.clear()
        self._adopted = None
        self.work.set()

    def close(self) -> None:
        for part in list(self._parts.values()):
            if close := getattr(part, "close", None):
                close()
        with contextlib.suppress(SlmError):  # a store that cannot be written must still be closed
            self.journal.flush()
        self.learning.close()
        self.store.close()
