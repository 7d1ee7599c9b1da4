"""Team memory: notes that follow a project's `.slm/` folder, which its reviewers vouch for and nobody else."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from slm_hooks.errors import SlmError
from slm_mcp.engine import Engine
from slm_mcp.ingest import saving
from slm_mcp.ingest.doubts import danger_in, distrust
from slm_mcp.lifecycle import mirroring, versions
from slm_mcp.places import Project
from slm_mcp.store import memories, mirrored, working_trees
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.store.mirrored import TEAM_FOLDER
from slm_mcp.store.trust import REPOSITORY
from slm_mcp.sync import team_files
from slm_mcp.sync.layout import slug
from slm_mcp.sync.team_files import Listing, Note
from slm_mcp.text.redact import redact

MAX_FILES = 5000


class _Reading(NamedTuple):
    resets: int
    listing: Listing
    problems: list[str]


def _readings(engine: Engine) -> dict[int, dict[Path, _Reading]]:
    """What the notes were last brought in step with, by project and working tree."""
    return {}


def refresh(engine: Engine, project: Project) -> Project:
    """The project as this working tree sees it, once additions, edits and removals have been picked up.

    With none, this costs one listing of the folder and writes nothing.
    """
    if (root := project.root) is None:
        return project
    listing = team_files.listing(root / TEAM_FOLDER)
    readings = engine.part(_readings).setdefault(project.num, {})
    last = readings.get(root)
    try:
        if last is None or (last.resets, last.listing) != (engine.resets, listing):
            names = sorted(name for name, *_ in listing)
            last = readings[root] = _Reading(engine.resets, listing, _pick_up(engine, project, root, names))
        problems = last.problems
    except SlmError as error:  # a full disk must not stop the call that happened to come first
        problems = [str(error)]
    trouble = f"team notes of {project.num}"
    engine.troubles.pop(trouble, None)
    if problems:
        engine.troubles[trouble] = f"team notes of {project.name} were left out: {'; '.join(problems[:3])}"
    with engine.store.read() as db:
        return replace(project, hidden=working_trees.hidden(db, project.num, str(root)))


def read_again(engine: Engine) -> None:
    """Have each working tree compared with the store at its next call, though its files are as they were."""
    engine.part(_readings).clear()


def _pick_up(engine: Engine, project: Project, root: Path, names: list[str]) -> list[str]:
    if len(names) > MAX_FILES:
        raise SlmError(f"{TEAM_FOLDER} holds {len(names):,} notes and the limit is {MAX_FILES:,}")
    notes, problems = [], {}
    for ref in (f"{TEAM_FOLDER}/{name}" for name in names):
        try:
            notes.append(team_files.read(root, ref, project.num, engine.clock()))
        except (SlmError, OSError) as error:
            problems[ref] = redact(f"{ref}: {error}").text
    with engine.store.read() as db:
        is_idle = not (notes or mirrored.team_notes(db, project.num) or mirrored.shared(db, project.num))
    if not is_idle:
        with engine.store.write() as db:
            mirror = _Mirror(db, Actor(REPOSITORY, engine.clock()), project)
            has_changed = mirror.apply(notes, set(problems))
        if has_changed:  # the other trees have yet to say whether a newly shared note holds there
            engine.part(_readings).get(project.num, {}).clear()
    return list(problems.values())


class _Mirror:
    """Brings the store in step with one working tree, and leaves active what the other trees hold."""

    def __init__(self, db: Connection, actor: Actor, project: Project) -> None:
        self._db, self._actor, self._project = db, actor, project
        self._stored = {note.origin: note for note in mirrored.team_notes(db, project.num)}
        self._shared = mirrored.shared(db, project.num)
        trees = working_trees.notes(db, project.num)
        self._before = trees.pop(str(project.root), set())
        self._removed_trees = [root for root in trees if not os.path.isdir(root)]
        self._elsewhere = {num for root in trees.keys() - self._removed_trees for num in trees[root]}

    def apply(self, notes: list[Note], unreadable: set[str]) -> bool:
        """Whether other notes are in force here than before. A file that cannot be read keeps its note."""
        db, project = self._db, self._project.num
        held, edited = self._take_all(notes, unreadable)
        own = [note for note in memories.by_ids(db, self._shared) if note.project == project]
        here = held | {note.num for note in own if note.id not in edited}
        for root in self._removed_trees:
            working_trees.put(db, project, root, ())
        if here != self._before:
            working_trees.put(db, project, str(self._project.root), here)
        anywhere = here | self._elsewhere
        team_notes = mirrored.team_notes(db, project)
        mirroring.align(
            db, self._actor, team_notes, {note.origin for note in team_notes if note.num in anywhere}
        )
        mirroring.screen(db, self._actor, memories.by_nums(db, sorted(held)))
        for note in own:
            mirroring.align_shared(db, self._actor, note, is_in_force=note.num in anywhere)
        return here != self._before

    def _take_all(self, notes: list[Note], unreadable: set[str]) -> tuple[set[int], set[str]]:
        """The numbers of the files' team notes, and the ids of the notes that those are edits of."""
        active = [note for note in self._stored.values() if note.status == "active"]
        current = {
            note.ref: note for note in active if note.num in self._before or note.num not in self._elsewhere
        }
        held = {note.origin: note for ref, note in current.items() if ref in unreadable}
        edited = {id for id, ref in self._shared.items() if ref in unreadable and ref in current}
        written = {note.prepared.draft.origin for note in notes}
        replaceable = {note.ref: note for note in (*active, *current.values()) if note.origin not in written}
        for note in notes:
            draft = note.prepared.draft
            if draft.origin in held or self._is_own(note):
                continue
            if record := self._take(note, replaceable.get(draft.ref)):
                held[draft.origin] = record
                if record.status in ("active", "superseded"):
                    edited.add(note.id)
        return {note.num for note in held.values()}, edited

    def _is_own(self, note: Note) -> bool:
        """Whether the file says what its author, who is this user, has stored or has erased."""
        db, draft = self._db, note.prepared.draft
        own = memories.by_id(db, note.id)
        if own is None or own.project not in self._project.visible:
            return memories.was_erased(db, self._project.visible, note.id)
        if mirrored.is_team_note(own) or draft.text not in (
            team_files.tidied(own.text),
            team_files.for_sharing(own)[0].text,
        ):
            return False
        if own.id not in self._shared and draft.ref:  # it was shared from another of the user's machines
            mirrored.note_shared(db, own.num, draft.project, draft.ref)
            self._shared[own.id] = draft.ref
        return True

    def _take(self, note: Note, earlier: Record | None) -> Record | None:
        """The file's team note, unless it was erased or the user has a note that says the same."""
        db, draft = self._db, note.prepared.draft
        if record := self._stored.get(draft.origin):
            changes = {name: getattr(draft, name) for name in ("kind", "tags", "ref")}
            if any(getattr(record, name) != value for name, value in changes.items()):
                record = memories.update(db, self._actor, "relabel", record, **changes)
                saving.reindex(db, record)
            return record
        left = saving.screened(db, note.prepared, saving.as_record(note.prepared, self._actor))
        if left is None or not self._is_new(draft):
            return None
        record = saving.as_record(left, self._actor)
        if replaced := earlier or self._shared_note(note.id):
            record = replace(record, replaces=replaced.id, at=self._actor.now)
        if danger_in(record) or distrust(db, REPOSITORY):
            record = replace(record, status="quarantined")
        return saving.insert(db, self._actor, record, left.terms)

    def _shared_note(self, id: str) -> Record | None:
        """Only a note that the user handed to the team can be corrected by it."""
        own = memories.by_id(self._db, id) if id in self._shared else None
        return own if own and own.status == "active" and own.project == self._project.num else None

    def _is_new(self, draft: saving.Draft) -> bool:
        return not memories.was_erased(self._db, [draft.project], None, draft.origin) and not any(
            memories.equal_note(self._db, project, draft.text, None) for project in self._project.visible
        )


