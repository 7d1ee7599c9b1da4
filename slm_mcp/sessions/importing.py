"""Take in what was said before the hooks were there: transcripts, and Claude Code's memory files."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from slm_hooks.errors import SlmError
from slm_mcp.checkouts import locate
from slm_mcp.engine import Engine
from slm_mcp.places import Project, known_project
from slm_mcp.sessions.capture import Captured
from slm_mcp.sessions.catching_up import settle
from slm_mcp.sessions.switches import is_off, open_pause
from slm_mcp.sessions.tracking import read_spool
from slm_mcp.sessions.transcripts import history
from slm_mcp.sessions.transcripts.reader import identify
from slm_mcp.store import conversations, facts, projects
from slm_mcp.store.conversations import Conversation

_LAST_IMPORT = "past of project {} imported"


class Sources(NamedTuple):
    transcripts: list[Path]
    memory_files: list[Path]


def past(engine: Engine, project: Project, variables: Mapping[str, str]) -> Sources:
    """Whatever the clients have kept about the project that has not been read yet."""
    if project.root is None:
        raise SlmError("this folder is not a project; change to the one whose history should be imported")

    @functools.cache
    def belongs(folder: str) -> bool:
        with engine.store.read() as db:
            return Path(folder).is_absolute() and known_project(db, folder) == project.num

    folders = history.ClientFolders.under(Path.home(), variables)
    here = locate(str(project.root))
    roots = {project.root, Path(here.checkout.folder) if here else project.root}
    notes = [file for root in sorted(roots) for file in history.memory_files(folders, root, belongs)]
    with engine.store.read() as db:
        last_import = facts.get(db, _LAST_IMPORT.format(project.num)) or 0
    return Sources(
        [path for path in history.past_transcripts(folders, belongs) if _is_unread(engine, path)],
        [file for file in notes if file.stat().st_mtime >= last_import],
    )


def note_imported(engine: Engine, project: Project, began: float) -> None:
    with engine.store.write() as db:
        facts.put(db, _LAST_IMPORT.format(project.num), began)


def is_conversation(path: Path) -> bool:
    return path.suffix == ".jsonl" and (identity := identify(path)) is not None and not identity[1].delegated


def _is_unread(engine: Engine, path: Path) -> bool:
    identity = identify(path)
    with engine.store.read() as db:
        known = conversations.find(db, identity[1].conversation) if identity else None
        if known is None:
            return True
        read = known.position >= path.stat().st_size or known.seen >= path.stat().st_mtime
        return not (read and known.state == "closed") and not is_off(db, known)


def import_transcript(engine: Engine, project: Project, path: Path) -> Captured:
    identity = identify(path)
    if identity is None or identity[1].delegated:
        raise SlmError("it is a subagent's transcript, in which no user speaks; import its conversation's")
    read_spool(engine)  # which may be all that says that the conversation was off
    client, setting = identity
    id, folder, changed = setting.conversation, str(project.root or path.parent), path.stat().st_mtime
    with engine.store.write() as db:
        known = conversations.find(db, id)
        if known and project.num not in (known.project, known_project(db, known.launched)):
            raise SlmError(
                f"it is a conversation of the project {projects.name(db, known.project)}; import it there"
            )
        if open_pause(db, project.num, id, [folder]):
            raise SlmError("memory is off for this conversation; see `slm on --help`")
        conversations.add(
            db, Conversation(id, client, project.num, folder, None, state="closed", launched=folder)
        )
        seen = max(known.seen, changed) if known else changed
        conversations.update(db, id, transcript=str(path), seen=seen)
    return settle(engine, id, summary=True, afresh=True)
