"""Team memory: Markdown files in a project's `.slm/` folder, which its reviewers vouch for and nobody else."""

import os
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, get_args

from slm_hooks.errors import SlmError
from slm_mcp.engine import Engine
from slm_mcp.ingest import lines, saving
from slm_mcp.ingest.doubts import doubt
from slm_mcp.ingest.formats.source import decoded
from slm_mcp.lifecycle import mirroring, versions
from slm_mcp.places import Project
from slm_mcp.store import memories, mirrored
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import NoteKind, Record
from slm_mcp.store.mirrored import TEAM_FOLDER
from slm_mcp.store.trust import REPOSITORY
from slm_mcp.sync.layout import MAX_FILE, slug
from slm_mcp.text import front_matter
from slm_mcp.text.redact import redact

MAX_FILES = 5000

_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
_KINDS: dict[str, NoteKind] = {kind: kind for kind in get_args(NoteKind)} | {"rule": "convention"}

Listing = frozenset[tuple[str, int, int, int]]


class Note(NamedTuple):
    id: str  # in its author's store; empty for a file written by hand
    prepared: saving.Prepared


def _seen(engine: Engine) -> dict[int, tuple[int, Path, Listing]]:
    """What each project's notes were last brought in step with."""
    return {}


def refresh(engine: Engine, project: Project) -> None:
    """Pick up additions, edits and removals. With none, this costs one listing of the folder."""
    if project.root is None:
        return
    listing = _listing(project.root / TEAM_FOLDER)
    seen, now = engine.part(_seen), (engine.resets, project.root, listing)
    if seen.get(project.num) == now:
        return
    trouble = f"team notes of {project.num}"
    try:
        problems = _pick_up(engine, project, project.root, sorted(name for name, *_ in listing))
        seen[project.num] = now
    except SlmError as error:  # a full disk must not stop the call that happened to come first
        problems = [str(error)]
    engine.troubles.pop(trouble, None)
    if problems:
        engine.troubles[trouble] = f"team notes of {project.name} were left out: {'; '.join(problems[:3])}"


