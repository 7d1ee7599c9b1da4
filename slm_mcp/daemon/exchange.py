"""Reading an HTTP request and refusing one, for every route."""

import json
import os
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from slm_hooks.errors import SlmError
from slm_mcp.daemon.dispatch import MAX_REQUEST
from slm_mcp.operations.call import Sender, Surface

STOPPING = "the daemon is stopping; run `slm daemon start` and try again"


def refusal(status: int, cause: str) -> Response:
    return JSONResponse({"error": cause.encode(errors="backslashreplace").decode()}, status)


def sender(request: Request, surface: Surface = "http") -> Sender:
    project = request.query_params.get("project")
    if project and os.path.isabs(project) and not os.path.isdir(project):
        raise SlmError(f"the project {project[:200]!r} is not a folder; give the path of one")
    return Sender(surface, project, request.query_params.get("zone"))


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
    except ValueError, RecursionError:
        parsed = None
    if not isinstance(parsed, dict):
        raise SlmError("the body must be one JSON object, holding the arguments")
    return parsed