def files_of(db: Connection, project: Project, records: list[Record]) -> list[str]:
    """The files under `.slm/` that the memories were read from or written to, and that exist."""
    shared = mirrored.shared(db, project.num)
    refs = (record.ref if mirrored.is_team_note(record) else shared.get(record.id) for record in records)
    safe = (ref for ref in refs if ref and re.fullmatch(rf"{re.escape(TEAM_FOLDER)}/[^/\\]+\.md", ref))
    return [ref for ref in dict.fromkeys(safe) if project.root and (project.root / ref).is_file()]


def share(engine: Engine, project: Project, id: str) -> tuple[Path, int]:
    """Write a note's file, or rewrite the one of an earlier version. Returns it, and how many secrets were masked."""
    if project.root is None:
        raise SlmError("this folder is not a project; change to the repository that the note is for")
    with engine.store.write() as db:
        record = memories.require(db, project.visible, id)
        if record.is_retelling or record.kind == "summary":
            what = "is a turn of" if record.kind == "episode" else "retells"
            raise SlmError(
                f"memory {id} {what} a conversation; `remember` what matters in it, and share that"
            )
        if record.status != "active":
            raise SlmError(f"memory {id} is {record.status}; only an active note can be shared")
        earlier = files_of(db, project, versions.history(db, record)[::-1])
        record, masked = team_files.for_sharing(record)
        ref = earlier[0] if earlier else f"{TEAM_FOLDER}/{slug(record.text, 48) or 'note'}-{record.id}.md"
        if not mirrored.is_team_note(record):
            team_files.write(project.root / ref, record)
            mirrored.note_shared(db, record.num, project.num, ref)
    return project.root / ref, masked