def _listing(folder: Path) -> Listing:
    """Links are never followed: a cloned repository could aim one at any file of the user's."""
    if not os.path.isdir(folder) or os.path.islink(folder):
        return frozenset()
    try:
        with os.scandir(folder) as entries:
            return frozenset(
                (entry.name, (stat := entry.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns)
                for entry in entries
                if entry.name.endswith(".md")
                and entry.name != "README.md"
                and entry.is_file(follow_symlinks=False)
            )
    except OSError:  # git is switching branches, or the folder is not ours to read
        return frozenset()


def _pick_up(engine: Engine, project: Project, root: Path, names: list[str]) -> list[str]:
    if len(names) > MAX_FILES:
        raise SlmError(f"{TEAM_FOLDER} holds {len(names):,} notes and the limit is {MAX_FILES:,}")
    notes, problems = [], {}
    for ref in (f"{TEAM_FOLDER}/{name}" for name in names):
        try:
            notes.append(_read(root, ref, project.num, engine.clock()))
        except (SlmError, OSError) as error:
            problems[ref] = redact(f"{ref}: {error}").text
    with engine.store.read() as db:
        is_idle = not notes and not mirrored.team_notes(db, project.num)
    if not is_idle:
        with engine.store.write() as db:
            _Mirror(db, Actor(REPOSITORY, engine.clock()), project).apply(notes, set(problems))
    return list(problems.values())


def _read(root: Path, ref: str, project: int, now: float) -> Note:
    """A file chooses its text, kind, tags and date. It cannot pin itself, take a key, or become a rule or global."""
    with (root / ref).open("rb") as file:
        text = decoded(file.read(MAX_FILE + 1), MAX_FILE)
    if _CONFLICT.search(text):
        raise SlmError("it has a merge conflict")
    front, body = front_matter.split(text)
    line = lines.checked({"text": body, "tags": front.get("tags"), "at": front.get("date")}, UTC)
    draft = saving.Draft(
        text=_tidied(line.text),
        project=project,
        kind=_KINDS.get(str(front.get("kind")), "note"),
        tags=line.tags,
        source=REPOSITORY,
        ref=ref,
        at=min(line.at.timestamp(), now) if line.at else None,
    )
    prepared = saving.prepare(draft)
    origin = memories.fingerprint(f"{TEAM_FOLDER}\n{prepared.draft.text}")
    return Note(
        str(front.get("id", ""))[:10], prepared._replace(draft=replace(prepared.draft, origin=origin))
    )


def _tidied(text: str) -> str:
    """Without what editors and git change unasked."""
    return "\n".join(line.rstrip() for line in re.split("\r\n?|\n", text)).strip()


class _Mirror:
    def __init__(self, db: Connection, actor: Actor, project: Project) -> None:
        self._db, self._actor, self._project = db, actor, project
        self._stored = {note.origin: note for note in mirrored.team_notes(db, project.num)}
        self._shared = mirrored.shared(db, project.num)

    def apply(self, notes: list[Note], unreadable: set[str]) -> None:
        """A file that cannot be read keeps the note that it had."""
        current = {note.ref: note for note in self._stored.values() if note.status == "active"}
        present = {note.origin for ref, note in current.items() if ref in unreadable}
        written = {note.prepared.draft.origin for note in notes}
        for note in notes:
            draft = note.prepared.draft
            if draft.origin not in present and not self._is_own(note):
                present.add(draft.origin)
                earlier = current.get(draft.ref)
                self._take(note, earlier if earlier and earlier.origin not in written else None)
        mirroring.align(self._db, self._actor, mirrored.team_notes(self._db, self._project.num), present)

    def _is_own(self, note: Note) -> bool:
        """Whether the file says what its author, who is this user, has stored or has erased."""
        db = self._db
        own = memories.by_id(db, note.id)
        if own is None or own.project not in self._project.visible:
            return memories.was_erased(db, self._project.visible, note.id)
        if _tidied(own.text) != note.prepared.draft.text:
            return False
        if own.status == "superseded" and memories.successors(db, own.id) and mirroring.is_revivable(db, own):
            memories.update(db, self._actor, "restore", own, status="active", ended=None)
        return True

    def _take(self, note: Note, earlier: Record | None) -> None:
        db, draft = self._db, note.prepared.draft
        # Only a note that the user handed to the team can be corrected by it.
        own = memories.by_id(db, note.id) if note.id in self._shared else None
        own = own if own and own.status == "active" and own.project == draft.project else None
        if record := self._stored.get(draft.origin):
            changes = {name: getattr(draft, name) for name in ("kind", "tags", "ref")}
            if any(getattr(record, name) != value for name, value in changes.items()):
                saving.reindex(db, memories.update(db, self._actor, "relabel", record, **changes))
        elif self._is_new(draft):
            record = saving.as_record(note.prepared, self._actor)
            if replaced := earlier or own:
                record = replace(record, replaces=replaced.id, at=self._actor.now)
            if doubt(db, REPOSITORY, draft.text):
                record = replace(record, status="quarantined")
            record = saving.insert(db, self._actor, record, note.prepared.terms)
        if own and record and record.status in ("active", "superseded"):
            memories.update(db, self._actor, "supersede", own, status="superseded", ended=self._actor.now)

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


def share(engine: Engine, project: Project, id: str) -> Path:
    """Write a note's file, or rewrite the one that an earlier version of it has."""
    if project.root is None:
        raise SlmError("this folder is not a project; change to the repository that the note is for")
    with engine.store.write() as db:
        record = memories.require(db, project.visible, id)
        if record.kind == "episode":
            raise SlmError(
                f"memory {id} is a turn of a conversation; `remember` what matters in it, and share that"
            )
        if record.status != "active":
            raise SlmError(f"memory {id} is {record.status}; only an active note can be shared")
        earlier = files_of(db, project, versions.history(db, record)[::-1])
        ref = earlier[0] if earlier else f"{TEAM_FOLDER}/{slug(record.text, 48) or 'note'}-{record.id}.md"
        if not mirrored.is_team_note(record):
            _write(project.root / ref, record)
            mirrored.note_shared(db, record.num, project.num, ref)
    return project.root / ref


def _write(path: Path, record: Record) -> None:
    if path.parent.is_symlink() or path.is_symlink():
        raise SlmError(
            f"{path} lies behind a symbolic link, which slm does not write through; remove the link"
        )
    fields = {
        "id": record.id,
        "kind": record.kind,
        "date": f"{datetime.fromtimestamp(record.at, UTC):%Y-%m-%d}",
    }
    tags = {"tags": record.tags} if record.tags else {}
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(front_matter.join(fields | tags, record.text).encode())
