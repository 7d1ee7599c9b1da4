"""Notice which files change: from the assistant's tools, and by watching while a conversation is open."""

import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from slm_mcp.engine import Engine
from slm_mcp.places import root_of
from slm_mcp.sessions.switches import open_pause
from slm_mcp.store import observations
from slm_mcp.store.conversations import Conversation
from slm_mcp.store.observations import Observation
from slm_mcp.text.redact import redact

if TYPE_CHECKING:
    from slm_mcp.sessions.file_events import FileEvents

_QUIET_SECONDS = 2.0  # lets an editor finish saving, and the assistant's hook report its own edit first
_IDLE_SECONDS = 1800.0
# More files than this at once is a checkout or a build, not someone's work.
_MAX_BURST = 200


def relative(root: Path, folder: str, path: str) -> str | None:
    """`path` as the project knows it, or None if it lies outside."""
    if "\0" in path:
        return None
    full, inside = os.path.join(folder, path), os.path.join(root, "")
    for spelling in (os.path.normpath, os.path.realpath):
        if (found := spelling(full)).startswith(inside):
            return found[len(inside) :].replace(os.sep, "/")
    return None


def note_edits(
    engine: Engine, conversation: Conversation, edits: Iterable[tuple[str, float]], folder: str = ""
) -> None:
    """Record the assistant's edits, each a path and a time."""
    if root := root_of(engine.store, conversation.folder):
        paths = ((relative(root, folder or conversation.folder, path), at) for path, at in edits)
        _note(
            engine, root, [Observation(conversation.project, p, at, conversation.id) for p, at in paths if p]
        )


def _note(engine: Engine, root: Path, seen: list[Observation]) -> None:
    with engine.store.read() as db:
        new = [one for one in seen if not observations.is_known(db, _masked(one))]
    if not new:
        return
    from slm_code_graph.files import is_ignored

    ignored = {path for path in {one.path for one in new} if is_ignored(root, path)}
    if kept := [_masked(one) for one in new if one.path not in ignored]:
        with engine.store.write() as db:
            for one in kept:
                observations.add(db, one)


def _masked(seen: Observation) -> Observation:
    return seen._replace(path=redact(seen.path.encode(errors="replace").decode()).text)


@dataclass
class _Watch:
    project: int
    events: FileEvents
    open: dict[str, float] = field(default_factory=dict)  # conversations, and when each last spoke


class Watcher:
    """Watches each working tree for as long as a conversation is open in it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.Lock()
        self._watches: dict[Path, _Watch] = {}

    def keep(self, conversation: Conversation) -> None:
        from slm_mcp.sessions.file_events import FileEvents

        if (root := root_of(self._engine.store, conversation.folder)) is None or not root.is_dir():
            return
        with self._lock:
            if is_new := root not in self._watches:
                events = FileEvents(root, self._engine.clock, _QUIET_SECONDS, self._engine.work.set)
                self._watches[root] = _Watch(conversation.project, events)
            watch = self._watches[root]
            watch.open[conversation.id] = self._engine.clock()
        if is_new:  # outside the lock, since a large tree takes seconds
            watch.events.watch()
        if watch.events.trouble:
            self._engine.troubles["watching"] = watch.events.trouble

    def release(self, conversation: str) -> None:
        with self._lock:
            for watch in self._watches.values():
                watch.open.pop(conversation, None)
        self.flush(due_only=True)

    def flush(self, *, due_only: bool = False) -> bool:
        """Record the changes seen so far, and drop the watches that nobody needs."""
        now = self._engine.clock()
        with self._lock:
            watches = dict(self._watches)
            for root, watch in watches.items():
                with self._engine.store.read() as db:
                    watch.open = {
                        id: spoke
                        for id, spoke in watch.open.items()
                        if now - spoke < _IDLE_SECONDS and not open_pause(db, watch.project, id, [str(root)])
                    }
                if not watch.open:
                    self._watches.pop(root).events.close()
        for root, watch in watches.items():
            if watch.open and (watch.events.is_due or not due_only):
                changed = watch.events.take()
                if len(changed) <= _MAX_BURST:
                    _note(
                        self._engine,
                        root,
                        [Observation(watch.project, *change) for change in changed.items()],
                    )
        return False

    def close(self) -> None:
        with self._lock:
            while self._watches:
                self._watches.popitem()[1].events.close()
