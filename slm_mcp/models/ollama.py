"""Which of an Ollama's models run on another machine. Any name can be an alias of one that does."""

import re

from pydantic import BaseModel

GREETING = b"Ollama is running"  # its answer to `GET /`
NAMESPACE = "library"

_REGISTRY = "registry.ollama.ai"
_CLOUD_SUFFIX = re.compile(r"[:-]\s*cloud\s*$", re.IGNORECASE)


class _Model(BaseModel):
    name: str
    remote_host: str | None = None
    remote_model: str | None = None


class Tags(BaseModel):
    """The reply to `GET /api/tags`. Some other servers imitate it, and answer to names that they do not list."""

    models: list[_Model] | None

    def may_forward(self, name: str) -> bool:
        """Whether the model is a remote one, or is not listed by a server that has such."""
        listed = self.models or []
        named = [model for model in listed if _full_name(model.name) == _full_name(name)]
        return any(model.remote_host or model.remote_model for model in named or listed)


def is_cloud_name(name: str) -> bool:
    """Ollama forwards these by their name alone, without listing them."""
    return bool(_CLOUD_SUFFIX.search(name))


def _full_name(name: str) -> str:
    """The name as Ollama resolves it: `Qwen3` is `registry.ollama.ai/library/qwen3:latest`."""
    *path, model = name.strip().lower().removesuffix(":local").rpartition("://")[2].split("/")
    defaults = [_REGISTRY, NAMESPACE][: max(2 - len(path), 0)]
    return "/".join([*defaults, *path, model if ":" in model else f"{model}:latest"])
