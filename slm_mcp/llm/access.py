"""The configured model, and the rule for where text may be sent."""

import math
import os
import threading
import time

from slm_mcp.config import LlmSettings
from slm_mcp.engine import Engine
from slm_mcp.models.endpoint import KEY_VARIABLE, Endpoint, is_loopback
from slm_mcp.models.in_process import InProcess
from slm_mcp.models.language import LanguageModel, NotStarted
from slm_mcp.models.loader import Loading
from slm_mcp.models.ollama import is_cloud_name


def refusal(llm: LlmSettings) -> str | None:
    """Why no text may be sent to the server that the settings name, if that is so."""
    if llm.mode == "cloud" or llm.backend != "server":
        return None
    if not is_loopback(llm.url):
        return f"the LLM at {llm.url} is not on this machine; run `slm mode cloud` to allow that"
    if is_cloud_name(llm.model):  # an alias of one is caught by the endpoint, which asks the server
        return f"Ollama runs {llm.model} on its own servers; run `slm mode cloud` to allow that"
    return None


def check(llm: LlmSettings) -> None:
    if not llm.is_on:
        raise NotStarted("this needs an LLM, and none is turned on; run `slm mode llm`")
    if cause := refusal(llm):
        raise NotStarted(cause)


def endpoint(llm: LlmSettings) -> Endpoint:
    key = os.environ.get(KEY_VARIABLE, "").strip() or None
    return Endpoint(llm.url, llm.model, key, allow_forwarding=llm.mode == "cloud")


class Access:
    """An engine's model, kept between calls and replaced when the settings change."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.Lock()
        self._choice: tuple[str, ...] = ()
        self._model: Endpoint | Loading[InProcess] | None = None
        self.wanted_at = -math.inf  # when a person last waited on the model, by the monotonic clock
        self.closed = False

    def model(self, llm: LlmSettings, seconds: float) -> LanguageModel:
        """Waits up to `seconds` for one that is still loading."""
        model = self._current(llm)
        if isinstance(model, Endpoint):
            return model
        model.done.wait(seconds)
        if model.model is None:
            raise NotStarted(model.failure or f"{llm.model} is still downloading or loading; try again soon")
        return model.model

    def note_wanted(self) -> None:
        self.wanted_at = time.monotonic()

    def release(self) -> None:
        """Free the memory of a model in this process."""
        with self._lock:
            self._choice, self._model = (), None

    def close(self) -> None:
        self.closed = True

    def _current(self, llm: LlmSettings) -> Endpoint | Loading[InProcess]:
        check(llm)
        choice, threads = (
            (llm.active_mode, llm.backend, llm.url, llm.model),
            self._engine.settings.models.threads,
        )
        with self._lock:
            failed = isinstance(self._model, Loading) and self._model.is_worth_retrying
            if self._model is None or choice != self._choice or failed:
                self._model = (
                    endpoint(llm)
                    if llm.backend == "server"
                    else Loading(lambda _: InProcess(llm.model, threads), self._engine.work.set)
                )
                self._choice = choice
            return self._model
