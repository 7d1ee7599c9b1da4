"""Read any client's transcript from a saved offset."""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from slm_mcp.sessions.transcripts import claude_code, codex, gemini
from slm_mcp.sessions.transcripts.events import Action, Call, Entry, Record, Result, Setting, Step, Turn
from slm_mcp.sessions.transcripts.spoken import is_filler

# Room for a prompt with several screenshots. Longer lines are passed over.
MAX_RECORD_BYTES = 32 << 20
_OPENING_RECORDS = 200


class Format(NamedTuple):
    entries: Callable[[Record], Iterator[Entry]]
    action: Callable[[str, object], Action | None]


FORMATS = {
    "claude-code": Format(claude_code.entries, claude_code.action),
    "codex": Format(codex.entries, codex.action),
    "gemini": Format(gemini.entries, gemini.action),
}


class Transcript:
    """Iterating yields the turns and steps after `offset`, each with where a re-read of it must start."""

    def __init__(self, path: Path, client: str, offset: int = 0) -> None:
        self._path = path
        self._client = client
        # A file shorter than the offset has been written anew.
        self._position = offset if offset <= path.stat().st_size else 0
        self._waiting: dict[str, tuple[Action, int]] = {}
        self.branch = self.folder = ""
        self._forked = self._turn_began = 0.0
        self.unreadable: list[int] = []  # the numbers of such lines, counted from `offset`

    @property
    def offset(self) -> int:
        """Where to resume: after the last whole line, but before any call that awaits its result."""
        return min((start for _, start in self._waiting.values()), default=self._position)

    def __iter__(self) -> Iterator[tuple[Turn | Step, int]]:
        seen: set[tuple[type, str]] = set()
        for number, (line, end) in enumerate(_lines(self._path, self._position), 1):
            start, self._position = self._position, end
            if (entries := _entries(line, self._client)) is None:
                self.unreadable.append(number)
            for entry in entries or ():
                match entry:
                    case Setting():
                        self.branch = entry.branch or self.branch
                        self.folder = entry.folder or self.folder
                        self._forked = self._forked or entry.forked
                        self._turn_began = entry.turn_began or self._turn_began
                    case _ if 0 < self._turn_began < self._forked:
                        pass  # the parent's, where it was captured or withheld
                    case Call() if (Call, entry.id) not in seen:
                        seen.add((Call, entry.id))
                        self._waiting[entry.id] = (entry.action, start)
                    case Result() if entry.id in self._waiting:
                        action, called = self._waiting.pop(entry.id)
                        yield Step(action, entry), called
                    case Turn() if entry.text and (Turn, entry.id) not in seen:
                        seen.add((Turn, entry.id))
                        if entry.speaker == "user":
                            self._waiting.clear()  # calls cut off by a kill never get a result
                        if not is_filler(entry.text):
                            yield entry, start


def identify(path: Path) -> tuple[str, Setting] | None:
    """The client that wrote `path` and the conversation in it, or None if it is no transcript."""
    for line, _ in islice(_lines(path, 0), _OPENING_RECORDS):
        for client in FORMATS:
            for entry in _entries(line, client) or ():
                if isinstance(entry, Setting) and (entry.conversation or entry.delegated):
                    return client, entry
    return None


def _lines(path: Path, offset: int) -> Iterator[tuple[bytes, int]]:
    """Each whole line, empty if oversized, with the offset after it. One still being written is left for next time."""
    with path.open("rb") as file:
        file.seek(offset)
        oversized = False
        while line := file.readline(MAX_RECORD_BYTES + 1):
            if line.endswith(b"\n"):
                yield (b"" if oversized else line), file.tell()
                oversized = False
            elif len(line) > MAX_RECORD_BYTES:
                oversized = True
            elif not oversized and _record(line):
                yield line, file.tell()
            else:
                return


def _record(line: bytes) -> Record | None:
    text = line.decode("utf-8-sig", "replace")
    try:
        record = {} if text.isspace() else json.loads(text)
    except ValueError, RecursionError:
        return None
    return record if isinstance(record, dict) else None


def _entries(line: bytes, client: str) -> list[Entry] | None:
    """None if the line cannot be read. A sound record of a kind that is of no use has no entries."""
    if (record := _record(line)) is None:
        return None
    try:
        return list(FORMATS[client].entries(record))
    except ValueError, KeyError, TypeError, AttributeError, OverflowError:
        # Clients change their formats without notice, and one odd record must not stop the rest.
        return None
