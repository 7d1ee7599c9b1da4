"""Claude Code's memory files: one Markdown file for each fact, and an index that may hold facts too."""

import re
from datetime import UTC, datetime

from slm_mcp.ingest.formats import documents
from slm_mcp.ingest.formats.source import Findings, Found, Source
from slm_mcp.store.memories import fingerprint
from slm_mcp.text import front_matter
from slm_mcp.text.redact import redact

_TYPE = re.compile(r"^[ \t]*type: *\"?(user|feedback|project|reference)\b", re.MULTILINE)
_INDEX_ENTRY = re.compile(r"[-*] \[[^\]]*\]\([^)]*\.md\)")
_KINDS = {"user": "fact", "feedback": "preference", "project": "fact"}


def recognises(source: Source) -> bool:
    """By its folder. A file of the repository is never taken for one, so it cannot pass for feedback."""
    path = source.path
    return bool(
        path and path.suffix.lower() == ".md" and path.parent.name == "memory" and not source.in_project
    )


def read(source: Source) -> Findings:
    text, masked = redact(source.text(documents.MAX_BYTES))
    front, body = front_matter.split(text)
    if not front or source.path is None:
        yield from _own_sections(source)
    elif fact := "\n".join(filter(None, map(str.rstrip, body.split("\n")))) or front.get("description"):
        stated = _TYPE.search(text.removesuffix(body))
        fields = {
            "text": fact,
            "kind": _KINDS.get(stated[1] if stated else "", "note"),
            "key": source.path.name,  # so that a changed file supersedes what it said before
            "at": datetime.fromtimestamp(source.path.stat().st_mtime, UTC).isoformat(),
            "origin": f"{fingerprint(f'memory file {fact}'):x}",
        }
        yield Found(1, fields, masked)


def _own_sections(source: Source) -> Findings:
    """What a file says itself, without the index's links to the other files."""
    for found in documents.read(source):
        if isinstance(found.fields, dict):
            lines = [line for line in found.fields["text"].split("\n") if not _INDEX_ENTRY.match(line)]
            if any(lines[1:]):  # the first is the heading
                yield found._replace(fields=found.fields | {"text": "\n".join(lines)})
