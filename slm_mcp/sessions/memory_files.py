"""Claude Code's memory files: one Markdown file for each fact, and an index that may hold facts too."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from slm_hooks.errors import SlmError
from slm_mcp.store.memories import NoteKind

MAX_BYTES = 1 << 20
INDEX = "memory.md"

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^[ \t]*(description|type):(.*)", re.MULTILINE)
_INDEX_ENTRY = re.compile(r"[-*] \[[^\]]*\]\([^)]*\.md\)")
_KINDS: dict[str, NoteKind] = {"user": "fact", "feedback": "preference", "project": "fact"}


class Entry(NamedTuple):
    kind: NoteKind
    text: str


def entries(path: Path) -> Iterator[Entry]:
    if path.stat().st_size > MAX_BYTES:
        raise SlmError(f"{path} is larger than {MAX_BYTES:,} bytes; split it")
    try:
        text = path.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        raise SlmError(f"{path} is not UTF-8; save it as UTF-8") from None
    if front := _FRONT_MATTER.match(text):
        fields = {name: value.strip().strip("\"'>|") for name, value in _FIELD.findall(front[1])}
        if body := _tidy(text[front.end() :]) or fields.get("description"):
            yield Entry(_KINDS.get(fields.get("type", ""), "note"), body)
    elif path.name.lower() == INDEX:
        yield from _sections(text)
    elif text:
        yield Entry("note", _tidy(text))


def _sections(index: str) -> Iterator[Entry]:
    """What the index says itself, heading by heading, without its links to the other files."""
    for section in re.split(r"^(?=#{1,3} )", index, flags=re.MULTILINE):
        lines = [line for line in section.split("\n") if not _INDEX_ENTRY.match(line.strip())]
        if any(line.strip() and not line.startswith("#") for line in lines):
            yield Entry("note", _tidy("\n".join(lines)))


def _tidy(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.split("\n") if line.strip())
