"""HTTP: each operation at `POST /v1/<its words>`, MCP at `/mcp` and the dashboard at `/`, for the owning user alone."""

import contextlib
import hmac
import json

import anyio
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from slm_hooks.errors import SlmError
from slm_mcp.daemon import pages, rest
from slm_mcp.daemon.dispatch import Dispatcher, Leaving
from slm_mcp.daemon.exchange import STOPPING, arguments, refusal, sender
from slm_mcp.daemon.passes import Passes
from slm_mcp.daemon.tools import Context, build_server
from slm_mcp.operations.call import Sender
from slm_mcp.operations.catalogue import CATALOGUE


def _bearer(headers: Headers) -> str:
    return headers.get("authorization", "").removeprefix("Bearer ")


class _Guard:
    """Refuses what lacks the token, and what a web page sent: by another Origin, or by a rebound Host."""

    def __init__(self, app: ASGIApp, token: str, port: int, passes: Passes, public: set[str]) -> None:
        self._app = app
        self._passes = passes
        self._public = public
        self._authorization = f"Bearer {token}".encode()
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = None if scope["type"] == "lifespan" else self._check(scope["path"], Headers(scope=scope))
        await (refused or self._app)(scope, receive, send)

    def _check(self, path: str, headers: Headers) -> Response | None:
        if headers.get("host") not in self._hosts:
            return refusal(403, "the Host must be 127.0.0.1 or localhost, with the port")
        if headers.get("origin", f"http://{headers['host']}") != f"http://{headers['host']}":
            return refusal(403, "requests from other origins are refused")
        if path in self._public or self._passes.admits(_bearer(headers)):
            return None
        if not hmac.compare_digest(headers.get("authorization", "").encode(), self._authorization):
            return refusal(
                401, "send `Authorization: Bearer TOKEN`; `slm daemon status` names the token's file"
            )
        return None


def build_app(dispatcher: Dispatcher, token: str, port: int, passes: Passes) -> ASGIApp:
    async def operation(request: Request) -> Response:
        name = request.path_params["words"].replace("/", " ")
        if request.method != "POST":
            return refusal(405, "send this as a POST, with the arguments as its JSON body")
        try:
            given = await arguments(request)
            body = await anyio.to_thread.run_sync(
                lambda: dispatcher.run(name, given, sender(request)).model_dump_json()
            )
        except SlmError as error:
            return refusal(400 if name in CATALOGUE else 404, str(error))
        except Leaving:
            return refusal(503, STOPPING)
        return Response(body, media_type="application/json")

    async def enter(request: Request) -> Response:
        if (redeemed := passes.redeem(_bearer(request.headers))) is None:
            return refusal(401, "this link is used or too old; run `slm ui` for a new one")
        return Response(
            json.dumps({"key": redeemed[0], "folder": redeemed[1]}), media_type="application/json"
        )

    async def stay(request: Request) -> Response:
        """An open page calls this, so that the daemon does not count as idle."""
        with contextlib.suppress(Leaving), dispatcher.serving():
            return JSONResponse({})
        return refusal(503, "the daemon is stopping")

    async def sender_of(context: Context) -> Sender:
        assert context.request is not None
        return sender(context.request, "mcp")

    public = [*pages.routes(), Route("/ui/enter", enter, methods=["POST"])]
    app = build_server(dispatcher, sender_of).streamable_http_app(
        json_response=True,
        stateless_http=True,  # so that a client's session survives the daemon's restart
        custom_starlette_routes=[
            *rest.routes(dispatcher),
            Route("/v1/{words:path}", operation, methods=["POST", "GET", "PUT", "DELETE"]),
            Route("/ui/stay", stay, methods=["POST"]),
            *public,
        ],
    )
    return _Guard(app, token, port, passes, {route.path for route in public})
