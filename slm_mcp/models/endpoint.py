"""A model behind the OpenAI chat protocol, as Ollama, llama.cpp, vLLM and hosted services speak it."""

import contextlib
import ipaddress
import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic import BaseModel, NonNegativeInt, ValidationError

from slm_mcp.models import ollama
from slm_mcp.models.language import Emit, LlmError, NotStarted, Request, TooLong, Usage, too_slow
from slm_mcp.text.budget import printable
from slm_mcp.text.redact import redact

KEY_VARIABLE = "SLM_LLM_API_KEY"

_CONNECT_SECONDS = 5.0
_MAX_BYTES = 16 << 20
_OVERFLOW = re.compile(r"context[ _](size|length|window)|max_model_len|prompt is too long", re.IGNORECASE)
# Fields that a request can do without, by the words in which a server refuses each.
_DISPENSABLE = {
    "chat_template_kwargs": "chat_template_kwargs",
    "reasoning_effort": "reasoning|think",
    "stream_options": "stream_options",
    "temperature": "temperature",
    "response_format": "response_format|json_schema",
    "max_tokens": "max_completion_tokens",
}


class _Text(BaseModel):
    content: str | None = None  # thinking comes beside it, as `reasoning` or `reasoning_content`


class _Choice(BaseModel):
    delta: _Text | None = None
    message: _Text | None = None
    finish_reason: str | None = None


class _Counts(BaseModel):
    prompt_tokens: NonNegativeInt = 0
    completion_tokens: NonNegativeInt = 0


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Counts | None = None
    error: Any = None


class _Listed(BaseModel):
    id: str
    owned_by: Any = None


class _Listing(BaseModel):
    data: list[_Listed] | None  # null from an Ollama that has no model yet


def is_loopback(url: str) -> bool:
    """Judged by spelling alone: a name that resolves to this machine today may not tomorrow."""
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


