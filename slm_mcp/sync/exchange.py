"""One sync: fetch, merge, push, and only then commit to the store.

The merge is first rehearsed in a transaction that is rolled back, to learn what must be pushed. Once the push has
been accepted, the store takes in the remote's new state. A failure before that leaves the store as it was.
"""

import contextlib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from slm_hooks.errors import SlmError
from slm_mcp.config import SyncSettings
from slm_mcp.engine import Engine
from slm_mcp.ingest import lines
from slm_mcp.lifecycle import backups
from slm_mcp.store import audit, facts, mirrored, moving, projects, synced
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record, fingerprint
from slm_mcp.store.synced import State
from slm_mcp.sync import fields, folders, layout
from slm_mcp.sync.git import Clone, Git, Overtaken
from slm_mcp.sync.layout import Arrival, Tree
from slm_mcp.sync.receiving import Received, Receiver
from slm_mcp.text.redact import redact

_ATTEMPTS = 4
_MAX_READ = 1 << 30
_STARTER_FILES = re.compile(r"(?:readme|licen[cs]e)(?:\.\w+)?|\.git(?:ignore|attributes|keep)", re.IGNORECASE)


@dataclass
class Outcome:
    received: Received = field(default_factory=Received)
    sent: int = 0
    erasures_sent: int = 0
    without_checkout: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # by path


class _Rehearsed(Exception):
    """Rolls the rehearsal back."""


def synchronise(engine: Engine, settings: SyncSettings, environment: Mapping[str, str]) -> Outcome:
    """The clone lasts only for this call, so that no git object is left for `forget` to miss."""
    store = engine.store
    with store.copying:
        backups.remove_scratch(store)
        (scratch := backups.scratch_folder(store)).mkdir(mode=0o700)
        git = Git(scratch, environment, settings.timeout)
        try:
            for attempt in range(1, _ATTEMPTS):
                with contextlib.suppress(Overtaken):
                    return _Exchange(engine, settings, git, attempt).run()
            return _Exchange(engine, settings, git, _ATTEMPTS).run()
        finally:
            backups.remove_scratch(store)


def _our_branch(clone: Clone) -> tuple[str, str | None, Tree]:
    """Its name, commit and files. Private notes must never be pushed into a repository that has another use."""
    commits, default = clone.branches(), clone.default_branch()
    names = sorted(commits, key=lambda name: name != default)
    for name in names:
        files = clone.files(commits[name])
        marker = files.get(layout.MARKER)
        if marker and marker.size < layout.MAX_FILE and marker.is_regular:
            if clone.read([marker])[0].split() != layout.MARKER_TEXT.split():
                raise SlmError("the remote was written by a newer slm; upgrade slm to sync with it")
            return name, commits[name], Tree(files)
        if len(names) == 1 and all(map(_STARTER_FILES.fullmatch, files)):
            return name, commits[name], Tree(files)
    if names:
        raise SlmError("the remote holds other files; give an empty, private repository that is only for slm")
    return default, None, Tree({})


