"""Real text at any size, from labelled histories (gzipped JSON Lines of `memories` and `questions`)."""

import gzip
import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

Turn = dict[str, Any]

_LENGTH = (30, 400)  # characters: the range of a note or a chat turn
SPARE = 2_000


class Corpus:
    """Paragraphs in their order of writing, and the questions asked of them."""

    def __init__(self, files: Sequence[Path], most: int) -> None:
        self.questions: list[str] = []
        turns = list(itertools.islice(self._read(files), most + SPARE))
        self.turns, self._spare = turns[:-SPARE], itertools.cycle(turns[-SPARE:])

    def _read(self, files: Sequence[Path]) -> Iterator[Turn]:
        seen: set[str] = set()
        for file in files:
            with gzip.open(file, "rt", encoding="utf-8") as lines:
                for history in map(json.loads, lines):
                    self.questions += [question["text"] for question in history["questions"]]
                    for memory in history["memories"]:
                        for text in map(str.strip, memory["text"].splitlines()):
                            if _LENGTH[0] <= len(text) <= _LENGTH[1] and text not in seen:
                                seen.add(text)
                                session = memory.get("session") and f"{history['name']} {memory['session']}"
                                yield memory | {"text": text, "session": session, "ref": None}

    def first(self, count: int) -> Iterator[Turn]:
        """Past the end of the real text it starts over, as later conversations."""
        for number in range(count):
            lap, place = divmod(number, len(self.turns))
            turn = self.turns[place]
            yield turn | {"session": f"{turn['session']} {lap}"} if lap else turn

    def unseen(self) -> str:
        """A text that no store holds yet."""
        text: str = next(self._spare)["text"]
        return text
