"""The files of one working tree that have changed, gathered through watchdog."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable
from pathlib import Path

from watchdog.events import (
    DirCreatedEvent,
    FileCreatedEvent,
    FileModifiedEvent,
    FileMovedEvent,
    FileSystemEvent,
    FileSystemEventHandler,
)
from watchdog.observers import Observer

from slm_code_graph.files import Listing, list_folder, outer_rules

_WANTED: list[type[FileSystemEvent]] = [FileCreatedEvent, FileModifiedEvent, FileMovedEvent, DirCreatedEvent]
_MAX_FOLDERS = 64  # each costs a thread
_MAX_PENDING = 10_000
_SCRATCH = ("~", ".swp", ".swo", ".swx", ".tmp", ".DS_Store")


class FileEvents(FileSystemEventHandler):
    """`wake` is called `quiet` seconds after the first change that has not been taken."""

    def __init__(
        self, root: Path, clock: Callable[[], float], quiet: float, wake: Callable[[], None]
    ) -> None:
        self._root, self._clock, self._quiet, self._wake = root, clock, quiet, wake
        self._lock = threading.Lock()
        self._pending: dict[str, float] = {}
        self._watched: set[str] = set()
        self.is_due = False
        self.trouble: str | None = None
        self._observer = Observer()
        self._observer.start()
        self._watch(list_folder(root, "", outer_rules(root)))

    def _watch(self, top: Listing) -> None:
        """Top folders one by one, which leaves out the likes of .git and node_modules: Linux pays for each folder."""
        for folder in ["", *top.folders[:_MAX_FOLDERS]]:
            if folder not in self._watched:
                self._watched.add(folder)
                try:
                    self._observer.schedule(
                        self, self._root / folder, recursive=bool(folder), event_filter=_WANTED
                    )
                except OSError as error:
                    self.trouble = f"edits made by hand in {self._root} may be missed ({error.strerror})"

    def on_any_event(self, event: FileSystemEvent) -> None:
        path = os.fsdecode(event.dest_path or event.src_path)
        with self._lock:
            if not self._pending:
                timer = threading.Timer(self._quiet, self._fall_due)
                timer.daemon = True
                timer.start()
            if len(self._pending) < _MAX_PENDING:
                self._pending[path] = self._clock()

    def _fall_due(self) -> None:
        self.is_due = True
        self._wake()

    def take(self) -> dict[str, float]:
        """The changed files that still exist and are not ignored, with when each last changed."""
        with self._lock:
            pending, self._pending, self.is_due = self._pending, {}, False
        if not pending:
            return {}

        @functools.cache
        def listing(folder: str) -> Listing:
            if not folder:
                return list_folder(self._root, "", outer_rules(self._root))
            above = listing(_folder_of(folder[:-1]))
            return (
                list_folder(self._root, folder, above.rules)
                if folder in above.folders
                else Listing([], [], ())
            )

        self._watch(listing(""))
        changed = {}
        for full, at in pending.items():
            with contextlib.suppress(ValueError):  # moved out of the project
                path = Path(full).relative_to(self._root).as_posix()
                if not path.endswith(_SCRATCH) and path in listing(_folder_of(path)).files:
                    changed[path] = at
        return changed

    def close(self) -> None:
        self._observer.stop()


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]