class _Exchange:
    def __init__(self, engine: Engine, settings: SyncSettings, git: Git, attempt: int) -> None:
        self._engine, self._settings = engine, settings
        self._clone = Clone(git, settings.remote, f"clone-{attempt}")
        self._branch, self._commit, self._tree = _our_branch(self._clone)
        self._own = folders.identities(engine.store, git, self._tree)
        self._outcome = Outcome()
        self._arrivals: dict[str, Arrival] = {}
        self._theirs: dict[str, layout.Identity] = {}
        with engine.store.read() as db:
            # What another remote once held says nothing of which side has changed since.
            self._is_new_remote = facts.get(db, "sync remote") != fingerprint(settings.remote)
            self._bases = {} if self._is_new_remote else synced.bases(db)
            self._erased = synced.erased(db)
            self._audit_entry = audit.length(db)
            self._before = {
                line.id or "": fields.state(line)
                for line in lines.exported(db, synced.candidates(db, episodes=settings.episodes))
            }

    def run(self) -> Outcome:
        tree, bases = self._tree, {id: base.state for id, base in self._bases.items()}
        self._read(
            id for id in tree.memories if id not in self._bases or self._bases[id].blob != tree.blob_of(id)
        )
        with contextlib.suppress(_Rehearsed), self._engine.store.write() as db:
            paired = self._receive(db, bases)
            received = self._outcome.received
            if changes := self._outgoing(db, paired):
                raise _Rehearsed
        if changes:
            sent = self._push(changes)
            # Against these, whatever was changed here during the push still counts as a change.
            bases |= {id: self._before[id] for id in sent if id in self._before}
            with self._engine.store.write() as db:
                for folder, project in paired.named.items():
                    synced.put_folder(db, folder, project)
                paired = self._receive(db, bases)
        if paired.has_joined or received.erased:
            self._engine.indexes.clear()
        self._outcome.received = received
        return self._outcome

    def _read(self, ids: Iterable[str]) -> None:
        tree = self._tree
        wanted = {id: tree.memories[id] for id in ids if id not in self._erased and id not in tree.tombstones}
        self._arrivals |= self._parsed(wanted, layout.read_memory)
        described = {folder: layout.project_path(folder) for folder in tree.folders}
        self._theirs = self._parsed(described, lambda _, data: layout.read_project(data))

    def _parsed[Parsed](
        self, paths: Mapping[str, str], parse: Callable[[str, bytes], Parsed]
    ) -> dict[str, Parsed]:
        """A file that cannot be read is reported, and stays in the remote as it is."""
        files = {name: file for name, path in paths.items() if (file := self._tree.files.get(path))}
        for name in [
            name for name, file in files.items() if not file.is_regular or file.size > layout.MAX_FILE
        ]:
            self._outcome.problems[paths[name]] = f"it is a link, or larger than {layout.MAX_FILE:,} bytes"
            del files[name]
        if sum(file.size for file in files.values()) > _MAX_READ:
            raise SlmError(
                f"the remote holds more than {_MAX_READ >> 20:,} MB of new memories, which is the limit"
            )
        found = {}
        for name, data in zip(files, self._clone.read(list(files.values())), strict=True):
            try:
                found[name] = parse(name, data)
            except SlmError as error:
                self._outcome.problems[paths[name]] = redact(str(error)).text
        return found

    def _receive(self, db: Connection, bases: Mapping[str, State]) -> folders.Folders:
        if self._is_new_remote:
            synced.drop_bases(db)
            facts.put(db, "sync remote", fingerprint(self._settings.remote))
        known = moving.moves(db)
        moved = {id for id, arrival in self._arrivals.items() if arrival.moved > known.get(id, 0)}
        actor = Actor("sync", self._engine.clock())
        paired = folders.Folders(db, actor, self._tree, self._own, self._theirs, moved)
        receiver = Receiver(db, actor, self._tree, paired.projects)
        self._outcome.received = receiver.receive(self._arrivals, bases)
        self._outcome.without_checkout = paired.without_checkout
        return paired

    def _outgoing(self, db: Connection, paired: folders.Folders) -> dict[str, bytes | None]:
        """The files to write, and for None to delete, once the remote's changes have been taken in."""
        tree = self._tree
        changes: dict[str, bytes | None] = {}
        remote = {id: base.state for id, base in self._bases.items() if id in tree.memories}
        remote |= {id: fields.state(arrival.item.line) for id, arrival in self._arrivals.items()}
        maybe = [
            id for id, state in self._before.items() if id not in remote or fields.is_ahead(state, remote[id])
        ]
        moves = moving.moves(db)
        misfiled = {
            record.id
            for record in synced.by_ids(db, moves.keys() & tree.memories.keys())
            if paired.projects[tree.folder_of(record.id) or ""] != record.project
        }
        records = synced.by_ids(db, [*maybe, *misfiled, *synced.changed_since(db, self._audit_entry)])
        reset = synced.retracted_by_reset(db) if any(one.status == "retracted" for one in records) else set()
        for record, line in zip(records, lines.exported(db, records), strict=True):
            id = record.id
            is_news = id not in remote or id in misfiled or fields.is_ahead(fields.state(line), remote[id])
            if is_news and self._travels(db, record):
                folder = (id not in misfiled and tree.folder_of(id)) or paired.folder_for(record.project)
                changes[f"{folder}/{id}.md"] = layout.write_memory(
                    line, record.num, moves.get(id), id in reset
                )
                changes |= {tree.memories[id]: None} if id in misfiled else {}
        self._outcome.sent = sum(content is not None for content in changes.values())
        changes |= self._erasures(db, paired)
        changes |= paired.descriptions({path.partition("/")[0] for path in changes})
        return changes

    def _travels(self, db: Connection, record: Record) -> bool:
        if path := self._tree.memories.get(record.id):
            return path not in self._outcome.problems
        is_conversation = record.kind in ("episode", "summary")
        return not (
            (is_conversation and not self._settings.episodes)
            or mirrored.is_team_note(record)
            or any(name in self._settings.excluded for name in projects.names(db, record.project))
        )

    def _erasures(self, db: Connection, paired: folders.Folders) -> dict[str, bytes | None]:
        tree, erased = self._tree, synced.erased(db)
        changes: dict[str, bytes | None] = {
            path: None for id, path in [*tree.memories.items(), *tree.copies] if id in erased
        }
        owed = {*synced.held(db, erased), *erased.keys() & tree.memories.keys()} - tree.tombstones.keys()
        for id in owed:
            changes[f"{tree.folder_of(id) or paired.folder_for(erased[id])}/erased/{id}"] = b""
        self._outcome.erasures_sent = len(owed)
        return changes

    def _push(self, changes: dict[str, bytes | None]) -> list[str]:
        """Returns the ids of the memories sent. The tree and the arrivals are then those of the new commit."""
        message = f"Sync memories ({self._outcome.sent} written, {self._outcome.erasures_sent} erased)"
        files = changes | {layout.MARKER: layout.MARKER_TEXT}
        commit = self._clone.commit(self._commit, files, message, self._engine.clock())
        self._tree = tree = Tree(self._clone.files(commit))
        sent = [id for id, path in tree.memories.items() if path in changes]
        self._arrivals = {id: arrival for id, arrival in self._arrivals.items() if id in tree.memories}
        self._read(sent)
        self._clone.push(commit, self._branch)
        return sent
