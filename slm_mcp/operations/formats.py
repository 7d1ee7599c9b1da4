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
from slm_mcp.lifecycle import mirroring
from slm_mcp.lifecycle.reimporting import Reimport
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, counted, entries
from slm_mcp.operations.registry import Reply
from slm_mcp.sessions.importing import import_transcript
from slm_mcp.sessions.transcripts.reader import MAX_RECORD_BYTES, identify
from slm_mcp.store import memories
from slm_mcp.store.audit import Actor
from slm_mcp.store.memories import Record
from slm_mcp.store.trust import USER
from slm_mcp.text.budget import printable
from slm_mcp.text.redact import redact

Reader = Callable[[Source], Findings]

_BATCH = 200
_MAX_PROBLEMS = 100
_MAX_LISTED = 50
_LISTED_TOKENS = 60
_RULE_KINDS = ("rule", "convention", "preference", "correction")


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
    retired: int = 0  # imported earlier from a file that is gone or no longer says it
    pins_and_rules: list[Entry] = Field(default_factory=list)  # added as the user's own, pins first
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
        notes = [f"Note: {cause}." for cause in self.degraded]
        return "\n".join([" ".join(filter(None, said)), *problems, *self._listed(), *notes])

    def _listed(self) -> list[str]:
        if not (count := len(self.pins_and_rules)):
            return []
        return [
            f"Added {counted(count, 'pin or rule', 'pins or rules')} as your own; `slm retract ID` takes one back:",
            *(entry.line(_LISTED_TOKENS) for entry in self.pins_and_rules[:_MAX_LISTED]),
            *([f"({count - _MAX_LISTED:,} more; `slm list` shows them all)"] if count > _MAX_LISTED else []),
        ]

    def reject(self, file: str, line: int | None, cause: SlmError, count: int = 1) -> None:
        self.skipped += count
        self.rejected += count
        if len(self.problems) < _MAX_PROBLEMS:
            self.problems.append(Problem(file=file, line=line, cause=redact(str(cause)).text))


class Run:
    """One `slm import`, of one file or of a folder's."""

    def __init__(self, call: Call, *, is_own_history: bool = False) -> None:
        self.call = call
        self.reply = Imported()
        self._importer = Importer(call.project.num, call.project.folder)
        self.documents = Reimport(call.engine.store, call.project.num, call.project.root)
        self._is_own_history = is_own_history
        self._pins_and_rules: list[int] = []

    def load(self, source: Source) -> None:
        next(format for format in FORMATS if format.recognises(source)).load(self, source)

    def store(self, source: Source, read: Reader, *, is_document: bool = False) -> None:
        """Store what a reader finds, in short transactions."""
        engine, reply = self.call.engine, self.reply
        items = self._prepared(source, read)
        while batch := list(itertools.islice(items, _BATCH)):
            engine.give_way()
            with engine.store.write() as db:
                actor = Actor("import", engine.clock())
                for item in batch:
                    if is_document:
                        self.documents.see(db, actor, item.prepared.draft)
                    if record := self._importer.store(db, actor, item):
                        reply.imported += 1
                        reply.masked += item.prepared.masked
                        reply.quarantined += record.status == "quarantined"
                        self._pins_and_rules += [record.num] * _binds_as_users(record)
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
        self.store(source, documents.read, is_document=True)
        if source.path and self.reply.rejected == rejected:
            self.documents.read_whole(source.name)

    def store_transcript(self, source: Source) -> None:
        self.call.engine.give_way()
        with self.call.engine.store.read() as db:
            last = memories.last_num(db)
        try:
            captured = import_transcript(self.call.engine, self.call.project, source.path or Path())
        except SlmError as error:
            self.reply.reject(source.name, None, error)
            return
        self._look_over(source, last)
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

    def _look_over(self, transcript: Source, last: int) -> None:
        """See to what the transcript has added since the memory numbered `last`. Its "user" may be anyone."""
        engine, identity = self.call.engine, identify(transcript.path or Path())
        with engine.store.write() as db:
            since = memories.by_nums(db, range(last + 1, memories.last_num(db) + 1))
            added = [record for record in since if identity and record.session == identity[1].conversation]
            self.reply.quarantined += sum(record.status == "quarantined" for record in added)
            if not self._is_own_history:
                self.reply.quarantined += mirroring.screen(db, Actor("import", engine.clock()), added)
        self._pins_and_rules += [record.num for record in added if _binds_as_users(record)]

    def finish(self) -> None:
        """Retire what the documents no longer say, and list what has been added as the user's own."""
        engine = self.call.engine
        self.reply.retired = self.documents.finish(Actor("import", engine.clock()))
        with engine.store.read() as db:
            added = [
                record for record in memories.by_nums(db, self._pins_and_rules) if record.status == "active"
            ]
        self.reply.pins_and_rules = entries(self.call, sorted(added, key=lambda record: not record.pinned))


def _binds_as_users(record: Record) -> bool:
    """Whether every conversation will be told it as a pin, or as a rule with the user's name on it."""
    return record.pinned or (record.kind in _RULE_KINDS and USER in (record.source, record.speaker))


class Format(NamedTuple):
    recognises: Callable[[Source], bool]
    load: Callable[[Run, Source], None]


def _with(read: Reader) -> Callable[[Run, Source], None]:
    return lambda run, source: run.store(source, read)


def _is_document(source: Source) -> bool:
    if source.path and documents.is_text(source.path):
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
