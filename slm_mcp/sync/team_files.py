"""The Markdown files in a project's `.slm/` folder. All that is read here is untrusted."""

import os
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, get_args

from slm_hooks.errors import SlmError
from slm_mcp.ingest import lines, saving
from slm_mcp.ingest.formats.source import decoded
from slm_mcp.store import memories
from slm_mcp.store.memories import NoteKind, Record
from slm_mcp.store.mirrored import TEAM_FOLDER
from slm_mcp.store.trust import REPOSITORY
from slm_mcp.sync import markers
from slm_mcp.sync.layout import MAX_FILE
from slm_mcp.text import front_matter
from slm_mcp.text.fix_notes import without_values
from slm_mcp.text.redact import redact

_KINDS: dict[str, NoteKind] = {kind: kind for kind in get_args(NoteKind)} | {"rule": "convention"}

Listing = frozenset[tuple[str, int, int, int]]


class Note(NamedTuple):
    id: str  # in its author's store; empty for a file written by hand
    prepared: saving.Prepared


def listing(folder: Path) -> Listing:
    """Links are never followed: a cloned repository could aim one at any file of the user's."""
    if not os.path.isdir(folder) or os.path.islink(folder):
        return frozenset()
    try:
        with os.scandir(folder) as entries:
            return frozenset(
                (entry.name, (stat := entry.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns)
                for entry in entries
                if entry.name.endswith(".md")
                and entry.name != "README.md"
                and entry.is_file(follow_symlinks=False)
            )
    except OSError:  # git is switching branches, or the folder is not ours to read
        return frozenset()


def read(root: Path, ref: str, project: int, now: float) -> Note:
    """A file chooses its text, kind, tags and date. It cannot pin itself, take a key, or become a rule or global."""
    with (root / ref).open("rb") as file:
        text = decoded(file.read(MAX_FILE + 1), MAX_FILE)
    front, body = front_matter.split(text)
    markers.refuse_conflict(tidied(text), tidied(body), front.get("check"))
    line = lines.checked({"text": body, "tags": front.get("tags"), "at": front.get("date")}, UTC)
    draft = saving.Draft(
        text=tidied(line.text),
        project=project,
        kind=_KINDS.get(str(front.get("kind")), "note"),
        tags=line.tags,
        source=REPOSITORY,
        ref=ref,
        at=min(line.at.timestamp(), now) if line.at else None,
    )
    prepared = saving.prepare(draft)
    origin = memories.fingerprint(f"{TEAM_FOLDER}\n{prepared.draft.text}")
    return Note(
        str(front.get("id", ""))[:10], prepared._replace(draft=replace(prepared.draft, origin=origin))
    )


def tidied(text: str) -> str:
    """Without what editors and git change unasked."""
    return "\n".join(line.rstrip() for line in re.split("\r\n?|\n", text)).strip()


def for_sharing(record: Record) -> tuple[Record, int]:
    """The note as its file has it, and how many secrets were masked. Those stored long ago may hold some."""
    said = without_values(record.text) if record.kind == "fix" else record.text
    text, *tags = parts = [redact(part) for part in (said, *record.tags)]
    shared = replace(record, text=tidied(text.text), tags=tuple(tag.text for tag in tags))
    return shared, sum(part.masked for part in parts)


def write(path: Path, record: Record) -> None:
    if path.parent.is_symlink() or path.is_symlink():
        raise SlmError(
            f"{path} lies behind a symbolic link, which slm does not write through; remove the link"
        )
    fields = {
        "id": record.id,
        "kind": record.kind,
        "date": f"{datetime.fromtimestamp(record.at, UTC):%Y-%m-%d}",
    }
    tags = {"tags": record.tags} if record.tags else {}
    check = {"check": markers.check(record.text)} if markers.has_markers(record.text) else {}
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(front_matter.join(fields | tags | check, record.text).encode())
