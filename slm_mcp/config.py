"""The settings in `config.toml`. The models below are their schema and their reference page."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from slm_hooks.errors import SlmError
from slm_mcp.models.embedder import DEFAULT_MODEL


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ModelSettings(Section):
    embedding: str = Field(
        default=DEFAULT_MODEL,
        min_length=1,
        description="A Hugging Face model or a folder. Changing it re-embeds the store in the background.",
    )
    threads: int = Field(default=2, ge=1, le=64, description="Cores that a model may use.")


class DaemonSettings(Section):
    idle_minutes: float = Field(
        default=30, ge=0, description="The daemon leaves after this long without a call; 0 is never."
    )
    port: int = Field(
        default=8767,
        ge=0,
        le=65535,
        description="The HTTP port, from the next start. Any other if it is taken.",
    )


class Settings(Section):
    models: ModelSettings = ModelSettings()
    daemon: DaemonSettings = DaemonSettings()

    def flat(self) -> dict[str, Any]:
        """Values by dotted key."""
        sections = self.model_dump(mode="json").items()
        return {f"{section}.{name}": value for section, values in sections for name, value in values.items()}


def _unknown(key: str) -> SlmError:
    return SlmError(f"there is no setting {key!r}; the settings are {', '.join(Settings().flat())}")


def _cause(error: ValidationError) -> str:
    first = error.errors()[0]
    problem = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"].lower()
    return f"{'.'.join(map(str, first['loc']))}: {problem}"


class ConfigFile:
    """Read again whenever the file changes, so that edits by hand apply at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._cached: tuple[str, Settings] = ("", Settings())

    def settings(self) -> Settings:
        text = self._text()
        if text != self._cached[0]:
            try:
                self._cached = (text, Settings.model_validate(self._parsed(text)))
            except ValidationError as error:
                raise SlmError(f"{self.path}: {_cause(error)}; correct or remove that line") from error
        return self._cached[1]

    def get(self, key: str) -> Any:
        values = self.settings().flat()
        if key not in values:
            raise _unknown(key)
        return values[key]

    def set(self, key: str, value: str | None) -> Any:
        """Change one value, or with None return it to its default. Comments and layout are kept."""
        import tomlkit

        if key not in Settings().flat():
            raise _unknown(key)
        section, name = key.split(".")
        try:
            typed = Settings.model_validate({} if value is None else {section: {name: value}}).flat()[key]
        except ValidationError as error:
            raise SlmError(f"{_cause(error)}, not {value!r}") from error
        self._parsed(text := self._text())
        document = tomlkit.parse(text)
        table = document.setdefault(section, {})
        if value is None:
            table.pop(name, None)
        else:
            table[name] = typed
        target = self.path.resolve()
        draft = target.with_name(target.name + ".new")
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")
        os.replace(draft, target)
        return typed

    def _text(self) -> str:
        try:
            return self.path.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            return ""
        except UnicodeDecodeError as error:
            raise SlmError(f"{self.path} is not UTF-8; save it as UTF-8") from error

    def _parsed(self, text: str) -> dict[str, Any]:
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise SlmError(f"{self.path} is not valid TOML: {error}; correct that line") from error
