"""Linking notes to the symbols and files that they name."""

import contextlib
import re
import time
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from slm_code_graph.facts import CLASS_KINDS, Link
from slm_code_graph.view import Symbol, View
from slm_hooks.errors import SlmError
from slm_mcp.engine import Engine
from slm_mcp.places import Project, root_of
from slm_mcp.sessions.anchors import Anchors, anchor_at
from slm_mcp.sessions.graphs import STEP_PATIENCE, Graphs, NotReady
from slm_mcp.store import anchors, facts, links, memories
from slm_mcp.store.anchors import Anchor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.store.projects import GLOBAL, UNFILED
from slm_mcp.text.entities import entities

MOST = 8
SAVING_PATIENCE = 1.0
"""Seconds that `remember` waits for a small project's first build, to tie a note to the code as it then is."""

_SMALL_PROJECT = 100  # source files
_GLANCE = 0.02
_BATCH = 200
_MOST_RELATED = 6
_MOST_MENTIONS = 40
_LAST_READ = "anchors read up to"
_CALLED = re.compile(r"(?<![\w.])([A-Za-z_][\w.]*+)\(")

Place = tuple[str, str]  # a path, and a qualified name or nothing


def mentions(text: str) -> dict[str, str]:
    """What may be code in a text, each as a file, a symbol or a capitalised name."""
    found: dict[str, str] = {e.name: e.kind for e in entities(text) if e.kind != "technology"}
    found |= {name: "symbol" for name in _CALLED.findall(text) if f"{name}(s)" not in text}
    return dict(list(found.items())[:_MOST_MENTIONS])


def is_about_code(text: str) -> bool:
    """A capitalised word alone is no reason to index a project."""
    return any(kind != "name" for kind in mentions(text).values())


class Finder:
    def __init__(self, view: View) -> None:
        self._view = view

    def places(self, text: str) -> list[Place]:
        """The code that a text names beyond doubt. Its other mentions settle which of several is meant."""
        named = mentions(text)
        paths = [
            path for name, kind in named.items() if kind == "file" or "/" in name for path in self._file(name)
        ]
        choices = [self._symbols(name, kind) for name, kind in named.items() if kind != "file"]
        context = {*paths, *(found[0].path for found in choices if len({s.address for s in found}) == 1)}
        symbols = []
        for found in choices:
            near = [s for s in found if s.path in context] or [s for s in found if not s.is_test] or found
            near = [s for s in near if s.qualified.partition(".")[0] in named] or near
            if len({symbol.address for symbol in near}) == 1:
                symbols.append(near[0])
        # Where a note names both, the file or class only says where the symbol is.
        holders = {(s.path, "") for s in symbols} | {
            (s.path, s.qualified.rpartition(".")[0]) for s in symbols
        }
        places = [(s.path, s.qualified) for s in symbols] + [(path, "") for path in paths]
        return [place for place in dict.fromkeys(places) if place not in holders][:MOST]

    def _symbols(self, name: str, kind: str) -> list[Symbol]:
        found = [symbol for symbol in self._view.find(name) if symbol.qualified]
        return found if kind == "symbol" else [s for s in found if s.kind in CLASS_KINDS or name.isupper()]

    def _file(self, name: str) -> list[str]:
        found = [symbol.path for symbol in self._view.find(name) if not symbol.qualified]
        if not found and "." in name:
            root = self._view.root.as_posix()
            alike = self._files_by_name.get(PurePosixPath(name).name, [])
            found = [p for p in alike if p == name] or [
                p for p in alike if f"{root}/{p}".endswith(f"/{name}")
            ]
        return found if len(found) == 1 else []

    @cached_property
    def _files_by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._view.every_file():
            found.setdefault(path.rpartition("/")[2], []).append(path)
        return found


def link(engine: Engine, view: View, records: Sequence[Record]) -> None:
    """Anchor notes to what they name, and to what their earlier versions were linked to by hand."""
    finder, made = Finder(view), list[Anchor | None]()
    for record in records:
        made += [anchor_at(view, record.num, record.project, "named", *p) for p in finder.places(record.text)]
        made += [
            anchor_at(view, record.num, a.project, "hand", a.path, a.qualified)
            for a in _handed_on(engine, record)
        ]
    if found := [anchor for anchor in made if anchor]:
        with engine.store.write() as db:
            for anchor in found:
                anchors.add(db, anchor)
            relate(db, view, found[0].project, {anchor.memory for anchor in found})


