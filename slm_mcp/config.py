"""The settings in `config.toml`. The models below are their schema and their reference page."""

import os
import tomllib
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from slm_hooks.errors import SlmError
from slm_mcp.models.embedder import DEFAULT_MODEL
from slm_mcp.models.reranker import DEFAULT_RERANKER
from slm_mcp.text import git_urls


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ModelSettings(Section):
    embedding: str = Field(
        default=DEFAULT_MODEL,
        min_length=1,
        description="A Hugging Face model or a folder. Changing it re-embeds the store in the background.",
    )
    reranker: str = Field(
        default=DEFAULT_RERANKER, description="The cross-encoder of deep recall. Empty turns it off."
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


class BackupSettings(Section):
    hours: float = Field(
        default=24, ge=0, description="A store that has changed is backed up this often; 0 is never."
    )
    keep: int = Field(
        default=5, ge=1, description="How many automatic backups are kept, and how many manual ones."
    )


class LlmSettings(Section):
    mode: Literal["auto", "local", "llm", "cloud"] = Field(
        default="auto",
        description="Set by `slm mode`. auto is llm once a model and its server are named, and local until then.",
    )
    url: str = Field(default="", description="An OpenAI-compatible base URL. A remote one needs cloud mode.")
    model: str = Field(default="", description="The server's name for the model, or a Hugging Face model.")
    backend: Literal["server", "transformers"] = Field(
        default="server", description="transformers runs the model in the daemon, and needs the qwen extra."
    )
    context: int = Field(
        default=4096, ge=512, le=1_000_000, description="The tokens that the server gives one request."
    )
    timeout: float = Field(default=120, gt=0, le=3600, description="Seconds that one reply may take.")
    recall_timeout: float = Field(
        default=25, gt=0, le=3600, description="Seconds after which deep recall goes on without the LLM."
    )
    daily_tokens: int | None = Field(
        default=None,
        ge=0,
        description="The daily cap. Unset, it is 200,000 in cloud mode and else 5,000,000.",
    )
    background: bool = Field(default=True, description="Write summaries and facts, and judge conflicts.")

    @field_validator("url")
    @classmethod
    def _is_base_url(cls, url: str) -> str:
        parts = urlsplit(url)
        is_plain = parts.hostname and parts.port != 0 and not set(url) & set("@?# ")
        if url and not (parts.scheme in ("http", "https") and is_plain):
            raise ValueError("it should be like http://127.0.0.1:8080/v1, with no password or query")
        return url

    @property
    def is_on(self) -> bool:
        return self.mode != "local" and bool(self.model and (self.url or self.backend == "transformers"))

    @property
    def active_mode(self) -> Literal["local", "llm", "cloud"]:
        return "local" if not self.is_on else "cloud" if self.mode == "cloud" else "llm"

    @property
    def cap(self) -> int:
        usual = 200_000 if self.mode == "cloud" else 5_000_000
        return usual if self.daily_tokens is None else self.daily_tokens


class SyncSettings(Section):
    remote: str = Field(default="", description="The git repository that `slm sync` uses.")
    episodes: bool = Field(
        default=False, description="Send conversations and their summaries too, not only notes."
    )
    exclude: str = Field(
        default="", description="Names of projects whose memories are not sent, with commas between."
    )
    timeout: float = Field(default=120, gt=0, le=86_400, description="Seconds that one git command may take.")

    @field_validator("remote")
    @classmethod
    def _is_safe(cls, remote: str) -> str:
        return git_urls.checked(remote)

    @property
    def excluded(self) -> set[str]:
        return {name.strip() for name in self.exclude.split(",")}


class Settings(Section):
    models: ModelSettings = ModelSettings()
    daemon: DaemonSettings = DaemonSettings()
    llm: LlmSettings = LlmSettings()
    backups: BackupSettings = BackupSettings()
    sync: SyncSettings = SyncSettings()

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
