"""The formats that `slm import` tells apart, and how each is loaded."""

import io
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field

from slm_hooks.errors import SlmError
from slm_mcp.ingest import lines
from slm_mcp.ingest.formats import claude_memory, digest, documents, records
from slm_mcp.ingest.formats.source import Findings, Source
from slm_mcp.ingest.importing import Importer
from slm_mcp.ingest.saving import Draft
from slm_mcp.lifecycle import mirroring
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import counted
from slm_mcp.operations.registry import Reply
from slm_mcp.sessions.importing import import_transcript
from slm_mcp.sessions.transcripts.reader import MAX_RECORD_BYTES, identify
from slm_mcp.store import mirrored
from slm_mcp.store.audit import Actor
from slm_mcp.text.budget import printable
from slm_mcp.text.redact import redact

Reader = Callable[[Source], Findings]

_BATCH = 200
_MAX_PROBLEMS = 100


class Problem(BaseModel):
    file: str
    line: int | None  # None if the whole file was refused
    cause: str

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else ""]))
        return printable(f"{place or 'the input'}: {self.cause}")


class Imported(Reply):
    imported: int = 0
    skipped: int = 0  # stored already, erased earlier, or rejected
    rejected: int = 0
    quarantined: int = 0
    retired: int = 0  # imported earlier from a file of the project that no longer says it
    problems: list[Problem] = Field(default_factory=list)
    masked: int = 0
    conversations: int = 0
    memory_files: int = 0  # counted by --past
    dry_run: bool = False
    degraded: list[str] = Field(default_factory=list)

    def render(self) -> str:
        sources = (
            f"{counted(self.conversations, 'conversation')} and {counted(self.memory_files, 'memory file')}"
        )
        if self.dry_run:
            return f"Would read {sources}."
        known = self.skipped - self.rejected
        said = [
            f"Read {sources}." if self.conversations or self.memory_files else "",
            f"Imported {counted(self.imported, 'memory', 'memories')}.",
            "" if self.imported or self.skipped or self.retired else "There was no new text to import.",
            f"Skipped {known:,} stored already or erased earlier." if known else "",
            f"Held {self.quarantined:,} in quarantine; see `slm review`." if self.quarantined else "",
            f"Retired {self.retired:,} that the files no longer say." if self.retired else "",
            f"Masked {counted(self.masked, 'secret')}." if self.masked else "",
            f"Rejected {self.rejected:,}:" if self.rejected else "",
        ]
        problems = [f"  {problem}" for problem in self.problems]
        return "\n".join(
            [" ".join(filter(None, said)), *problems, *(f"Note: {cause}." for cause in self.degraded)]
        )

    def reject(self, file: str, line: int | None, cause: SlmError, count: int = 1) -> None:
        self.skipped += count
        self.rejected += count
        if len(self.problems) < _MAX_PROBLEMS:
            self.problems.append(Problem(file=file, line=line, cause=redact(str(cause)).text))


class Run:
    """One `slm import`, of one file or of a folder's."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.reply = Imported()
        self._importer = Importer(call.project.num)
        self._whole_documents: set[str] = set()
        self._current: set[int | None] = set()

    def load(self, source: Source) -> None:
        next(format for format in FORMATS if format.recognises(source)).load(self, source)

    def store(self, source: Source, read: Reader, seen: Callable[[Draft], None] = lambda draft: None) -> None:
        """Store what a reader finds, in short transactions."""
        engine, reply = self.call.engine, self.reply
        items = self._prepared(source, read)
        while batch := list(itertools.islice(items, _BATCH)):
            engine.give_way()
            with engine.store.write() as db:
                actor = Actor("import", engine.clock())
                for item in batch:
                    seen(item.prepared.draft)
                    if record := self._importer.store(db, actor, item):
                        reply.imported += 1
                        reply.masked += item.prepared.masked
                        reply.quarantined += record.status == "quarantined"
                    else:
                        reply.skipped += 1

    def _prepared(self, source: Source, read: Reader) -> Iterator[lines.Incoming]:
        repeats: Counter[int] = Counter()
        size = source.file.seek(0, io.SEEK_END)
        try:
            for line, fields, masked in read(source):
                self.reply.masked += masked
                self.call.progress("reading", source.file.tell(), size)
                try:
                    if isinstance(fields, SlmError):
                        raise fields
                    yield lines.incoming(
                        lines.checked(fields, self.call.zone), self.call.project.num, repeats
                    )
                except SlmError as error:
                    self.reply.reject(source.name, line, error)
        except SlmError as error:
            self.reply.reject(source.name, None, error)

    def store_document(self, source: Source) -> None:
        rejected = self.reply.rejected
        drafts: list[Draft] = []
        self.store(source, documents.read, drafts.append)
        self._current.update(draft.origin for draft in drafts if draft.status == "active")
        if source.in_project and self.reply.rejected == rejected:
            self._whole_documents.add(source.name)

    def store_transcript(self, source: Source) -> None:
        self.call.engine.give_way()
        try:
            captured = import_transcript(self.call.engine, self.call.project, source.path or Path())
        except SlmError as error:
            self.reply.reject(source.name, None, error)
            return
        self.reply.conversations += 1
        self.reply.imported += captured.stored
        self.reply.skipped += captured.skipped
        self.reply.masked += captured.masked
        if bad := captured.unreadable:
            which = "it is" if len(bad) == 1 else f"it is the first of {len(bad):,} lines that are"
            cause = (
                f"{which} unreadable (malformed, or over {MAX_RECORD_BYTES >> 20} MiB); the rest were read"
            )
            self.reply.reject(source.name, bad[0], SlmError(cause), len(bad))

    def finish(self) -> None:
        """Retire what earlier imports of the project's own documents brought, and they no longer say."""
        if self._whole_documents:
            with self.call.engine.store.write() as db:
                notes = mirrored.from_files(db, self.call.project.num, self._whole_documents)
                actor = Actor("import", self.call.engine.clock())
                self.reply.retired = mirroring.align(db, actor, notes, self._current)


class Format(NamedTuple):
    recognises: Callable[[Source], bool]
    load: Callable[[Run, Source], None]


def _with(read: Reader) -> Callable[[Run, Source], None]:
    return lambda run, source: run.store(source, read)


def _is_document(source: Source) -> bool:
    if source.path and (documents.is_document(source.path) or source.path.suffix.lower() == ".txt"):
        return not source.head.startswith(b'{"')
    return source.head.startswith((b"# ", b"## ", b"---")) and b'\n{"' not in source.head


def _is_transcript(source: Source) -> bool:
    if source.path is None or not (source.head.startswith(b"{") or source.path.suffix == ".jsonl"):
        return False
    return identify(source.path) is not None


FORMATS = (
    Format(lambda source: source.head.startswith(b"PK\x03\x04"), _with(records.read_openmemory)),
    Format(lambda source: source.head.startswith(b"\x1f\x8b"), _with(records.read_gzip)),
    Format(lambda source: source.head.startswith(digest.MARK.encode()), _with(digest.read)),
    Format(_is_transcript, Run.store_transcript),
    Format(claude_memory.recognises, _with(claude_memory.read)),
    Format(_is_document, Run.store_document),
    Format(lambda source: True, _with(records.read)),
)
"""The first that recognises a file loads it."""
