"""Joining and splitting projects."""

import os
from collections.abc import Sequence
from dataclasses import replace

from slm_mcp.ingest import saving
from slm_mcp.lifecycle import versions
from slm_mcp.store import audit, forgotten, jobs, memories, moving, pauses, projects
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.store.projects import Checkout


def join(db: Connection, actor: Actor, project: int, into: int) -> None:
    """Give `into` all that `project` has, and end the latter."""
    moved = [num for (num,) in memories.columns(db, "num", [project], None)]
    projects.merge(db, project, into)
    for num in moved:
        saving.reindex(db, memories.by_nums(db, [num])[0])
    audit.append(db, actor, "join", f"project {project} into {into}")
    jobs.queue(db, jobs.REFILE_HABITS, project, actor.now)
    jobs.queue(db, jobs.UPDATE_LEDGER, 0, actor.now)
    _settle_keys(db, actor, into)


def split(
    db: Connection,
    actor: Actor,
    project: int,
    checkout: Checkout,
    folder: str,
    family: str | None = None,
    since: float = 0,
) -> int:
    """A new project for `checkout`, with what was saved under `folder`."""
    new = projects.create(db, os.path.basename(folder))
    projects.set_apart(db, new, checkout, family)
    pauses.inherit(db, project, new)
    _hand_over(db, actor, project, new, folder, since)
    return new


def redo_splits(db: Connection, actor: Actor) -> None:
    """A split outlives a restore, so each folder that was split off after the backup is given its memories again."""
    for new, folder in projects.folders_apart(db):
        former = projects.around(db, folder)
        if former and former != new and not audit.has(db, "split", f"project {new} from %"):
            _hand_over(db, actor, former, new, folder, 0)


def _hand_over(db: Connection, actor: Actor, project: int, new: int, folder: str, since: float) -> None:
    """Give `new` what `project` saved under `folder`. A note saved on both sides is copied."""
    moving.branch_off(db, folder, project, new)
    projects.inherit_names(db, project, new)
    forgotten.inherit(db, project, new)
    own, common = moving.saved_under(db, folder, project, since)
    leaving = memories.by_nums(db, list(dict.fromkeys(own + moving.made_from(db, own))))
    histories = [versions.history(db, record) for record in leaving if record.kind != "episode"]
    move(db, actor, leaving, new, actor.now)
    for history in histories:
        _part_versions(db, actor, history)
    for note in memories.by_nums(db, common):
        terms = saving.index_terms(note.text, note.tags, note.key)
        copy = replace(note, id=memories.new_id(), project=new, replaces=None)
        moving.hand_over(db, folder, note.num, saving.insert(db, actor, copy, terms).num)
    _settle_keys(db, actor, new)
    audit.append(db, actor, "split", f"project {new} from {project}")
    jobs.queue(db, jobs.UPDATE_LEDGER, 0, actor.now)


def move(db: Connection, actor: Actor, records: Sequence[Record], project: int, at: float) -> None:
    for record in records:
        if record.project != project:
            saving.reindex(db, memories.update(db, actor, "move", record, project=project))
            jobs.queue(db, jobs.REFILE_HABITS, record.project, actor.now)
        moving.follow(db, record.num, project, at)
    moving.cut_links(db, [record.num for record in records])
    _settle_keys(db, actor, project)


def _part_versions(db: Connection, actor: Actor, history: Sequence[Record]) -> None:
    """Where one side of a split had replaced the other's note, each is left with its own latest version."""
    now = {version.id: version for version in memories.by_nums(db, [version.num for version in history])}
    for version in now.values():
        if version.replaces in now and now[version.replaces].project != version.project:
            memories.update(db, actor, "move", version, replaces=None)
    sides = {version.project for version in now.values()}
    for side in sides if len(sides) > 1 else ():
        own = [version for version in now.values() if version.project == side]
        if all(version.status == "superseded" for version in own):
            memories.update(db, actor, "restore", own[-1], status="active", ended=None)


def _settle_keys(db: Connection, actor: Actor, project: int) -> None:
    """One key has one active note: the latest."""
    for key in moving.keys_held_twice(db, project):
        active = [one for one in memories.versions_of_key(db, project, key) if one.status == "active"]
        saving.supersede(db, actor, active[:-1], active[-1], active[-1].at)
