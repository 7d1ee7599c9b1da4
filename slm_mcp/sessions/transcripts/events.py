"""What a transcript says happened, in the same terms for every client."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

Record = dict[str, Any]


@dataclass(frozen=True)
class Turn:
    id: str
    at: datetime
    speaker: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Action:
    """A tool call. Paths are as the client gave them, so they may be relative."""

    kind: Literal["read", "edit", "run"]
    paths: tuple[str, ...] = ()
    command: str = ""
    before: str = ""
    after: str = ""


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


@dataclass(frozen=True)
class Setting:
    """Which conversation a transcript holds, and where it took place. Empty means not stated."""

    conversation: str = ""
    folder: str = ""
    branch: str = ""
    delegated: bool = False  # its "user" is another agent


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
