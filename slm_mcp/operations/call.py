"""What an operation knows of the request that it serves."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Literal

from dateutil import tz

from slm_mcp.engine import Engine
from slm_mcp.places import Project, project_at
from slm_mcp.sessions import roaming
from slm_mcp.store.audit import Actor
from slm_mcp.sync import team

Surface = Literal["cli", "python", "http", "mcp", "hook"]


@dataclass(frozen=True)
class Sender:
    surface: Surface
    folder: str | None = None
    zone: str | None = None  # the sender's TZ variable; the system's zone if it has none
    environment: dict[str, str] | None = field(default=None, repr=False)  # lent for git, and never stored
    wants_text: bool = False

    @property
    def is_read(self) -> bool:
        """Whether a person or an assistant reads the reply, and so can answer a question. A program cannot."""
        return self.wants_text or self.surface == "mcp"


@dataclass
class Call:
    engine: Engine
    sender: Sender
    progress: Callable[[str, int, int], None] = lambda label, done, total: None
    stream: Callable[[str], None] = lambda piece: None  # receives a reply's text as it is written

    @cached_property
    def project(self) -> Project:
        folder = self.sender.folder
        if folder and self.sender.surface == "mcp":
            folder = roaming.working_folder(self.engine, folder)
        return team.refresh(self.engine, project_at(self.engine.store, folder))

    @cached_property
    def _own_zone(self) -> tzinfo | None:
        return tz.gettz(self.sender.zone) if self.sender.zone else None

    @cached_property
    def zone(self) -> tzinfo:
        return self._own_zone or tz.tzlocal()

    @property
    def actor(self) -> Actor:
        source = "assistant" if self.sender.surface == "mcp" else "user"
        return Actor(source, self.engine.clock())

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(self.engine.clock(), self.zone)

    def moment(self, seconds: float) -> datetime:
        """A stored time, as the sender should see it."""
        return datetime.fromtimestamp(int(seconds), UTC).astimezone(self._own_zone)

    def path(self, given: str) -> Path:
        """A path as the sender meant it."""
        return Path(self.sender.folder or "/") / Path(given).expanduser()
