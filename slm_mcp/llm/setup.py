"""Choosing a mode: finding a server and a model for it."""

import importlib.util
from urllib.parse import urlsplit

from pydantic import ValidationError

from slm_hooks.errors import SlmError
from slm_mcp.config import LlmSettings
from slm_mcp.llm import access
from slm_mcp.models.endpoint import Endpoint, is_loopback
from slm_mcp.models.in_process import NEEDS_EXTRA
from slm_mcp.models.language import LlmError
from slm_mcp.text.budget import printable

OLLAMA_MODEL = "qwen3.5:4b"
HUB_MODEL = "Qwen/Qwen3.5-4B"
_OLLAMA_PORT = 11434


def ollama_url(host: str | None) -> str:
    """The base URL for a value of OLLAMA_HOST, which may lack its scheme, its host or its port."""
    host = (host or "").strip()
    try:
        parts = urlsplit(host if "://" in host else f"//{host}")
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme, _OLLAMA_PORT)
    except ValueError:
        raise SlmError("OLLAMA_HOST is not an address; write it as host:port") from None
    name = {None: "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(parts.hostname, parts.hostname)
    name = f"[{name}]" if ":" in str(name) else name
    return f"{parts.scheme or 'http'}://{name}:{port}{parts.path.rstrip('/')}/v1"


def requested(
    old: LlmSettings, mode: str | None, url: str | None, model: str | None, *, in_process: bool
) -> LlmSettings:
    """The settings that a `mode` command asks for. A model's name does not carry over to another server."""
    if in_process and (url or mode == "cloud"):
        raise SlmError("--in-process runs the model here, so it goes with neither --url nor cloud")
    mode = mode or ("cloud" if old.mode == "cloud" and not (url or in_process) else "llm")
    backend = "transformers" if in_process else "server" if url or mode == "cloud" else old.backend
    leaves_cloud = old.mode != "auto" and mode == "llm" and backend == "server" and not is_loopback(old.url)
    url = url or ("" if leaves_cloud else old.url)
    is_same_server = backend == old.backend and old.url in (url, "")
    changes = {
        "mode": mode,
        "backend": backend,
        "url": url,
        "model": model or (old.model if is_same_server else ""),
    }
    try:
        return LlmSettings.model_validate(old.model_dump() | changes)
    except ValidationError as error:
        raise SlmError(f"url: {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None


def complete(llm: LlmSettings, ollama_host: str | None) -> tuple[LlmSettings, list[str]]:
    """The settings with a server and a model filled in, and what the user should know about them."""
    if llm.backend == "transformers":
        if not importlib.util.find_spec("transformers"):
            raise SlmError(NEEDS_EXTRA)
        return llm.model_copy(update={"model": llm.model or HUB_MODEL}), []
    if not llm.url and llm.mode == "cloud":
        raise SlmError("say where: `slm mode cloud --url https://HOST/v1 --model NAME`")
    searching = not llm.url
    llm = llm.model_copy(update={"url": llm.url or ollama_url(ollama_host)})
    if cause := access.refusal(llm):
        raise SlmError(cause)
    server = Endpoint(llm.url, llm.model, None) if searching else access.endpoint(llm)
    try:
        offered = server.models()
    except LlmError as error:
        if searching:
            raise SlmError(
                f"no Ollama answers at {llm.url}; start it and run `ollama pull {OLLAMA_MODEL}`, "
                "or give another server with --url, or use --in-process"
            ) from None
        if not llm.model:
            raise
        return llm, [str(error)]
    if not llm.model:
        llm = llm.model_copy(update={"model": _choose(offered, server, llm.url)})
    elif llm.mode != "cloud":
        server.check_forwarding()
    access.check(llm)
    is_offered = {llm.model, f"{llm.model}:latest"} & set(offered)
    return llm, [] if is_offered else [f"the server does not list {llm.model}; {_listing(offered)}"]


def _choose(offered: list[str], server: Endpoint, url: str) -> str:
    """Qwen3.5-4B, else another Qwen, else the only one. A remote model costs money, so the user names that."""
    usable = [
        name for name in offered if not any(word in name.lower() for word in ("embed", "rerank", "cloud"))
    ]
    if is_loopback(url):
        tags = server.tags()
        usable = [name for name in usable if not tags.may_forward(name)]
    qwens = [name for name in usable if "qwen" in name.lower()]
    suggested = [name for name in qwens if OLLAMA_MODEL in name.lower().replace("-", ":")]
    if is_loopback(url) and (qwens or len(usable) == 1):
        return (suggested or qwens or usable)[0]
    raise SlmError(
        f"choose a model with --model: {_listing(offered)}. "
        f"Qwen3.5-4B is suggested, which `ollama pull {OLLAMA_MODEL}` fetches"
    )


def _listing(offered: list[str]) -> str:
    return printable(f"it offers {', '.join(offered[:10])[:400] or 'none'}")
