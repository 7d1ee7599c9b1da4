"""Keeping anchors on their code, and telling whether that code is still as the note knew it.

Staleness is worked out for the caller's own working tree, so a switch of branch sets and clears it.
"""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from slm_code_graph import tracking
from slm_code_graph.sources import UNSETTLED, stamp_of
from slm_code_graph.view import View
from slm_hooks.errors import SlmError
from slm_mcp.engine import Engine
from slm_mcp.places import Project
from slm_mcp.sessions.graphs import Graphs
from slm_mcp.store import anchors, memories
from slm_mcp.store.anchors import Anchor, Origin
from slm_mcp.store.memories import Record

MARKING_PATIENCE = 0.5
"""Seconds that showing a memory waits for the graph. After that, a changed file counts as changed code."""

State = Literal["current", "changed", "gone"]


class Checked(NamedTuple):
    anchor: Anchor
    state: State


def anchor_at(
    view: View, memory: int, project: int, origin: Origin, path: str, qualified: str
) -> Anchor | None:
    found = tracking.trace(view, path, qualified)
    return Anchor(None, memory, project, origin, *found, _file_digest(view.root, path)) if found else None


def _file_digest(root: Path, path: str) -> int:
    stamp = stamp_of(os.path.join(root, path))
    return tracking.file_digest(root, path) if stamp == UNSETTLED else _settled_digest(root, path, stamp)


@lru_cache(maxsize=8192)
def _settled_digest(root: Path, path: str, stamp: int | None) -> int:
    return tracking.file_digest(root, path)


class Anchors:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._graphs = engine.part(Graphs)
        self._known: dict[
            tuple[Anchor, int, int], State
        ] = {}  # by the graph's generation and the file's digest
        self._followed: dict[Path, int] = {}  # the generation at which all anchors were last followed

    def check(
        self, project: Project, found: Sequence[Anchor], patience: float | None = MARKING_PATIENCE
    ) -> list[Checked]:
        root = project.root
        if root is None:
            return []
        digests = {path: _file_digest(root, path) for path in {anchor.path for anchor in found}}
        doubtful = [anchor for anchor in found if digests[anchor.path] != anchor.file_digest]
        checked: dict[Anchor, Checked] = {}
        if doubtful:
            try:
                with self._graphs.view(root, patience) as view:
                    checked = {
                        anchor: self._follow(view, anchor, digests[anchor.path]) for anchor in doubtful
                    }
            except SlmError:
                checked = {a: Checked(a, "changed" if digests[a.path] else "gone") for a in doubtful}
        if moved := [new.anchor for old, new in checked.items() if new.anchor != old]:
            with self._engine.store.write() as db:
                anchors.update(db, moved)
        return [checked.get(anchor) or Checked(anchor, "current") for anchor in found]

    def _follow(self, view: View, anchor: Anchor, file_digest: int) -> Checked:
        if state := self._known.get(key := (anchor, view.generation, file_digest)):
            return Checked(anchor, state)
        now = tracking.follow(view, tracking.Trace(*anchor[4:9]))
        if now and now.digest == anchor.digest:
            return Checked(Anchor(*anchor[:4], *now, _file_digest(view.root, now.path)), "current")
        if now and (now.path, now.qualified) != (anchor.path, anchor.qualified):
            # It keeps the old digest, and so the mark, until someone confirms the note.
            return Checked(Anchor(*anchor[:4], *now._replace(digest=anchor.digest), -1), "changed")
        if len(self._known) > 2000:
            self._known.clear()
        self._known[key] = state = "changed" if now else "gone"
        return Checked(anchor, state)

    def of(self, project: Project, nums: Iterable[int]) -> list[Anchor]:
        with self._engine.store.read() as db:
            return anchors.of_memories(db, project.num, nums)

    def marks(self, project: Project, records: Sequence[Record]) -> dict[int, str]:
        """By memory number, the caution to show with each note whose code has changed or gone."""
        found = self.of(project, [record.num for record in records if record.status == "active"])
        marks = {}
        for anchor, state in reversed(self.check(project, found) if found else []):
            if state != "current":
                name = anchor.qualified or anchor.path
                marks[anchor.memory] = f"possibly stale: {name} {'is gone' if state == 'gone' else 'changed'}"
        return marks

    def every(self, project: Project, patience: float | None = None) -> list[Checked]:
        with self._engine.store.read() as db:
            found = anchors.of_project(db, project.num)
        return self.check(project, found, patience)

    def in_files(self, project: Project, view: View, paths: Iterable[str]) -> list[Anchor]:
        """The anchors that are now in these files, those that have just moved there included."""
        if self._followed.get(view.root) != view.generation:
            self.every(project)
            self._followed[view.root] = view.generation
        with self._engine.store.read() as db:
            return anchors.of_project(db, project.num, paths)

    def notes_on_file(self, project: Project, path: str) -> list[Record]:
        """For the file hook, which cannot wait: only anchors whose own file is gone are followed first."""
        with self._engine.store.read() as db:
            root, paths = project.root, anchors.anchored_paths(db, project.num)
            lost = [old for old in paths if root and not os.path.exists(os.path.join(root, old))]
            found = anchors.of_project(db, project.num, [path, *lost]) if paths else []
        here = [anchor.memory for anchor, _ in self.check(project, found) if anchor.path == path]
        with self._engine.store.read() as db:
            return memories.by_nums(db, sorted(set(here), reverse=True))

    def confirm(self, project: Project, record: Record, patience: float | None = None) -> list[Anchor]:
        """Take the code as it is now to be what the note means. Links to code that is gone are dropped."""
        stale = [
            one
            for one in self.check(project, self.of(project, [record.num]), patience)
            if one.state != "current"
        ]
        if not stale:
            return []
        with self._graphs.view(project.root, patience) as view:
            renewed = [
                (
                    now._replace(num=old.num)
                    if (now := anchor_at(view, *old[1:6]))
                    else old._replace(origin="removed")
                )
                for old, _ in stale
            ]
        with self._engine.store.write() as db:
            anchors.update(db, renewed)
        return renewed
