"""Finding out, before every answer, which files have changed."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from slm_code_graph import files
from slm_code_graph.errors import CodeGraphError
from slm_code_graph.languages import language_of
from slm_code_graph.sources import UNSETTLED, stamp_of

MAX_FILES = 100_000
_LOCAL_FILE_SYSTEMS = frozenset(
    ["ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"]
)


class Notifier:
    """On Linux the kernel queues an event before a write returns, so an empty queue proves that nothing changed.

    Watchers that deliver events on a thread cannot prove this. Without the proof, every file is checked.
    """

    def __init__(self, root: Path) -> None:
        self._inotify = None
        if sys.platform == "linux" and _is_local(root):
            from inotify_simple import INotify, flags

            self._mask = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE
            self._mask |= flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF | flags.DELETE_SELF
            self._folders: dict[int, str] = {}
            try:
                self._inotify = INotify()
            except OSError:  # the user's quota is used up
                return

    def watch(self, root: str, folder: str) -> None:
        try:
            if self._inotify:
                self._folders[self._inotify.add_watch(root + folder, self._mask)] = folder
        except FileNotFoundError, NotADirectoryError, PermissionError:
            return
        except OSError:
            self.close()

    def touched_folders(self) -> set[str] | None:
        """The folders in which something has happened since the last call; None if that is not known."""
        if not self._inotify:
            return None
        watches = {event.wd for event in self._inotify.read(timeout=0)}
        # An overflow of the queue is reported under a number that no folder has.
        return {self._folders[watch] for watch in watches} if watches <= self._folders.keys() else None

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()
        self._inotify = None


def _is_local(root: Path) -> bool:
    """Network and virtual-machine mounts do not report changes that are made from the other side."""
    mounts = [line.split() for line in os.fsdecode(Path("/proc/mounts").read_bytes()).splitlines()]
    types = {mount[1].replace("\\040", " "): mount[2] for mount in mounts}
    above = max((point for point in types if root.is_relative_to(point)), key=len, default="")
    below = [point for point in types if Path(point).is_relative_to(root)]
    return all(types.get(point) in _LOCAL_FILE_SYSTEMS for point in [above, *below])


class Tree:
    """The project's source files and their stamps, kept current by looking only where something changed."""

    def __init__(self, root: Path) -> None:
        self.stamps: dict[str, int] = {}
        self._root = root
        self._prefix = os.path.join(root, "")
        self._notifier = Notifier(root)
        self._outer_files = files.outer_rule_files(root)
        self._outer_stamps: list[int | None] | None = None
        self._folders: dict[str, _Folder] = {}

    def every_file(self) -> list[str]:
        """All that are not ignored, whether source or not."""
        return [path for folder in self._folders.values() for path in folder.files if path.isprintable()]

    @property
    def is_listed(self) -> bool:
        return self._outer_stamps is not None

    def close(self) -> None:
        self._notifier.close()

    def scan(self) -> set[str]:
        """Update `stamps`, and return the paths that came, went or may have changed since the last scan."""
        changed: set[str] = set()
        touched = self._notifier.touched_folders()
        outer = [stamp_of(str(path)) for path in self._outer_files]
        if outer != self._outer_stamps or UNSETTLED in outer:
            self._outer_stamps = None  # so that a scan which fails is repeated in full
            self._list("", files.read_rules("", self._outer_files), changed)
            self._outer_stamps = outer
        for name in sorted(self._folders if touched is None else touched):
            if folder := self._folders.get(name):
                self._check(name, folder, changed)
        return changed

    def _check(self, name: str, folder: _Folder, changed: set[str]) -> None:
        stamp = self._folder_stamp(name, folder.rule_files)
        if stamp != folder.stamp or stamp == UNSETTLED:
            self._list(name, folder.inherited, changed)
        else:
            self._restamp(folder.sources, changed)

    def _folder_stamp(self, name: str, rule_files: list[str]) -> int:
        own = stamp_of(self._prefix + name) or UNSETTLED
        if not rule_files:
            return own
        stamps = (own, *(stamp_of(path) or UNSETTLED for path in rule_files))
        return UNSETTLED if UNSETTLED in stamps else hash(stamps)

    def _restamp(self, paths: list[str], changed: set[str]) -> None:
        for path in paths:
            stamp = stamp_of(self._prefix + path) or UNSETTLED
            if stamp == UNSETTLED or stamp != self.stamps.get(path):
                self.stamps[path] = stamp
                changed.add(path)

    def _list(self, start: str, inherited: files.Rules, changed: set[str]) -> None:
        pending = [(start, inherited)]
        while pending:
            name, rules = pending.pop()
            self._notifier.watch(self._prefix, name)
            candidates = [f"{self._prefix}{name}{file}" for file in files.IGNORE_FILES]
            rule_files = [path for path in candidates if os.path.exists(path)]
            stamp = self._folder_stamp(name, rule_files)
            listing = files.list_folder(self._root, name, rules)
            sources = [path for path in listing.files if language_of(path) and path.isprintable()]
            old = self._folders.get(name)
            identity = _identity(self._prefix + name)
            self._folders[name] = _Folder(
                stamp, identity, rules, rule_files, sources, listing.folders, listing.files
            )
            if old:
                self._forget({*old.sources} - {*sources}, {*old.folders} - {*listing.folders}, changed)
            self._restamp(sources, changed)
            pending += [
                (inner, listing.rules) for inner in listing.folders if self._is_new(inner, listing.rules)
            ]
            if max(len(self.stamps), len(self._folders)) > MAX_FILES:
                self._outer_stamps = None
                self._folders.clear()
                self.stamps.clear()
                raise CodeGraphError(
                    f"{self._root} holds over {MAX_FILES:,} source files or folders; "
                    "list those to leave out in .slmignore"
                )

    def _is_new(self, name: str, rules: files.Rules) -> bool:
        """Whether a folder is unknown, has other rules than before, or was replaced by another of its name."""
        known = self._folders.get(name)
        return not known or known.inherited != rules or known.identity != _identity(self._prefix + name)

    def _forget(self, sources: set[str], folders: set[str], changed: set[str]) -> None:
        while folders:
            if gone := self._folders.pop(folders.pop(), None):
                sources.update(gone.sources)
                folders.update(gone.folders)
        for path in sources:
            del self.stamps[path]
        changed |= sources


class _Folder(NamedTuple):
    stamp: int
    identity: tuple[int, int] | None
    inherited: files.Rules
    rule_files: list[str]
    sources: list[str]
    folders: list[str]
    files: list[str]


def _identity(folder: str) -> tuple[int, int] | None:
    try:
        status = os.lstat(folder)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns
