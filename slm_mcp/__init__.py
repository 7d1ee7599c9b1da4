"""A local memory for coding assistants. `Memory` is the Python API."""

from slm_hooks.errors import SlmError

TYPE_CHECKING = False  # importing `typing` would cost every command and relay a few milliseconds
if TYPE_CHECKING:
    from slm_mcp.api import Memory

__all__ = ["Memory", "SlmError"]


def __getattr__(name: str) -> object:
    if name == "Memory":
        from slm_mcp.api import Memory

        return Memory
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
