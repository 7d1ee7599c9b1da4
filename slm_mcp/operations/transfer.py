"""Import and export."""

import io
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from slm_hooks.errors import SlmError
from slm_mcp.ingest import lines
from slm_mcp.ingest.formats import digest, documents
from slm_mcp.ingest.formats.source import Source
from slm_mcp.lifecycle import recovery
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import counted
from slm_mcp.operations.formats import Imported, Run
from slm_mcp.operations.models import embed_everything
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.places import Project, project_at
from slm_mcp.sessions import importing
from slm_mcp.sessions.transcripts.history import CLIENT_VARIABLES
from slm_mcp.store import memories
from slm_mcp.store.database import Store
from slm_mcp.store.schema import Damaged
from slm_mcp.text.controls import escaped

MAX_FILES = 10_000


@operation("import", example="slm import docs/adr", bulk=True)
def import_(
    call: Call,
    path: Annotated[
        str, Param("A file, a folder of Markdown, or - for standard input.", stdin="content")
    ] = "-",
    *,
    past: Annotated[
        bool, Param("Read what Claude Code, Codex and Gemini CLI have kept about this project.")
    ] = False,
    dry_run: Annotated[bool, Param("With --past: only count what would be read.")] = False,
    variables: Annotated[
        dict[str, str] | None,
        Param("Where the assistants keep their files.", hidden=True, environment=CLIENT_VARIABLES),
    ] = None,
    content: Annotated[str | None, Param("The file's text, in place of a path.", hidden=True)] = None,
) -> Imported:
    """Import memories into this project, and return when all are searchable.

    The format is recognised: JSON Lines, slm's exports, CLAUDE.md, AGENTS.md, Cursor rules, Markdown and ADRs,
    assistants' transcripts and memory files,
    and exports of mem0 and the MCP memory server. A bad line is reported, and the rest load. Importing again
    adds nothing.
    """
    if past and (path != "-" or content is not None):
        raise SlmError("give a path or --past, not both")
    if past:
        return _import_past(call, variables or {}, dry_run=dry_run)
    if dry_run:
        raise SlmError("--dry-run works only with --past")
    run = Run(call)
    if content is None:
        _import_path(run, call.path(path).resolve())
    else:
        run.load(Source(io.BytesIO(content.encode())))
        run.finish()
    reply = run.reply
    if reply.rejected and reply.rejected == reply.skipped and not (reply.imported or reply.retired):
        raise SlmError(f"nothing could be imported: {reply.problems[0]}")
    reply.degraded = embed_everything(call)
    return reply


def _import_past(call: Call, variables: dict[str, str], *, dry_run: bool) -> Imported:
    began = call.engine.clock()
    transcripts, memory_files = importing.past(call.engine, call.project, variables)
    if dry_run:
        return Imported(conversations=len(transcripts), memory_files=len(memory_files), dry_run=True)
    run = Run(call, is_own_history=True)
    run.reply.memory_files = len(memory_files)
    for done, path in enumerate([*transcripts, *memory_files]):
        call.progress("reading", done, len(transcripts) + len(memory_files))
        with path.open("rb") as file:
            run.load(Source(file, path, path.name))
    run.finish()
    if not run.reply.rejected:
        importing.note_imported(call.engine, call.project, began)
    run.reply.degraded = embed_everything(call)
    return run.reply


def _import_path(run: Run, start: Path) -> None:
    """A place with nothing to read is an error, unless that retires what it once held."""
    root = run.call.project.root
    paths = _documents(start) if start.is_dir() else [start] * start.is_file()
    for path in paths:
        inside = root is not None and path.is_relative_to(root)
        name = (path.relative_to(root) if root and inside else path).as_posix()
        try:
            file = path.open("rb")
        except OSError as error:
            run.reply.reject(name, None, SlmError(f"it cannot be opened ({error.strerror})"))
            continue
        with file:
            run.load(Source(file, path, name, inside))
    run.documents.searched(start)
    run.finish()
    if paths or run.reply.retired:
        return
    if start.is_dir():
        raise SlmError(f"{start} holds no Markdown or rule file that is not ignored; give a file's own path")
    raise SlmError(f"{start} is not a file or a folder; give one, or - to read from a pipe")


def _documents(folder: Path) -> list[Path]:
    """Ignored files are left out, and links, which could lead anywhere, and the notes that `share` keeps."""
    from slm_code_graph.files import list_files

    listed = (folder / name for name in sorted(list_files(folder)) if not name.startswith(".slm/"))
    found = [
        path
        for path in listed
        if path.is_file()
        and path.resolve() == path
        and (documents.is_document(path) or importing.is_conversation(path))
    ]
    if len(found) > MAX_FILES:
        raise SlmError(
            f"{folder} holds {len(found):,} documents and the limit is {MAX_FILES:,}; give a subfolder"
        )
    return found


class Exported(Reply):
    memories: list[lines.Line]
    format: Literal["jsonl", "markdown"] = "jsonl"
    lost: list[str] = Field(
        default_factory=list
    )  # ids, of any project, that damage to the store has made unreadable
    may_lack_more: bool = False  # the damage took the record of what there was, too

    @property
    def failure(self) -> str | None:
        if self.may_lack_more:
            return (
                "the store is damaged, and memories since the latest backup may be missing; run `slm repair`"
            )
        count = counted(len(self.lost), "memory", "memories")
        return f"the store is damaged, and {count} could not be read; run `slm repair`" if self.lost else None

    def render(self) -> str:
        if self.format == "markdown":
            return digest.write(self.memories)
        return "\n".join(escaped(line.model_dump_json(exclude_defaults=True)) for line in self.memories)


@operation("export", example="slm export > memories.jsonl", bulk=True)
def export(
    call: Call,
    *,
    format: Annotated[Literal["jsonl", "markdown"], Param("JSON Lines, or Markdown for reading.")] = "jsonl",
) -> Exported:
    """Print this project's and global memories, with their history. `import` reads either format back."""
    engine = call.engine
    try:
        return Exported(memories=_lines(engine.store, call.project), format=format)
    except Damaged:
        with recovery.salvaged_copy(engine.store, engine.clock()) as (copy, salvaged):
            readable = _lines(copy, project_at(copy, call.sender.folder))
        return Exported(
            memories=readable, format=format, lost=salvaged.lost, may_lack_more=salvaged.may_lack_more
        )


def _lines(store: Store, project: Project) -> list[lines.Line]:
    with store.read() as db:
        return list(lines.exported(db, memories.of_projects(db, project.visible)))
