"""Loading a model in the background, so that the rest of the product works while it is absent."""

import logging
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from slm_mcp.models.fetch import ModelError, Progress

RETRY_SECONDS = 60.0


def cache_folder() -> Path:
    """Prepared models live beside Hugging Face's downloads, and serve every data folder."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("HF_HOME") or caches / "huggingface").expanduser() / "assets" / "slm"


class Loading[Model]:
    """One attempt to load one model."""

    def __init__(self, load: Callable[[Progress], Model], then: Callable[[], None]) -> None:
        self.model: Model | None = None
        self.failure: str | None = None
        self.downloaded = (0, 0)
        self.done = threading.Event()
        self._failed_at = 0.0
        threading.Thread(target=self._run, args=(load, then), daemon=True).start()

    @property
    def state(self) -> str:
        """For people: why the model cannot be used yet, or `ready`."""
        done, total = self.downloaded
        if self.model is not None:
            return "ready"
        if self.failure:
            return f"unavailable ({self.failure})"
        return f"downloading ({100 * done // total}%)" if done < total else "loading"

    @property
    def is_worth_retrying(self) -> bool:
        return self.failure is not None and time.monotonic() - self._failed_at > RETRY_SECONDS

    def _run(self, load: Callable[[Progress], Model], then: Callable[[], None]) -> None:
        try:
            self.model = load(self._note_progress)
        except Exception as error:
            logging.getLogger(__name__).exception("a model did not load")
            self._failed_at = time.monotonic()
            self.failure = str(error) if isinstance(error, ModelError) else f"{type(error).__name__}: {error}"
        self.done.set()
        then()

    def _note_progress(self, done: int, total: int) -> None:
        self.downloaded = (done, total)
