"""Running an operation for any surface."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from slm_hooks.errors import SlmError
from slm_mcp.engine import Engine
from slm_mcp.operations.call import Call, Sender
from slm_mcp.operations.catalogue import CATALOGUE
from slm_mcp.operations.failures import in_words
from slm_mcp.operations.registry import Json, Reply

MAX_REQUEST = 64 << 20


class Leaving(Exception):
    """The daemon is stopping. The connection is dropped, and the client asks the next one."""


class Dispatcher:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._state = threading.Condition()
        self._running = 0
        self._last_call = time.monotonic()
        self._leaving = False

    @property
    def idle_seconds(self) -> float:
        return 0.0 if self._running else time.monotonic() - self._last_call

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        """Keeps the daemon from leaving in the middle of a request."""
        with self._state:
            if self._leaving:
                raise Leaving
            self._running += 1
        try:
            yield
        finally:
            with self._state:
                self._running -= 1
                self._last_call = time.monotonic()
                self._state.notify_all()

    def drain(self, seconds: float) -> None:
        with self._state:
            self._leaving = True
            self._state.wait_for(lambda: not self._running, seconds)

    def run(
        self,
        name: str,
        arguments: Json,
        sender: Sender,
        progress: Callable[[str, int, int], None] = Call.progress,
        stream: Callable[[str], None] = Call.stream,
    ) -> Reply:
        """The operation's reply. Whatever goes wrong becomes a one-line `SlmError`."""
        if name not in CATALOGUE:
            raise SlmError(f"there is no operation {name[:60]!r}; `slm --help` lists them")
        operation = CATALOGUE[name]
        priority = contextlib.nullcontext() if operation.bulk else self.engine.foreground()
        with self.serving(), priority, in_words(name, self.engine.home):
            return operation.run(Call(self.engine, sender, progress, stream), arguments)
