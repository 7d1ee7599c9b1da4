"""A transcript's events, grouped by the prompt that led to them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from slm_mcp.sessions.transcripts.events import Step, Turn
from slm_mcp.sessions.transcripts.reader import Transcript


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
