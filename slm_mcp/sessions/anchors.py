"""Keeping anchors on their code, and telling whether that code is still as the note knew it.

Staleness is worked out for the caller's own working tree, so a switch of branch sets and clears it.
"""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from slm_code_graph import tracking
from slm_code_graph.sources import UNSETTLED, read_lines, stamp_of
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

_MOST_KNOWN = 2000

State = Literal["current", "changed", "gone"]


class Checked(NamedTuple):
    anchor: Anchor
    state: State


def anchor_at(
    view: View, memory: int, project: int, origin: Origin, path: str, qualified: str
) -> Anchor | None:
    found = tracking.trace(view, path, qualified)
    return Anchor(None, memory, project, origin, *found, _file_digest(view.root, path)) if found else None


def _trace(anchor: Anchor) -> tracking.Trace:
    return tracking.Trace(anchor.path, anchor.qualified, anchor.digest, anchor.sketch, anchor.strangers)


def _moved(anchor: Anchor, to: tracking.Trace, file_digest: int) -> Anchor:
    return anchor._replace(**to._asdict(), file_digest=file_digest)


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
        # By anchor, the graph's generation and the file's digest.
        self._known: dict[tuple[Anchor, int, int], State] = {}
        self._followed: dict[Path, int] = {}  # the generation at which all anchors were last followed

    def check(self, project: Project, found: Sequence[Anchor], patience: float | None) -> list[Checked]:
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
        now = tracking.follow(view, _trace(anchor))
        if now and now.digest == anchor.digest:
            return Checked(_moved(anchor, now, _file_digest(view.root, now.path)), "current")
        if now and (now.path, now.qualified) != (anchor.path, anchor.qualified):
            # It keeps the old digest, and so the mark, until someone confirms the note.
            return Checked(_moved(anchor, now._replace(digest=anchor.digest), -1), "changed")
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()
        self._known[key] = "changed" if now else "gone"
        return Checked(anchor, self._known[key])

    def of(self, project: Project, nums: Iterable[int]) -> list[Anchor]:
        with self._engine.store.read() as db:
            return anchors.of_memories(db, project.num, nums)

    def marks(self, project: Project, records: Sequence[Record]) -> dict[int, str]:
        """By memory number, the caution to show with each note whose code has changed or gone."""
        found = self.of(project, [record.num for record in records if record.status == "active"])
        marks = {}
        for anchor, state in reversed(self.check(project, found, MARKING_PATIENCE) if found else []):
            if state != "current":
                name = anchor.qualified or anchor.path
                marks[anchor.memory] = f"possibly stale: {name} {'is gone' if state == 'gone' else 'changed'}"
        return marks

    def every(self, project: Project) -> list[Checked]:
        with self._engine.store.read() as db:
            found = anchors.of_project(db, project.num)
        return self.check(project, found, None)

    def follow_all(self, project: Project, view: View) -> None:
        """Bring every anchor to where its code is now."""
        if self._followed.get(view.root) != view.generation:
            self.every(project)
            self._followed[view.root] = view.generation

    def notes_on_file(self, project: Project, path: str) -> list[Record]:
        """For the file hook, which cannot wait: the graph is asked only about what may have moved here."""
        if (root := project.root) is None:
            return []
        with self._engine.store.read() as db:
            files = anchors.files(db, project.num)
            changed = {old for old, digest in files if _file_digest(root, old) != digest}
            found = anchors.of_project(db, project.num, {path, *changed}) if files else []
        here = [anchor for anchor in found if anchor.path == path]
        if elsewhere := [anchor for anchor in found if anchor.path != path]:
            lines = read_lines(root / path)
            suspects = [anchor for anchor in elsewhere if tracking.may_be_in(_trace(anchor), lines)]
            checked = self.check(project, suspects, MARKING_PATIENCE)
            here += [anchor for anchor, _ in checked if anchor.path == path]
        with self._engine.store.read() as db:
            return memories.by_nums(db, sorted({anchor.memory for anchor in here}, reverse=True))

    def confirm(self, project: Project, record: Record) -> None:
        """Take the code as it is now to be what the note means. Links to code that is gone are dropped."""
        checked = self.check(project, self.of(project, [record.num]), None)
        if not (stale := [anchor for anchor, state in checked if state != "current"]):
            return
        renewed = []
        with self._graphs.view(project.root, None) as view:
            for old in stale:
                now = anchor_at(view, old.memory, old.project, old.origin, old.path, old.qualified)
                renewed.append(now._replace(num=old.num) if now else old._replace(origin="removed"))
        with self._engine.store.write() as db:
            anchors.update(db, renewed)
