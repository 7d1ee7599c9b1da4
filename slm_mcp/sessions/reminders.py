"""Choose the memories that bear on a prompt, a file or an error."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from slm_mcp.engine import Engine
from slm_mcp.lifecycle.standing import adjustment
from slm_mcp.places import Project
from slm_mcp.retrieval.search import Query, relevant
from slm_mcp.sessions.anchors import Anchors
from slm_mcp.sessions.failures import failure_in
from slm_mcp.sessions.transcripts.spoken import is_filler
from slm_mcp.store import reminders
from slm_mcp.store.conversations import Conversation
from slm_mcp.store.memories import Record
from slm_mcp.text.terms import terms

MOST = 3
MAX_TOKENS = 700

_CANDIDATES = 8
_PROMPT_CHARS = 1000
# Names that many files share, so that one alone says nothing of which is meant.
_COMMON_NAME = re.compile(r"(?:__init__|index|mod|page|route|layout)\.\w+")
_PATH_CHARACTER = r"[A-Za-z0-9_./\\-]"


def about_prompt(
    engine: Engine,
    project: Project,
    conversation: Conversation,
    prompt: str,
    now: datetime,
    shown: Collection[int],
) -> list[Record]:
    if is_filler(prompt):
        return []
    if len(prompt) > _PROMPT_CHARS:  # the request is before or after the paste
        prompt = f"{prompt[: _PROMPT_CHARS // 2]}\n{prompt[-_PROMPT_CHARS // 2 :]}"
    query = Query(
        prompt.encode(errors="replace").decode(), project.visible, now, limit=_CANDIDATES, depth="light"
    )
    query = replace(query, adjust=adjustment(engine.adaptation.weights), hidden=project.hidden)
    found = [hit.record for hit in relevant(engine.indexes, engine.embedder(wait=False), query)]
    # What was said in this context is still in it.
    found = [one for one in found if one.session != conversation.id or one.at < (conversation.briefed or 0)]
    if not found:
        return []
    with engine.store.read() as db:
        stated = reminders.turns_quoted(db, [*shown, *(one.num for one in found)])
    return [one for one in found if one.num not in shown and one.num not in stated][:MOST]


def about_file(engine: Engine, project: Project, path: str) -> list[Record]:
    """The notes that name this file, and those that are anchored to it or to its symbols."""
    found = _naming(engine, project.num, path) + engine.part(Anchors).notes_on_file(project, path)
    found = [note for note in found if note.num not in project.hidden]
    return sorted({note.num: note for note in found}.values(), key=lambda note: not note.pinned)[:MOST]


def _naming(engine: Engine, project: int, path: str) -> list[Record]:
    """The notes that name this file, by its whole relative path or by the end of it."""
    name = path.rpartition("/")[2]
    if not (wanted := terms(name)[:8]):
        return []
    with engine.store.read() as db:
        candidates = reminders.notes_holding(db, project, wanted, 200)
    return [note for note in candidates if _names(note.text, path, name)][:MOST]


def _names(text: str, path: str, name: str) -> bool:
    mentions = re.findall(
        rf"(?<!{_PATH_CHARACTER})({_PATH_CHARACTER}*?{re.escape(name)})(?!\.?[A-Za-z0-9_/-])", text
    )
    given = {mention.replace("\\", "/").removeprefix("./") for mention in mentions}
    # A lower-case word such as `build` is seldom the script of that name.
    if (_COMMON_NAME.fullmatch(name) and name != path) or (name.isalpha() and name.islower()):
        given.discard(name)
    return any(
        f"/{path}".endswith(f"/{one}") or (one[0] == "/" and one.endswith(f"/{path}")) for one in given
    )


def about_error(engine: Engine, project: int, output: str) -> list[Record]:
    """The fix that worked when this error was last seen."""
    if (failure := failure_in(output)) is None:
        return []
    with engine.store.read() as db:
        fix = reminders.last_fix(db, project, failure.signature)
    return [fix] if fix else []
