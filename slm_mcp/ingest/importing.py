"""Storing imported lines, so that importing again adds nothing and erased text stays away."""

from collections import defaultdict
from dataclasses import replace

from slm_mcp.ingest import lines, saving, tombstones
from slm_mcp.ingest.doubts import danger_in, distrust
from slm_mcp.ingest.lines import Incoming
from slm_mcp.store import links, memories, moving
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.store.projects import GLOBAL


class Importer:
    """One import into one project. It spans many transactions."""

    def __init__(self, project: int, folder: str | None = None) -> None:
        self._scope, self._folder = (project, GLOBAL), folder
        self._ids: dict[str, str] = {}  # of the exported lines stored so far: as written, and as stored
        self._origins: set[int | None] = set()  # of the same lines
        self._awaited: dict[str, list[tuple[int, str]]] = defaultdict(list)  # links to lines still to come

    def store(self, db: Connection, actor: Actor, item: Incoming) -> Record | None:
        """Store a line, unless it is here already or was erased."""
        if self._is_present(db, item):
            return None
        if tombstones.apply_in(db, item.prepared.draft.project):
            whole = (
                lines.as_exported(item, actor) if item.line.own_id else saving.as_record(item.prepared, actor)
            )
            if (left := saving.screened(db, item.prepared, whole)) is None:
                return None
            item = item._replace(prepared=left)
        record = self._restored(db, actor, item) if item.line.own_id else _screened(db, actor, item)
        record = _insert(db, actor, record, item.prepared.terms)
        moving.note_folder(db, record.num, self._folder)
        self._link(db, record, item.line)
        return record

    def _is_present(self, db: Connection, item: Incoming) -> bool:
        draft = item.prepared.draft
        if id := item.line.own_id:
            same = memories.by_id(db, id)
            if same.project == draft.project if same else memories.was_erased(db, [draft.project], id):
                return True
            if (
                draft.origin in self._origins
            ):  # two machines read the same file, and both copies were exported
                return id in self._ids
        if draft.origin is not None and saving.is_known(db, draft.project, draft.origin):
            return True
        is_bare = not id and draft.kind != "episode" and draft.ref is None and draft.at is None
        return is_bare and memories.equal_note(db, draft.project, draft.text, draft.key) is not None

    def _restored(self, db: Connection, actor: Actor, item: Incoming) -> Record:
        """One of our exports, which keeps its id unless another project has it."""
        record = _held_if_dangerous(lines.as_exported(item, actor))
        written = record.id
        if not memories.is_id(written) or memories.is_taken(db, written):
            record = replace(record, id=memories.new_id(), origin=item.prepared.draft.origin)
        if record.replaces in self._ids:
            record = replace(record, replaces=self._ids[record.replaces])
        elif record.replaces and record.status == "active":
            # A later export of the same store: the version that an earlier one brought is now out of date.
            earlier = memories.by_id(db, record.replaces)
            if earlier and earlier.status == "active" and earlier.project == record.project:
                memories.update(db, actor, "supersede", earlier, status="superseded", ended=record.recorded)
        self._ids[written] = record.id
        self._origins.add(record.origin)
        return record

    def _link(self, db: Connection, record: Record, line: lines.Line) -> None:
        for name, kind in lines.LINKS.items():
            for id in getattr(line, name):
                target = memories.by_id(db, self._ids.get(id, id))
                if target and target.project in self._scope:
                    links.add(db, record.num, kind, [target.num])
                else:
                    self._awaited[id].append((record.num, kind))
        for num, kind in self._awaited.pop(line.own_id or "", ()):
            if memories.by_nums(db, [num]):
                links.add(db, num, kind, [record.num])


def _screened(db: Connection, actor: Actor, item: Incoming) -> Record:
    record = saving.as_record(item.prepared, actor)
    if record.kind != "episode" and record.status == "active" and distrust(db, record.source):
        return replace(record, status="quarantined")
    return _held_if_dangerous(record)


def _held_if_dangerous(record: Record) -> Record:
    """Any file can claim to be an export, a conversation or the user's own words."""
    return (
        replace(record, status="quarantined") if record.status == "active" and danger_in(record) else record
    )


def _insert(db: Connection, actor: Actor, record: Record, terms: list[str]) -> Record:
    """Of two notes with one key, the later stays active."""
    rival = memories.by_key(db, record.project, record.key) if record.key else None
    if rival is None or record.status != "active":
        return saving.insert(db, actor, record, terms)
    if record.at < rival.at:
        return saving.insert_earlier_version(db, actor, record, terms)
    record = saving.insert(db, actor, replace(record, replaces=record.replaces or rival.id), terms)
    saving.supersede(db, actor, [rival], record, record.at)
    return record