class Endpoint:
    def __init__(self, url: str, model: str, key: str | None, *, allow_forwarding: bool = False) -> None:
        if key and not (is_loopback(url) or url.startswith("https:")):
            raise NotStarted(f"{url} would get the key unencrypted; use https, or unset {KEY_VARIABLE}")
        if key and not (key.isascii() and key.isprintable()):
            raise NotStarted(f"{KEY_VARIABLE} holds characters that no key has; set it again")
        self._url = url.rstrip("/") + ("" if urlsplit(url).path.strip("/") else "/v1")
        self._model = model
        self._key = key
        self._allow_forwarding = allow_forwarding
        self._refused: set[str] = set()

    def models(self) -> list[str]:
        """The names of the models on offer."""
        with self._exchange("GET", f"{self._url}/models", None, _CONNECT_SECONDS, lambda _: None) as response:
            if not response.is_success:
                raise self._refusal(response.status_code, self._complaint(response.read()))
            return [model.id for model in _Listing.model_validate_json(response.read()).data or ()]

    def tags(self, seconds: float = _CONNECT_SECONDS) -> ollama.Tags:
        """Where an Ollama runs its models. Empty for another kind of server, and an error if an Ollama does not say."""
        root = self._url.removesuffix("/v1")
        with contextlib.suppress(ValidationError):
            return ollama.Tags.model_validate_json(self._probe(f"{root}/api/tags", seconds))
        if self._probe(f"{root}/", seconds).strip() == ollama.GREETING or self._lists_ollama_models(seconds):
            raise NotStarted(
                f"the Ollama at {self._url} does not say which models run on this machine, so nothing was sent; "
                f"check {root}/api/tags, or run `slm mode cloud` to allow any"
            )
        return ollama.Tags(models=[])

    def check_forwarding(self, seconds: float = _CONNECT_SECONDS) -> None:
        """Raise unless text may go to the model. Never cached, since an alias can change at any time."""
        if not self._allow_forwarding and self.tags(seconds).may_forward(self._model):
            raise NotStarted(
                f"Ollama does not list {self._model} as running on this machine, so nothing was sent; "
                "choose a model that does, or run `slm mode cloud` to allow a remote one"
            )

    def _lists_ollama_models(self, seconds: float) -> bool:
        """This gives away an Ollama behind a proxy that passes on only OpenAI's routes."""
        with contextlib.suppress(ValidationError):
            listing = _Listing.model_validate_json(self._probe(f"{self._url}/models", seconds))
            return any(model.owned_by == ollama.NAMESPACE for model in listing.data or ())
        return False

    def _probe(self, url: str, seconds: float) -> bytes:
        """The body of a page, or nothing if the server refuses it."""
        try:
            with self._exchange("GET", url, None, seconds, lambda _: None) as response:
                return response.read() if response.is_success else b""
        except LlmError as error:  # no tokens have been spent
            raise NotStarted(str(error)) from None

    def generate(self, request: Request, emit: Emit) -> Usage | None:
        self.check_forwarding(request.seconds)
        while True:
            with self._exchange(
                "POST", f"{self._url}/chat/completions", self._body(request), request.seconds, emit
            ) as reply:
                if reply.is_success:
                    return self._read(reply, emit)
                complaint = self._complaint(reply.read())
            if reply.status_code in (400, 413, 422, 500) and _OVERFLOW.search(complaint):
                raise TooLong(f"the LLM's context is too small ({complaint}); lower llm.context to match it")
            named = {name for name, words in _DISPENSABLE.items() if re.search(words, complaint)}
            if reply.status_code not in (400, 422) or named <= self._refused:
                raise self._refusal(reply.status_code, complaint)
            self._refused |= named

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._model,
            "messages": [message._asdict() for message in request.messages],
            "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens": request.max_tokens,
            "temperature": 0,
            "stream": True,
            "stream_options": {"include_usage": True},
            # Qwen thinks unless told not to: Ollama reads the first of these, llama.cpp and vLLM the second.
            "reasoning_effort": "none",
            "chat_template_kwargs": {"enable_thinking": False},
        }
        if request.schema:
            shape = {"name": request.schema["title"], "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        return {name: value for name, value in body.items() if name not in self._refused}

    @contextlib.contextmanager
    def _exchange(
        self, method: str, url: str, body: dict[str, Any] | None, seconds: float, emit: Emit
    ) -> Iterator[httpx2.Response]:
        """A response that is bounded in time and size, with every failure put into words."""
        deadline = time.monotonic() + seconds

        def bounded(read: Callable[[], Iterator[bytes]]) -> Iterator[bytes]:
            size = 0
            for data in read():
                emit("")
                if time.monotonic() > deadline:
                    raise too_slow(seconds)
                if (size := size + len(data)) > _MAX_BYTES:
                    raise LlmError(f"the LLM at {self._url} sent an endless reply; check that server")
                yield data

        try:
            with httpx2.stream(
                method,
                url,
                json=body,
                headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                timeout=httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
                trust_env=not is_loopback(self._url),  # a proxy must never see what is meant for this machine
            ) as raw:
                kind = {"content-type": raw.headers.get("content-type", "")}
                yield httpx2.Response(
                    raw.status_code, headers=kind, content=bounded(raw.iter_bytes), request=raw.request
                )
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL) as error:
            raise NotStarted(
                f"cannot reach the LLM at {self._url} ({error}); start it, or check llm.url"
            ) from None
        except httpx2.TimeoutException:
            raise too_slow(seconds) from None
        except httpx2.HTTPError as error:
            raise self._broken(type(error).__name__) from None
        except ValidationError:
            raise self._foreign() from None

    def _read(self, response: httpx2.Response, emit: Emit) -> Usage | None:
        streamed = response.headers["content-type"].lower().startswith("text/event-stream")
        parts: Iterable[str | bytes] = (
            (event.data for event in httpx2.EventSource(response)) if streamed else [response.read()]
        )
        usage, finished = None, not streamed
        for part in filter(None, parts):
            if part == "[DONE]":
                return usage
            chunk = _Chunk.model_validate_json(part)
            if chunk.error:
                raise self._broken(self._complaint(part))
            if not (streamed or chunk.choices):
                raise self._foreign()
            if chunk.usage and chunk.usage.prompt_tokens:
                usage = Usage(chunk.usage.prompt_tokens, chunk.usage.completion_tokens)
            for choice in (chunk.choices or [])[:1]:
                emit((choice.delta or choice.message or _Text()).content or "")
                finished |= choice.finish_reason is not None
        if not finished:
            raise self._broken("the stream ended early")
        return usage

    def _complaint(self, body: str | bytes) -> str:
        """An error's words, fit to show: servers quote keys and prompts in them."""
        said: Any = body if isinstance(body, str) else body.decode(errors="replace")
        with contextlib.suppress(ValueError, RecursionError):
            said = json.loads(said)
        for name in ("error", "message"):
            said = said.get(name, said) if isinstance(said, dict) else said
        text = str(said).replace(self._key, "[key]") if self._key else str(said)
        return printable(" ".join(redact(text[:2000]).text.split()))[:300]

    def _refusal(self, status: int, complaint: str) -> NotStarted:
        remedy = "check that server's log"
        if status in (401, 403):
            remedy = f"set {KEY_VARIABLE}, then run `slm daemon stop` so that the next daemon reads it"
        elif status == 404:
            remedy = "check llm.url and llm.model (Ollama needs `ollama pull` first)"
        elif status in (429, 503):
            remedy = "it is busy or still loading, so try again soon"
        return NotStarted(f"the LLM at {self._url} answered HTTP {status} ({complaint}); {remedy}")

    def _broken(self, cause: str) -> LlmError:
        return LlmError(f"the LLM at {self._url} broke off ({cause}); check that server's log")

    def _foreign(self) -> LlmError:
        return LlmError(f"the LLM at {self._url} sent an invalid reply, not OpenAI's format; check llm.url")
