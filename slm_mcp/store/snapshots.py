"""The files of the backups folder: making, naming, verifying and rotating them."""

import contextlib
import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import apsw

AUTOMATIC, MANUAL, DAMAGED, SALVAGED = "automatic", "manual", "damaged", "salvaged"
MIGRATION, RESTORE, REPAIR = "before-migration", "before-restore", "before-repair"

KEPT_PRECAUTIONS = 2
"""How many are kept of each kind that is neither automatic nor manual."""

_NAME = re.compile(r"(\d{8}T\d{6}Z)(?:\.(\d+))?-([a-z-]+)\.db")
_STAMP = "%Y%m%dT%H%M%SZ"
_ERA = 1000
_STATE = "id, status, pinned, kind, key, tags, importance"
_COMPANIONS = ("-wal", "-shm", "-journal")


class Snapshot(NamedTuple):
    at: float
    serial: int  # among those of one second, plus `_ERA` for each time that the clock was found set back
    reason: str
    path: Path


def listed(folder: Path) -> list[Snapshot]:
    """The last made first, even if the clock was wrong for some."""
    found = [
        Snapshot(datetime.fromisoformat(name[1]).timestamp(), int(name[2] or 0), name[3], path)
        for path in folder.glob("*.db")
        if (name := _NAME.fullmatch(path.name))
    ]
    return sorted(found, key=lambda one: (one.serial // _ERA, one), reverse=True)


def companions(path: Path) -> list[Path]:
    return [path.with_name(path.name + suffix) for suffix in _COMPANIONS]


def remove(path: Path) -> None:
    for file in (*companions(path), path):
        file.unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    for path in folder.glob("*.part*"):
        path.unlink(missing_ok=True)


@contextlib.contextmanager
def drafting(folder: Path, name: str) -> Iterator[Path]:
    """A place to build a file, which is removed unless it has been moved away."""
    folder.mkdir(mode=0o700, exist_ok=True)
    draft = folder / f"{name}.part"
    remove(draft)
    try:
        yield draft
    finally:
        remove(draft)


def copy(db: apsw.Connection, target: Path) -> None:
    """Write a consistent copy of `db`, and check it."""
    target.touch(mode=0o600)
    with contextlib.closing(apsw.Connection(str(target))) as duplicate:
        with duplicate.backup("main", db, "main") as backup:
            backup.step()
        duplicate.pragma("journal_mode", "delete")
        _check(duplicate)


def _check(db: apsw.Connection) -> None:
    if not db.table_exists(None, "migrations"):
        raise apsw.CorruptError("it is empty, or not a store")
    if (verdict := db.pragma("integrity_check", 1)) != "ok":
        raise apsw.CorruptError(" ".join(str(verdict).split()))


def is_sound(path: Path) -> bool:
    try:
        with contextlib.closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as db:
            _check(db)
    except apsw.CorruptError, apsw.NotADBError, apsw.SQLError:
        return False
    return True


def take(db: apsw.Connection, folder: Path, reason: str, now: float, keep: int) -> Path:
    with drafting(folder, reason) as draft:
        copy(db, draft)
        return admit(draft, reason, now, keep)


def admit(draft: Path, reason: str, now: float, keep: int) -> Path:
    """Give a finished file its name. Only then do older ones of its kind make room."""
    earlier = listed(draft.parent)
    serial = _serial_after(earlier[0], int(now)) if earlier else 0
    stamp = datetime.fromtimestamp(int(now), UTC).strftime(_STAMP) + (f".{serial}" if serial else "")
    path = draft.with_name(f"{stamp}-{reason}.db")
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    if (log := companions(draft)[0]).exists():  # a damaged file's, which SQLite could not write back
        os.replace(log, companions(path)[0])
    os.replace(draft, path)
    for old in reversed([other for other in earlier if other.reason == reason][keep - 1 :]):
        if not _holds_only_copy(old):
            remove(old.path)
    return path


def _serial_after(last: Snapshot, now: int) -> int:
    era = last.serial - last.serial % _ERA
    return last.serial + 1 if last.at == now else era + _ERA * (last.at > now)


def _holds_only_copy(snapshot: Snapshot) -> bool:
    """Whether it has a memory that no other backup has. Of a store that a restore replaced, every pin counts too."""
    if snapshot.reason == DAMAGED:
        return True
    others = [one for one in listed(snapshot.path.parent) if one != snapshot and one.reason != DAMAGED]
    columns = "id"
    if snapshot.reason == RESTORE:
        others, columns = [one for one in others if one.reason == RESTORE], _STATE
    unique = _rows(snapshot.path, columns)
    for other in others:
        unique = unique and unique - _rows(other.path, columns)
    return bool(unique)


def _rows(path: Path, columns: str) -> set[object]:
    try:
        with contextlib.closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as db:
            return set(db.execute(f"SELECT {columns} FROM memories"))
    except apsw.CorruptError, apsw.NotADBError, apsw.SQLError:
        return set()
