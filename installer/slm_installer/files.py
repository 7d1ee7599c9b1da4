"""Reading and replacing files that belong to other programs."""

import os
import shutil
import stat
import sys
import tempfile
from pathlib import Path

from slm_installer.errors import InstallError

# Claude Code's state file, the largest in real use, reaches tens of megabytes.
MAX_BYTES = 128 * 2**20


def backup_of(path: Path) -> Path:
    return path.with_name(path.name + ".slm-backup")


def read(path: Path) -> bytes | None:
    """The file's content, or None if there is no such file."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
            raise InstallError(f"{path} is not a file of at most {MAX_BYTES >> 20} MB; move it aside")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InstallError(f"{path} cannot be read ({error.strerror}); check its permissions") from error


def require_writable(path: Path) -> None:
    """Renaming over a file ignores its mode, so the owner's wish has to be checked for."""
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise InstallError(f"{path} is read-only and was left as it is; make it writable and run this again")


def replace(path: Path, content: bytes | None, expected: bytes | None) -> None:
    """Write or delete atomically, through a symlink, provided that the file still holds `expected`."""
    try:
        if content is None:
            _require_unchanged(path, expected)
            path.unlink()
        else:
            _write(Path(os.path.realpath(path)), content, expected)
    except OSError as error:
        raise InstallError(f"{path} cannot be written ({error.strerror}); check its folder") from error


def _write(target: Path, content: bytes, expected: bytes | None) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # Settings can hold keys, so a new file keeps the owner-only mode that it is born with.
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as draft:
            draft.write(content)
            draft.flush()
            os.fsync(descriptor)
        if expected is not None:
            shutil.copymode(target, name)
            old, new = target.stat(), os.stat(name)
            if sys.platform != "win32" and (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                os.chown(name, old.st_uid, old.st_gid)
        _require_unchanged(target, expected)
        os.replace(name, target)
    finally:
        Path(name).unlink(missing_ok=True)


def _require_unchanged(path: Path, expected: bytes | None) -> None:
    if read(path) != expected:
        raise InstallError(f"another program is writing {path}; run this again")
