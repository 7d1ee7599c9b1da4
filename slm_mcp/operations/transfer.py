"""Import and export."""

import contextlib
import io
import itertools
from collections.abc import Iterable, Iterator
from typing import Annotated, BinaryIO

from pydantic import BaseModel, Field

from slm_hooks.errors import SlmError
from slm_mcp.ingest import lines
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import counted
from slm_mcp.operations.models import embed_everything
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.store import memories
from slm_mcp.store.audit import Actor

_BATCH = 200
_MAX_PROBLEMS = 100


class Problem(BaseModel):
    line: int
    cause: str


class Imported(Reply):
    imported: int = 0
    skipped: int = 0  # stored already, erased earlier, or rejected
    rejected: int = 0
    problems: list[Problem] = Field(default_factory=list)
    masked: int = 0
    degraded: list[str] = Field(default_factory=list)

    def render(self) -> str:
        said = [f"Imported {counted(self.imported, 'memory', 'memories')}."]
        if known := self.skipped - self.rejected:
            said.append(f"Skipped {known:,} stored already or erased earlier.")
        if self.masked:
            said.append(f"Masked {counted(self.masked, 'secret')}.")
        if self.rejected:
            said.append(f"Rejected {counted(self.rejected, 'line')}:")
        problems = [f"  line {problem.line}: {problem.cause}" for problem in self.problems]
        return "\n".join([" ".join(said), *problems, *(f"Note: {cause}." for cause in self.degraded)])


@operation("import", example="slm import history.jsonl", bulk=True)
def import_(
    call: Call,
    path: Annotated[str, Param("A JSON Lines file, or - for standard input.", stdin="content")] = "-",
    *,
    content: Annotated[str | None, Param("The lines themselves, in place of a path.", hidden=True)] = None,
) -> Imported:
    """Import memories into this project, and return when all are searchable.

    A bad line is reported by its number, and the rest load. Importing again adds nothing.
    """
    reply = Imported()
    with _opened(call, path, content) as file:
        _store(call, lines.read(_reported(call, file), call.project.num, call.zone), reply)
    if reply.rejected and reply.rejected == reply.skipped and not reply.imported:
        raise SlmError(
            f"nothing in {path} could be read: line {reply.problems[0].line}: {reply.problems[0].cause}"
        )
    reply.degraded = embed_everything(call)
    return reply


@contextlib.contextmanager
def _opened(call: Call, path: str, content: str | None) -> Iterator[BinaryIO]:
    if content is not None:
        yield io.BytesIO(content.encode())
        return
    source = call.path(path)
    if not source.is_file():
        raise SlmError(f"{source} is not a file; give a JSON Lines file, or - to read from a pipe")
    with source.open("rb") as file:
        yield file


def _reported(call: Call, file: BinaryIO) -> Iterator[bytes]:
    """The file's lines, with progress. An overlong line is cut, not held whole in memory."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    while line := file.readline(lines.MAX_LINE + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = file.readline(lines.MAX_LINE)
        call.progress("reading", file.tell(), size)
        yield line


def _store(call: Call, items: Iterable[lines.Incoming | lines.Rejected], reply: Imported) -> None:
    renamed: dict[str, str] = {}
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, _BATCH)):
        call.engine.give_way()
        with call.engine.store.write() as db:
            actor = Actor("import", call.engine.clock())
            for item in batch:
                if isinstance(item, lines.Incoming) and lines.store(db, actor, item, renamed):
                    reply.imported += 1
                    reply.masked += item.prepared.masked
                    continue
                reply.skipped += 1
                if isinstance(item, lines.Rejected):
                    reply.rejected += 1
                    if len(reply.problems) < _MAX_PROBLEMS:
                        reply.problems.append(Problem(line=item.number, cause=item.cause))


class Exported(Reply):
    memories: list[lines.Line]

    def render(self) -> str:
        return "\n".join(line.model_dump_json(exclude_defaults=True) for line in self.memories)


@operation("export", example="slm export > memories.jsonl", bulk=True)
def export(call: Call) -> Exported:
    """Print this project's and global memories as JSON Lines, which `import` reads back."""
    scope = call.project.visible
    with call.engine.store.read() as db:
        return Exported(memories=[lines.exported(db, record) for record in memories.of_projects(db, scope)])
