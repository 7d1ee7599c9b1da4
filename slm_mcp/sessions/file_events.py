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
_MAX_WATCHES = 100  # each costs a thread
_MAX_FOLDERS = 10_000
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
        self._watched: dict[str, bool] = {}  # folders, and whether with all below them
        self.is_due = False
        self.trouble: str | None = None
        self._observer = Observer()
        self._observer.start()

    def watch(self) -> None:
        """Start watching, or take in the folders that have appeared since."""
        for folder, recursive in watch_plan(self._root):
            if self._observer.is_alive() and folder not in self._watched and not self._is_covered(folder):
                self._watched[folder] = recursive
                try:
                    self._observer.schedule(
                        self, self._root / folder, recursive=recursive, event_filter=_WANTED
                    )
                except OSError as error:
                    self.trouble = f"edits made by hand in {self._root} may be missed ({error.strerror})"

    def _is_covered(self, path: str) -> bool:
        return any(recursive and path.startswith(folder) for folder, recursive in list(self._watched.items()))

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

        changed, grown = {}, False
        for full, at in pending.items():
            with contextlib.suppress(ValueError):  # moved out of the project
                path = Path(full).relative_to(self._root).as_posix()
                if not path.endswith(_SCRATCH) and path in listing(_folder_of(path)).files:
                    changed[path] = at
                grown |= f"{path}/" in listing(_folder_of(path)).folders and not self._is_covered(path)
        if grown:
            self.watch()
        return changed

    def close(self) -> None:
        self._observer.stop()


def watch_plan(root: Path) -> list[tuple[str, bool]]:
    """The folders to watch, each with whether to watch all below it.

    Linux charges every watched folder to an allowance that the user's editor needs too, so a folder is watched
    whole only if nothing like node_modules lies within.
    """
    found = [("", outer_rules(root))]
    mixed = {""}
    for place, (folder, rules) in enumerate(found):  # it grows, breadth first
        is_heavy = True  # as far as anyone knows
        if place < _MAX_FOLDERS:
            listing = list_folder(root, folder, rules)
            found += [(inner, listing.rules) for inner in listing.folders]
            inside = next(os.walk(root / folder), ("", (), ()))[1]
            is_heavy = any(
                f"{folder}{name}/" not in listing.folders for name in inside if name != "__pycache__"
            )
        while is_heavy and folder not in mixed:
            mixed.add(folder)
            folder = _folder_of(folder[:-1])
    plan = [(folder, folder not in mixed) for folder, _ in found if _folder_of(folder[:-1]) in mixed]
    return plan[:_MAX_WATCHES]


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]
