"""A transcript's events, grouped by the prompt that led to them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from slm_mcp.sessions.transcripts.events import Step, Turn
from slm_mcp.sessions.transcripts.reader import Transcript

_WORD = re.compile(r"""(?:\\ |[^\s"'`=;|&<>(),])++""")
_QUOTED = re.compile(r"""(?=["']([~./][^"'\n]{1,500})["'])""")
_MENTION = re.compile(r"""(?<!\S)@("[^"\n]+"|\S+)""")
_ENTERING = ("cd", "pushd")


@dataclass
class Exchange:
    """A prompt and all up to the next. Each event comes with where a re-read of it must start."""

    events: list[tuple[Turn | Step, int]] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)  # the working folder at each event

    @property
    def steps(self) -> list[Step]:
        return [event for event, _ in self.events if isinstance(event, Step)]

    @property
    def span(self) -> tuple[float, float]:
        times = [event.at.timestamp() for event, _ in self.events]
        return min(times), max(times)

    def paths(self, *kinds: str) -> list[str]:
        """The absolute paths that actions of these kinds touched, in order. `run` stands for working folders."""
        found = list(self.folders) if "run" in kinds else []
        for (event, _), folder in zip(self.events, self.folders, strict=True):
            if isinstance(event, Step) and event.action.kind in kinds:
                found += event.action.touched(folder)
        return [path for path in found if os.path.isabs(path) and path.isprintable()]

    def folders_named(self) -> set[str]:
        """The folders that the prompt mentions with `@`, or that a command or another tool's input names."""
        found: set[str] = set()
        for (event, _), folder in zip(self.events, self.folders, strict=True):
            if isinstance(event, Step):
                found |= _folders_in(event.action.command, os.path.join(folder, event.action.folder))
            elif event.speaker == "user":
                found |= _folders_in(" ".join(_MENTION.findall(event.text)), folder)
        return found


def _folders_in(command: str, start: str) -> set[str]:
    """The existing folders that the words of a command name or lie in, as seen from wherever it has gone."""
    found, folder, previous = set(), start, ""
    for word in filter(str.isprintable, _WORD.findall(command) + _QUOTED.findall(command)):
        plain = re.sub(r"^\$\{?HOME\}?", "~", word.replace("\\ ", " "))
        path = os.path.normpath(os.path.join(folder, os.path.expanduser(plain)))
        found |= {path, os.path.dirname(path)} if os.path.dirname(plain) else {path}
        folder, previous = path if previous in _ENTERING else folder, word
    return set(filter(os.path.isdir, found))


def exchanges(transcript: Transcript, folder: str) -> Iterator[Exchange]:
    """`folder` is the working folder wherever the transcript names none."""
    current = Exchange()
    for event, offset in transcript:
        if current.events and isinstance(event, Turn) and event.speaker == "user":
            yield current
            current = Exchange()
        current.events.append((event, offset))
        current.folders.append(transcript.folder or folder)
    if current.events:
        yield current
