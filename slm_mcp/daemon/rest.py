"""Routes in the style of a resource, over the same operations: `/health`, `/v1/memory` and a streaming `/v1/chat`."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Awaitable, Callable

import anyio
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from slm_hooks.errors import SlmError
from slm_mcp.daemon.dispatch import Dispatcher, Leaving
from slm_mcp.daemon.exchange import STOPPING, arguments, refusal, sender
from slm_mcp.models.language import LlmError
from slm_mcp.operations.registry import Json, Reply
from slm_mcp.store.memories import Unknown

Handler = Callable[[Request], Awaitable[Response]]

_OPERATIONS = (
    ("GET", "/health", "status"),
    ("GET", "/v1/memory", "list"),
    ("POST", "/v1/memory", "remember"),
    ("GET", "/v1/memory/export", "export"),
    ("GET", "/v1/memory/audit", "audit"),
    ("GET", "/v1/memory/{id}", "show"),
    ("POST", "/v1/memory/{id}", "edit"),
    ("DELETE", "/v1/memory/{id}", "retract"),
)


def routes(dispatcher: Dispatcher) -> list[Route]:
    async def run(name: str, given: Json, request: Request) -> Reply:
        return await anyio.to_thread.run_sync(dispatcher.run, name, given, sender(request))

    def plain(name: str) -> Handler:
        async def handle(request: Request) -> Response:
            return _json(await run(name, await _given(request), request))

        return handle

    async def reset(request: Request) -> Response:
        reply = await run("reset", await _given(request), request)
        if reply.question:
            return refusal(409, f'{reply.render()} Send {{"confirm": true}} to back up and go ahead.')
        return _json(reply)

    async def chat(request: Request) -> Response:
        given = await _given(request)
        stream = given.pop("stream", False)
        if not isinstance(stream, bool):
            raise SlmError("stream: it should be true or false")
        return (
            await _streamed(dispatcher, given, request)
            if stream
            else _json(await run("chat", given, request))
        )

    special = [("POST", "/v1/chat", chat), ("POST", "/v1/memory/reset", reset)]
    every: list[tuple[str, str, Handler]] = [
        *special,
        *((verb, path, plain(name)) for verb, path, name in _OPERATIONS),
    ]
    return [Route(path, _refusing(handler), methods=[verb]) for verb, path, handler in every]


async def _given(request: Request) -> Json:
    query = {name: value for name, value in request.query_params.items() if name not in ("project", "zone")}
    return query | await arguments(request) | request.path_params


def _json(reply: Reply) -> Response:
    return Response(reply.model_dump_json(), media_type="application/json")


def _refusing(handler: Handler) -> Handler:
    async def handle(request: Request) -> Response:
        try:
            return await handler(request)
        except SlmError as error:
            status = 404 if isinstance(error, Unknown) else 503 if isinstance(error, LlmError) else 400
            return refusal(status, str(error))
        except Leaving:
            return refusal(503, STOPPING)

    return handle


async def _streamed(dispatcher: Dispatcher, given: Json, request: Request) -> Response:
    """Server-sent events. A failure before the first one is an ordinary error response."""
    loop, gone = asyncio.get_running_loop(), threading.Event()
    items: asyncio.Queue[str | Reply | SlmError | Leaving] = asyncio.Queue()

    def pass_on(piece: str) -> None:
        if gone.is_set():
            raise SlmError("the client has gone")  # which stops the model
        loop.call_soon_threadsafe(items.put_nowait, piece)

    def converse() -> None:
        try:
            loop.call_soon_threadsafe(
                items.put_nowait, dispatcher.run("chat", given, sender(request), stream=pass_on)
            )
        except (SlmError, Leaving) as error:
            loop.call_soon_threadsafe(items.put_nowait, error)

    async def events(item: str | Reply | SlmError | Leaving) -> AsyncIterator[str]:
        try:
            while isinstance(item, str):
                yield _event("token", json.dumps({"text": item}))
                item = await items.get()
        finally:
            gone.set()
        if isinstance(item, Reply):
            yield _event("done", item.model_dump_json())
        else:
            yield _event("error", json.dumps({"error": str(item) or STOPPING}))

    loop.run_in_executor(None, converse)
    if isinstance(first := await items.get(), Exception):
        raise first
    return StreamingResponse(
        events(first), media_type="text/event-stream", headers={"Cache-Control": "no-store"}
    )


def _event(name: str, data: str) -> str:
    return f"event: {name}\ndata: {data}\n\n"
