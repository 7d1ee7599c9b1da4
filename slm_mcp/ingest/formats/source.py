"""A file to import, and what a reader makes of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from slm_hooks.errors import SlmError

Fields = dict[str, Any]
"""One memory, with the names of `lines.Line`, not yet checked."""

BOM = b"\xef\xbb\xbf"
MAX_WHOLE = 256 << 20


class Found(NamedTuple):
    line: int
    fields: Fields | SlmError  # or why there are none
    masked: int = 0


Findings = Iterator[Found]


@dataclass
class Source:
    file: BinaryIO
    path: Path | None = None  # None for standard input
    name: str = ""  # the path as memories cite it: relative, if it is in the project
    in_project: bool = False

    @cached_property
    def head(self) -> bytes:
        """Its first bytes that are not blank."""
        self.file.seek(0)
        return self.file.read(1 << 16).removeprefix(BOM).lstrip()

    def text(self, limit: int = MAX_WHOLE) -> str:
        self.file.seek(0)
        return decoded(self.file.read(limit + 1), limit)


def decoded(data: bytes, limit: int) -> str:
    """A whole file as text, with LF line endings."""
    if len(data) > limit:
        raise SlmError(f"it is larger than {limit:,} bytes; split it")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SlmError("it is not UTF-8; save the file as UTF-8") from None
    if "\0" in text:
        raise SlmError("it holds NUL bytes, as UTF-16 and binary files do; save it as plain UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")