def relate(db: Connection, view: View, project: int, notes: Collection[int]) -> None:
    """Link these notes, for recall, to those on the same code and on its callers and callees."""
    links.remove(db, notes, links.CODE)
    for note in notes:
        places = [(anchor.path, anchor.qualified) for anchor in anchors.of_memories(db, project, [note])]
        ids = [symbol.id for place in places for symbol in view.at(*place)]
        uses = view.outgoing(ids, Link.CALL) + view.incoming(ids, Link.CALL)
        places += [(symbol.path, symbol.qualified) for symbol, _ in uses]
        links.add(db, note, links.CODE, anchors.notes_at(db, project, places, _MOST_RELATED))


def _handed_on(engine: Engine, record: Record) -> list[Anchor]:
    if not record.replaces:
        return []
    with engine.store.read() as db:
        earlier = memories.by_id(db, record.replaces)
        found = anchors.of_memories(db, record.project, [earlier.num] if earlier else [])
    return [anchor for anchor in found if anchor.origin == "hand"]


class Linker:
    """Works through new notes, however they were stored. `remember` does not wait its turn."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._graphs = engine.part(Graphs)
        self._roots: dict[int, Path] = {}  # the working tree in which each project was last seen
        self._last_read: tuple[int, int] | None = None  # of which store (by its resets), and how far

    def note_saved(self, project: Project, record: Record) -> None:
        if project.root is None or record.project != project.num:
            return
        self._roots[project.num] = project.root
        deadline = time.monotonic() + SAVING_PATIENCE
        while time.monotonic() < deadline:
            is_small = self._graphs.size(project.root) <= _SMALL_PROJECT
            with contextlib.suppress(NotReady):
                self._link(project.root, [record], _GLANCE if is_small else 0)
                return
            if not is_small:  # the job loop takes it up
                return

    def catch_up(self, project: Project, view: View) -> None:
        """Link what the job loop has not come to."""
        self._link_after(project, view, self._position())

    def renew(self, project: Project, view: View) -> None:
        """Link the notes whose code did not exist at first too, and relate all by the calls as they are now."""
        self._link_after(project, view, 0)
        if notes := {anchor.memory for anchor, _ in self._engine.part(Anchors).every(project)}:
            with self._engine.store.write() as db:
                relate(db, view, project.num, notes)

    def _link_after(self, project: Project, view: View, after: int) -> None:
        while True:
            with self._engine.store.read() as db:
                records = anchors.unanchored(db, after, _BATCH, project.num)
            if not records:
                return
            link(self._engine, view, records)
            after = records[-1].num

    def step(self) -> bool:
        with self._engine.store.read() as db:
            after, last = self._position(), memories.last_num(db)
            records = anchors.unanchored(db, after, _BATCH) if last > after else []
            projects = {record.project for record in records} - {GLOBAL, UNFILED}
            folders = {project: anchors.folder_of(db, project) for project in projects}
        try:
            for project, folder in folders.items():
                if root := self._roots.get(project) or root_of(self._engine.store, folder):
                    self._link(
                        root, [record for record in records if record.project == project], STEP_PATIENCE
                    )
        except NotReady:
            return True
        reached = records[-1].num if len(records) == _BATCH else last
        self._last_read = self._engine.resets, reached
        if reached // _BATCH > after // _BATCH:  # reading a few again costs less than a write for each
            with self._engine.store.write() as db:
                facts.put(db, _LAST_READ, reached)
        return len(records) == _BATCH

    def _position(self) -> int:
        if self._last_read and self._last_read[0] == self._engine.resets:
            return self._last_read[1]
        with self._engine.store.read() as db:
            return int(facts.get(db, _LAST_READ) or 0)

    def _link(self, root: Path, records: list[Record], patience: float) -> None:
        if not self._graphs.exists(root):
            records = [record for record in records if is_about_code(record.text)]
        if not any(r.replaces or mentions(r.text) for r in records) or self._graphs.has_failed(root):
            return
        try:
            with self._graphs.view(root, patience) as view:
                link(self._engine, view, records)
        except NotReady:
            raise
        except SlmError, OSError:  # a tree that cannot be indexed must not keep notes from being saved
            return
