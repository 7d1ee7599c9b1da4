"""Switching automatic memory off and on, and its part of `status`."""

import os
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel

from slm_hooks.errors import SlmError
from slm_mcp import checkouts
from slm_mcp.lifecycle import ledger
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import counted
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.places import NO_PROJECT
from slm_mcp.sessions.observing import Watcher
from slm_mcp.sessions.switches import open_pause
from slm_mcp.sessions.tracking import read_spool
from slm_mcp.store import conversations, injections, pauses, projects
from slm_mcp.store.database import Connection

Which = Annotated[
    str | None, Param("Only this conversation: its id, or `last` for the one most recently active.")
]


class Switched(Reply):
    project: str
    conversation: str | None
    off: bool
    off_in: str | None = None  # the folder whose switch keeps it off, if that is not the one just set

    def render(self) -> str:
        where = f"conversation {self.conversation}" if self.conversation else self.project
        if where == NO_PROJECT:
            where = "conversations outside any project"
        effect = "off: nothing is captured or injected" if self.off else "on"
        cause = f" `slm off` was run in {self.off_in}; run `slm on` there." if self.off_in else ""
        return f"Automatic memory for {where} is {effect}.{cause}"


@operation("off", example="slm off")
def off(call: Call, *, conversation: Which = None) -> Switched:
    """Stop capture and injection for this project, or for one conversation.

    It covers every folder and repository inside the project. What is said while it is off is never stored,
    even after a fork, an import or a restore. Stored memories stay.
    """
    return _switch(call, conversation, off=True)


@operation("on", example="slm on")
def on(call: Call, *, conversation: Which = None) -> Switched:
    """Resume capture and injection for this project, or for one conversation."""
    return _switch(call, conversation, off=False)


def _switch(call: Call, conversation: str | None, *, off: bool) -> Switched:
    engine, project = call.engine, call.project
    read_spool(engine)
    with engine.store.write() as db:
        if conversation is not None:
            last = conversation == "last"
            known = conversations.latest(db, project.num) if last else conversations.find(db, conversation)
            if known is None or known.project != project.num:
                raise SlmError(
                    f"this project has no conversation {conversation[:60]!r}; `slm status` names the last"
                )
            conversation = known.id
        now, root = engine.clock(), str(project.root) if project.root else None
        if conversation is None and off:
            pauses.begin_project(db, project.num, root, now)
        elif conversation is None:
            pauses.end_project(db, project.num, root, now)
            _end_in_subfolders(db, call, now)
        elif off:
            pauses.begin_conversation(db, project.num, conversation, now)
        else:
            pauses.end_conversation(db, conversation, now)
        pause = open_pause(db, project.num, conversation, [root])
    ledger.update(engine.store)
    engine.part(Watcher).flush()
    off_in = pause.folder if pause and not off and os.path.isabs(pause.folder) else None
    return Switched(project=project.name, conversation=conversation, off=pause is not None, off_in=off_in)


def _end_in_subfolders(db: Connection, call: Call, now: float) -> None:
    """A folder that was switched off may since have become part of the project around it, as by a move."""
    for folder in checkouts.enclosing(call.sender.folder) if call.sender.folder else ():
        if call.project.root in Path(folder).parents:
            former = projects.find(db, checkouts.plain(folder).checkout)
            pauses.end_project(db, former or call.project.num, folder, now)


class Injected(BaseModel):
    at: datetime
    occasion: str
    ids: list[str]


class Automatic(BaseModel):
    off: bool
    last_conversation: str | None
    last_capture: datetime | None
    last_injected: Injected | None

    def rows(self) -> dict[str, str]:
        state = "off for this project; `slm on` resumes it" if self.off else "on"
        heard = (
            f"last conversation {self.last_conversation}"
            if self.last_conversation
            else "no hook has run here"
        )
        rows = {"Automatic": f"{state}; {heard}", "Last capture": "never", "Last injected": "nothing"}
        if self.last_capture:
            rows["Last capture"] = f"{self.last_capture:%Y-%m-%d %H:%M %z}"
        if last := self.last_injected:
            what = f"{counted(len(last.ids), 'memory', 'memories')} ({last.occasion}): {' '.join(last.ids)}"
            rows["Last injected"] = f"{last.at:%Y-%m-%d %H:%M %z}, {what}"
        return rows


def automatic(call: Call) -> Automatic:
    project = call.project.num
    with call.engine.store.read() as db:
        latest, captured = conversations.latest(db, project), conversations.last_capture(db, project)
        last = injections.latest(db, project)
        return Automatic(
            off=open_pause(db, project, None, [call.sender.folder]) is not None,
            last_conversation=latest.id if latest else None,
            last_capture=call.moment(captured) if captured else None,
            last_injected=Injected(at=call.moment(last.at), occasion=last.occasion, ids=last.ids)
            if last
            else None,
        )
