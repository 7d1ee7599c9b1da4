"""Searching the raw bytes of files, open databases among them."""

import contextlib
from collections.abc import Sequence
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


def pieces_in(path: Path, pieces: Sequence[str]) -> set[str]:
    # Closing a database that was opened in the ordinary way would drop this process's POSIX locks on it.
    # SQLite's own file layer knows that, and keeps the descriptor for as long as it must.
    file = apsw.VFSFile("", str(path), [apsw.SQLITE_OPEN_MAIN_DB | apsw.SQLITE_OPEN_READONLY, 0])
    needles = {piece.encode(): piece for piece in pieces}
    overlap = max(map(len, needles))
    found: set[str] = set()
    try:
        size = file.xFileSize()
        for start in range(0, size, _CHUNK):
            window = file.xRead(min(_CHUNK + overlap, size - start), start)
            found.update(piece for needle, piece in needles.items() if needle in window)
    finally:
        file.xClose()
    return found
