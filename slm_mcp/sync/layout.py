"""The files of a sync repository. All that is read here is untrusted."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, ValidationError, field_validator

from slm_hooks.errors import SlmError
from slm_mcp.ingest import lines
from slm_mcp.ingest.formats.source import decoded
from slm_mcp.ingest.lines import Incoming, Line
from slm_mcp.store.projects import GLOBAL, UNFILED
from slm_mcp.sync import markers
from slm_mcp.sync.git import File
from slm_mcp.text import front_matter

MARKER, MARKER_TEXT = "slm-sync.txt", b"This repository is written by `slm sync`. Format 1.\n"
FIXED_FOLDERS = {"global": GLOBAL, "no-project": UNFILED}
MAX_FILE = 1 << 20

_PATH = re.compile(r"([a-z0-9-]{1,60})/(?:([a-z2-7]{10})\.md|erased/([a-z2-7]{10})|project\.md)")

Marks = Annotated[list[Annotated[str, Field(max_length=2000)]], Field(max_length=100)]


class Identity(BaseModel):
    """What a project is recognised by on another machine, from the surest to the least."""

    name: str = Field(default="", max_length=255, coerce_numbers_to_str=True)
    remotes: Marks = []
    first_commits: Marks = []
    places: Marks = []  # fingerprints of its path
    inside: str = Field(default="", max_length=1000, coerce_numbers_to_str=True)
    """Its path in the repository that the marks describe, if it was split from that."""

    @field_validator("inside")
    @classmethod
    def _stays_inside(cls, path: str) -> str:
        if path and ({"", ".", ".."} & set(re.split(r"[/\\]", path)) or not path.isprintable()):
            raise ValueError("it must be a path inside the repository")
        return path

    def is_same(self, other: Identity) -> bool:
        """Forks share a first commit, and strangers a path, so only the surest mark that both have counts."""
        pairs = (
            (self.remotes, other.remotes),
            (self.first_commits, other.first_commits),
            (self.places, other.places),
        )
        matches = (not set(own).isdisjoint(theirs) for own, theirs in pairs if own and theirs)
        return self.inside == other.inside and next(matches, False)


class Arrival(NamedTuple):
    item: Incoming  # its draft has no project yet
    order: int  # among the memories recorded at one moment
    is_hand_edited: bool
    moved: float  # when it last changed its project; 0 if never
    by_reset: bool  # whether it was retracted with all the rest of its project


@dataclass
class Tree:
    """A commit's files, sorted by what they are. Paths that are none of ours are left alone."""

    files: dict[str, File]
    memories: dict[str, str] = field(default_factory=dict)  # path by id
    copies: list[tuple[str, str]] = field(default_factory=list)  # id and path of any further file of a memory
    tombstones: dict[str, str] = field(default_factory=dict)  # folder by id
    folders: dict[str, list[str]] = field(default_factory=dict)  # ids by folder

    def __post_init__(self) -> None:
        for found in filter(None, map(_PATH.fullmatch, self.files)):
            folder, id, erased = found.groups()
            self.folders.setdefault(folder, []).extend([id] if id else [])
            if erased:
                self.tombstones[erased] = folder
            elif id and self.memories.setdefault(id, found[0]) != found[0]:
                self.copies.append((id, found[0]))

    def folder_of(self, id: str | None) -> str | None:
        return self.memories.get(id or "", "").partition("/")[0] or None

    def blob_of(self, id: str) -> str:
        return self.files[self.memories[id]].blob


def slug(text: str, longest: int) -> str:
    return "-".join(re.findall("[a-z0-9]+", text[:200].lower()))[:longest].strip("-")


def project_path(folder: str) -> str:
    return f"{folder}/project.md"


def write_project(identity: Identity) -> bytes:
    body = "Each other file in this folder is one memory of this project."
    return front_matter.join(identity.model_dump(exclude_defaults=True), body).encode()


def read_project(data: bytes) -> Identity:
    markers.refuse_conflict(text := decoded(data, MAX_FILE))
    try:
        return Identity.model_validate(front_matter.split(text)[0])
    except ValidationError as error:
        raise SlmError(f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}") from None


def write_memory(line: Line, order: int, moved: float | None, by_reset: bool) -> bytes:
    fields = {name: value for name, value in line.written().items() if name not in ("id", "global")}
    fields |= {name: value for name, value in (("moved", moved), ("by_reset", by_reset)) if value}
    # A carriage return would be read as a line ending, and markers as a conflict, so such a text is written as JSON.
    body = "" if "\r" in line.text or markers.has_markers(line.text) else fields.pop("text")
    return front_matter.join(fields | {"order": order, "check": markers.check(line.text)}, body).encode()


def read_memory(id: str, data: bytes) -> Arrival:
    text = decoded(data, MAX_FILE)
    fields, body = front_matter.split(text)
    markers.refuse_conflict(text, body.strip(), fields.get("check"))
    line = lines.checked({"text": body.strip()} | fields | {"id": id, "global": False}, UTC)
    if not (line.recorded and line.at and line.kind and line.source):
        raise SlmError("its front matter lacks kind, source, at or recorded")
    order, moved = fields.get("order"), fields.get("moved")
    return Arrival(
        lines.incoming(line, UNFILED, Counter()),
        order if isinstance(order, int) else 0,
        fields.get("check") != markers.check(line.text),
        moved if isinstance(moved, float) and math.isfinite(moved) else 0.0,
        fields.get("by_reset") is True,
    )
