"""Every request to the model passes through here: masked, fitted to its context, metered and validated."""

import json
import math
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from slm_mcp.engine import Engine
from slm_mcp.llm import meter
from slm_mcp.llm.access import Access, check
from slm_mcp.models.language import (
    Emit,
    LlmError,
    Message,
    NotStarted,
    Request,
    Rubbish,
    TooLong,
    Usage,
    WithoutThinking,
    too_slow,
)
from slm_mcp.store import token_use
from slm_mcp.text.budget import clip, printable, shares, tokens
from slm_mcp.text.redact import redact

_FILL = 0.7  # of the context: counts are estimates, and Ollama cuts a long prompt without a word
_MESSAGE_TOKENS = 8  # a chat template's markup
_LINE_TOKENS = 4
_MAX_TOKEN_CHARACTERS = 32
_CONTROL_TOKEN = re.compile(r"<(?=[|｜])")


class Interrupted(LlmError):
    """Background work has given the model up, and will ask again."""


@dataclass(frozen=True)
class Task[Shape: BaseModel]:
    """A kind of question that is put to the model, about a numbered list of texts."""

    instruction: str
    shape: type[Shape]
    max_tokens: int


def numbered(texts: Sequence[str], budget: int) -> str:
    """One line each, so that no text can pass for another or for an instruction. The longest are cut to fit."""
    flat = [" ".join(printable(text).split()) for text in texts]
    given = shares([tokens(text) for text in flat], budget - _LINE_TOKENS * len(flat))
    return "\n".join(f"[{row + 1}] {clip(text, given[row])}" for row, text in enumerate(flat))


class Consultation:
    """The requests that serve one purpose, with their common deadline and their count of tokens."""

    def __init__(self, engine: Engine, seconds: float = math.inf, *, background: bool = False) -> None:
        check(engine.settings.llm)
        self._engine = engine
        self._access = engine.part(Access)
        self._background = background
        self._started, self._seconds = time.monotonic(), seconds
        self._context = engine.settings.llm.context
        self.used = Counter[str]()  # calls, and the tokens of prompts and completions

    def decide[Shape: BaseModel](self, task: Task[Shape], texts: Sequence[str], question: str = "") -> Shape:
        def prompt(budget: int) -> list[Message]:
            tail = clip(question, budget // 3)
            listed = numbered(texts, budget - tokens(task.instruction) - tokens(tail))
            return [Message("system", task.instruction), Message("user", f"{listed}\n\n{tail}".rstrip())]

        reply = self.say(prompt, task.max_tokens, shape=task.shape)
        try:
            # Servers that cannot enforce a schema let the model wrap its object in prose or a fence.
            found, _ = json.JSONDecoder().raw_decode(reply, reply.index("{"))
            return task.shape.model_validate(found)
        except ValueError, RecursionError:
            raise Rubbish(
                "the LLM's reply is invalid: it is not the JSON that was asked for; try a stronger llm.model"
            ) from None

    def say(
        self,
        prompt: Callable[[int], list[Message]],
        max_tokens: int,
        emit: Emit = lambda _: None,
        shape: type[BaseModel] | None = None,
    ) -> str:
        """The reply to `prompt(budget in tokens)`, which is made again at half the size while it is too long."""
        while True:
            allowed = min(max_tokens, self._context // 2)
            messages = [
                # Servers read `<|im_start|>` and its like as the end of a message, even inside one.
                Message(role, _CONTROL_TOKEN.sub("< ", redact(content).text))
                for role, content in prompt(int((self._context - allowed) * _FILL))
            ]
            try:
                return self._send(messages, allowed, emit, shape)
            except TooLong:
                if self._context < 1024:
                    raise
                self._context //= 2

    def _send(self, messages: list[Message], allowed: int, emit: Emit, shape: type[BaseModel] | None) -> str:
        llm = self._engine.settings.llm  # read afresh, so that `slm mode local` stops work under way
        self._give_or_take_turn()
        model = self._access.model(llm, self._time_left(llm.timeout))
        request = Request(
            messages, allowed, self._time_left(llm.timeout), shape.model_json_schema() if shape else None
        )
        estimate = sum(tokens(message.content) + _MESSAGE_TOKENS for message in messages)
        day, reserved = token_use.day(self._engine.clock()), int(estimate / _FILL) + allowed
        meter.reserve(self._engine, llm, day, reserved, background=self._background)
        answer, received = WithoutThinking(emit), 0

        def receive(piece: str) -> None:
            nonlocal received
            self._give_or_take_turn()
            if (received := received + len(piece)) > allowed * _MAX_TOKEN_CHARACTERS:
                raise Rubbish("the LLM's reply is invalid: it runs far past its limit; check that server")
            answer(piece)

        try:
            used = model.generate(request, receive) or Usage(estimate, tokens(answer.text))
        except NotStarted:  # after any other failure the reservation stands, since the tokens may be billed
            meter.correct(self._engine, llm, day, -reserved)
            raise
        meter.correct(self._engine, llm, day, sum(used) - reserved)
        self.used.update(calls=1, **used._asdict())
        if not answer.text:
            raise Rubbish("the LLM's reply is empty, or is all thinking; try another llm.model")
        return answer.text

    def _time_left(self, most: float) -> float:
        if (left := self._started + self._seconds - time.monotonic()) <= 0:
            raise too_slow(self._seconds)
        return min(left, most)

    def _give_or_take_turn(self) -> None:
        """A local server takes one request at a time, and a person's goes first."""
        if not self._background:
            self._access.note_wanted()
        elif self._access.closed or self._access.wanted_at > self._started:
            raise Interrupted("the LLM is needed for something else")
