"""Searching the raw bytes of files, open databases among them."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from itertools import count, takewhile
from pathlib import Path

import apsw

_CHUNK = 1 << 16


def files_holding(folder: Path, pieces: Sequence[str]) -> dict[str, list[Path]]:
    """For each piece that is found, the files under `folder` that hold it."""
    found: dict[str, list[Path]] = {}
    for path in folder.rglob("*") if pieces else ():
        # A `-shm` file holds only page numbers, and SQLite's locks on it must not be disturbed.
        if path.is_file() and not path.name.endswith(("-shm", ".lock")):
            with contextlib.suppress(apsw.CantOpenError):  # gone meanwhile
                for piece in pieces_in(path, pieces):
                    found.setdefault(piece, []).append(path)
    return found


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Callable[[int, int], bytes]]:
    """A function from an offset and a length to the file's bytes there, fewer at its end."""
    # Closing a database that was opened in the ordinary way would drop this process's POSIX locks on it.
    # SQLite's own file layer knows that, and keeps the descriptor for as long as it must.
    file = apsw.VFSFile("", str(path), [apsw.SQLITE_OPEN_MAIN_DB | apsw.SQLITE_OPEN_READONLY, 0])
    try:
        size = file.xFileSize()
        yield lambda start, length: file.xRead(min(length, size - start), start) if start < size else b""
    finally:
        file.xClose()


def pieces_in(path: Path, pieces: Sequence[str]) -> set[str]:
    needles = {piece.encode(): piece for piece in pieces}
    overlap = max(map(len, needles))
    found: set[str] = set()
    with opened(path) as read:
        for window in takewhile(bool, (read(start, _CHUNK + overlap) for start in count(0, _CHUNK))):
            found.update(piece for needle, piece in needles.items() if needle in window)
    return found
