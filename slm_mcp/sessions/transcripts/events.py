"""What a transcript says happened, in the same terms for every client."""

import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

Record = dict[str, Any]

# As each client names our tool. Codex gives the server apart from it.
_FORGET_TOOL = re.compile(r"(?:mcp_\w*slm_+)?forget")
_FORGET_COMMAND = re.compile(r"(?:^|[;&|(\n])\s*(?:\S*/)?slm forget\s")


@dataclass(frozen=True)
class Turn:
    id: str
    at: datetime
    speaker: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Action:
    """A tool call. Paths are as the client gave them, so they may be relative."""

    kind: Literal["read", "edit", "run", "forget", "other"]
    paths: tuple[str, ...] = ()
    command: str = ""  # for another tool, all the text that it was given
    before: str = ""
    after: str = ""
    folder: str = ""  # where a command was told to run

    @property
    def forgets(self) -> bool:
        is_command = self.kind == "run" and _FORGET_COMMAND.search(self.command[:2000]) is not None
        return is_command or self.kind == "forget"

    def touched(self, working_folder: str) -> list[str]:
        """Its folder and its paths, made absolute."""
        folder = os.path.join(working_folder, self.folder)
        return ([folder] if self.folder else []) + [os.path.join(folder, path) for path in self.paths]


def other_action(tool: str, given: object) -> Action:
    """A call of a tool that neither reads, edits nor runs, such as a search or a task for a subagent."""
    values = given.values() if isinstance(given, dict) else [given]
    text = "\n".join(value for value in values if isinstance(value, str))
    return Action("forget") if _FORGET_TOOL.fullmatch(tool) else Action("other", command=text)


@dataclass(frozen=True)
class Call:
    id: str
    action: Action


@dataclass(frozen=True)
class Result:
    id: str
    at: datetime
    output: str
    failed: bool


@dataclass(frozen=True)
class Step:
    """A tool call with its result."""

    action: Action
    result: Result

    @property
    def at(self) -> datetime:
        return self.result.at


@dataclass(frozen=True)
class Setting:
    """Which conversation a transcript holds, and where it took place. Empty means not stated."""

    conversation: str = ""
    folder: str = ""
    branch: str = ""
    delegated: bool = False  # its "user" is another agent
    forked: float = 0.0  # when it was forked from a conversation whose turns may follow, under new times
    turn_began: float = 0.0  # the true time of the turn that follows


Entry = Turn | Call | Result | Setting


def moment(stamp: str) -> datetime:
    at = datetime.fromisoformat(stamp)
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)


def texts(content: object) -> list[str]:
    """The text of a message, which every client gives either as a string or as blocks."""
    match content:
        case str():
            return [content]
        case list():
            return [b["text"] for b in content if isinstance(b, dict) and isinstance(b.get("text"), str)]
    return []
