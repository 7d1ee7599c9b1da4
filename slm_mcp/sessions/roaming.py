"""A conversation that starts in a folder of repositories belongs to the one that it works in."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from slm_mcp import checkouts, places
from slm_mcp.engine import Engine
from slm_mcp.lifecycle import regrouping
from slm_mcp.store import conversations, memories, moving
from slm_mcp.store.audit import Actor
from slm_mcp.store.conversations import Conversation

_RECENT_SECONDS = 3600.0


def follow(engine: Engine, conversation: Conversation, worked: list[str], read: list[str]) -> Conversation:
    """The conversation, in the last repository under its launch folder among the paths that it `worked` in.

    Reading decides only where it has worked nowhere yet, and reads in one repository.
    """
    if not places.is_collection(conversation.launched):
        return conversation
    has_moved = conversation.folder != conversation.launched
    roots = _repositories(conversation.launched, worked)
    if not (roots or has_moved) and len(set(seen := _repositories(conversation.launched, read))) == 1:
        roots = seen
    if not roots or roots[-1] == conversation.folder:
        return conversation
    project = places.project_at(engine.store, roots[-1])
    with engine.store.write() as db:
        # What it said before it first entered a repository was about that one.
        start = places.known_project(db, conversation.launched)
        early = memories.of_session(db, start, conversation.id) if start and not has_moved else []
        regrouping.move(db, Actor("capture", engine.clock()), early, project.num, engine.clock())
        moving.drop_folders(db, [record.num for record in early])
        for record in early:
            moving.note_folder(db, record.num, project.folder)
        conversations.update(db, conversation.id, folder=roots[-1], project=project.num, briefed=None)
    return replace(conversation, folder=roots[-1], project=project.num, briefed=None)


def _repositories(launched: str, paths: Iterable[str]) -> list[str]:
    top = os.path.realpath(launched)
    found = (checkouts.repository_around(checkouts.enclosing(path)) for path in paths)
    return [str(place.root) for place in found if place and Path(place.root).is_relative_to(top)]


def working_folder(engine: Engine, launched: str) -> str:
    """Where the conversations launched in a folder work, if they agree. An MCP server never leaves that folder."""
    if not places.is_collection(launched):
        return launched
    with engine.store.read() as db:
        folders = conversations.working_folders(db, launched, engine.clock() - _RECENT_SECONDS)
    return folders[0] if len(folders) == 1 else launched
