"""What every language model offers, whether a server runs it or this process does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from slm_hooks.errors import SlmError

Emit = Callable[[str], None]
"""Receives each piece of a reply, and empty ones while nothing is ready. Raising from it stops the model."""


class LlmError(SlmError):
    """The model cannot be used now."""


class NotStarted(LlmError):
    """The model never took the request up, so it cost no tokens."""


class TooLong(NotStarted):
    """The prompt does not fit the model's context."""


class Rubbish(LlmError):
    """The model replied, but not with what was asked for."""


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


class Usage(NamedTuple):
    prompt: int
    completion: int


@dataclass(frozen=True)
class Request:
    messages: list[Message]
    max_tokens: int
    seconds: float
    schema: dict[str, Any] | None = None  # of the JSON object that the reply must be


class LanguageModel(Protocol):
    def generate(self, request: Request, emit: Emit) -> Usage | None:
        """Stream the reply to `emit`. Returns the tokens used, if they are known."""


def too_slow(seconds: float) -> LlmError:
    return LlmError(
        f"the LLM timed out after {seconds:.0f} s; use a smaller model, or allow it longer (see `slm config`)"
    )


_OPEN, _CLOSE = "<think>", "</think>"


class WithoutThinking:
    """Passes on a stream, less the thinking block that opens it. Tags may be split across pieces."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._held = ""
        self._state: Literal["opening", "thinking", "answering"] = "opening"
        self._pieces: list[str] = []

    def __call__(self, piece: str) -> None:
        self._held += piece
        if self._state == "opening" and self._held.lstrip().startswith(_OPEN):
            self._state = "thinking"
        if self._state == "thinking":
            _, closed, rest = self._held.partition(_CLOSE)
            self._held, self._state = (
                (rest, "opening") if closed else (self._held[-len(_CLOSE) :], "thinking")
            )
        if self._state == "opening" and not _OPEN.startswith(self._held.lstrip()):
            self._held, self._state = self._held.lstrip(), "answering"
        ready = ""
        if self._state == "answering":
            ready, self._held = self._held, ""
            self._pieces.append(ready)
        self._emit(ready)

    @property
    def text(self) -> str:
        """The whole answer. Some chat templates open the block themselves, and only its end is in the reply."""
        whole = "".join(self._pieces)
        before, closed, after = whole.partition(_CLOSE)
        return (after if closed and _OPEN not in before else whole).strip()
