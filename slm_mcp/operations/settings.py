"""Reading and changing `config.toml`."""

import json
from typing import Annotated, Any

from slm_mcp.operations.call import Call
from slm_mcp.operations.registry import Param, Reply, operation

Key = Annotated[str, Param("A dotted name, such as models.embedding.")]


class Configuration(Reply):
    path: str
    settings: dict[str, Any]

    def render(self) -> str:
        listed = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in self.settings.items()]
        return "\n".join([f"# {self.path}", *listed])


class Setting(Reply):
    key: str
    value: Any

    def render(self) -> str:
        return self.value if isinstance(self.value, str) else json.dumps(self.value)


class Changed(Setting):
    def render(self) -> str:
        return f"{self.key} = {super().render()}"


@operation("config", example="slm config")
def config(call: Call) -> Configuration:
    """Show every setting."""
    return Configuration(path=str(call.engine.config.path), settings=call.engine.settings.flat())


@operation("config get", example="slm config get models.embedding")
def get(call: Call, key: Key) -> Setting:
    """Show one setting."""
    return Setting(key=key, value=call.engine.config.get(key))


@operation("config set", example="slm config set daemon.idle_minutes 120")
def set_(call: Call, key: Key, value: Annotated[str, Param("The new value.")]) -> Changed:
    """Change one setting."""
    if key.startswith("models.") and not value.isdigit() and (folder := call.path(value)).is_dir():
        value = str(folder.resolve())  # the daemon does not stand in the caller's folder
    return _change(call, key, value)


@operation("config unset", example="slm config unset daemon.idle_minutes")
def unset(call: Call, key: Key) -> Changed:
    """Return one setting to its default."""
    return _change(call, key, None)


def _change(call: Call, key: str, value: str | None) -> Changed:
    with call.engine.store.exclusive():
        changed = Changed(key=key, value=call.engine.config.set(key, value))
    call.engine.work.set()
    return changed
