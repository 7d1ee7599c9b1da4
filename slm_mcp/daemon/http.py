"""HTTP: each operation at `POST /v1/<its words>`, and MCP at `/mcp`, for the owning user alone."""

import hmac
import json
from typing import Any

import anyio
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from slm_hooks.errors import SlmError
from slm_mcp.daemon.dispatch import MAX_REQUEST, Dispatcher, Leaving
from slm_mcp.daemon.tools import Context, build_server
from slm_mcp.operations.call import Sender, Surface
from slm_mcp.operations.catalogue import CATALOGUE


def refusal(status: int, cause: str) -> Response:
    return JSONResponse({"error": cause.encode(errors="backslashreplace").decode()}, status)


class _Guard:
    """Refuses what lacks the token, and what a web page sent: by another Origin, or by a rebound Host."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._authorization = f"Bearer {token}".encode()
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = None if scope["type"] == "lifespan" else self._check(Headers(scope=scope))
        await (refused or self._app)(scope, receive, send)

    def _check(self, headers: Headers) -> Response | None:
        if headers.get("host") not in self._hosts:
            return refusal(403, "the Host must be 127.0.0.1 or localhost, with the port")
        if headers.get("origin", f"http://{headers['host']}") != f"http://{headers['host']}":
            return refusal(403, "requests from other origins are refused")
        if not hmac.compare_digest(headers.get("authorization", "").encode(), self._authorization):
            return refusal(
                401, "send `Authorization: Bearer TOKEN`; `slm daemon status` names the token's file"
            )
        return None


def sender(request: Request, surface: Surface = "http") -> Sender:
    return Sender(surface, request.query_params.get("project"), request.query_params.get("zone"))


async def arguments(request: Request) -> dict[str, Any]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST:
            raise SlmError(
                f"the request is larger than {MAX_REQUEST >> 20} MB; import a file by its path instead"
            )
    try:
        parsed = json.loads(body or b"{}")
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise SlmError("the body must be one JSON object, holding the arguments")
    return parsed


def build_app(dispatcher: Dispatcher, token: str, port: int) -> ASGIApp:
    async def operation(request: Request) -> Response:
        name = request.path_params["words"].replace("/", " ")
        try:
            given = await arguments(request)
            body = await anyio.to_thread.run_sync(
                lambda: dispatcher.run(name, given, sender(request)).model_dump_json()
            )
        except SlmError as error:
            return refusal(400 if name in CATALOGUE else 404, str(error))
        except Leaving:
            return refusal(503, "the daemon is stopping; run `slm daemon start` and try again")
        return Response(body, media_type="application/json")

    async def sender_of(context: Context) -> Sender:
        assert context.request is not None
        return sender(context.request, "mcp")

    app = build_server(dispatcher, sender_of).streamable_http_app(
        json_response=True,
        stateless_http=True,  # so that a client's session survives the daemon's restart
        custom_starlette_routes=[Route("/v1/{words:path}", operation, methods=["POST"])],
    )
    return _Guard(app, token, port)
