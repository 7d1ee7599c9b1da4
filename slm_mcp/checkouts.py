"""What the disk says of a folder. Git's files are read directly: it is faster, and needs no git."""

import contextlib
import ctypes
import os
import re
import struct
import subprocess
import sys
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from slm_hooks.errors import SlmError
from slm_mcp.store.projects import Checkout
from slm_mcp.text import remotes

_AT_FDCWD, _STATX_BTIME = -100, 0x800
_STATX = struct.Struct("I76xqI164x")  # the mask of what is known, and the time of birth
_ASKING_SECONDS = 2.0


@dataclass(frozen=True)
class Place:
    root: Path  # the working tree, or the plain folder
    checkout: Checkout
    branch: str | None = None

    @property
    def is_repository(self) -> bool:
        return self.checkout.inode is not None

    def in_checkout(self, folder: str) -> str:
        """The path that a folder under `root` has in the main working tree."""
        return self.checkout.folder + folder[len(str(self.root)) :]


def enclosing(folder: str) -> tuple[str, ...]:
    """`folder` and those above it, short of the home folder, those above that, and the root."""
    if not os.path.isabs(folder):
        raise SlmError(f"the project must be given as an absolute path, not {folder!r}")
    return _enclosing(os.path.realpath(folder), os.path.expanduser("~"))


@lru_cache(64)
def _enclosing(start: str, home: str) -> tuple[str, ...]:
    real_home, path = Path(home).resolve(), Path(start)
    outside = {real_home, *real_home.parents, Path(path.anchor)}
    return tuple(str(folder) for folder in (path, *path.parents) if folder not in outside)


def locate(folder: str | None) -> Place | None:
    """The repository around `folder`, else the folder itself. The home folder and those above it are neither."""
    folders = enclosing(folder) if folder is not None else ()
    return (repository_around(folders) or plain(folders[0])) if folders else None


def repository_around(folders: tuple[str, ...]) -> Place | None:
    """The nearest repository among `enclosing` folders. A submodule is part of the one that holds it."""
    for depth, folder in enumerate(folders, 1):
        if place := repository(folder):
            holder = next((above for above in folders[depth:] if _has_submodule(above, folder)), None)
            return (holder and repository_around(folders[folders.index(holder) :])) or place
    return None


def _has_submodule(root: str, folder: str) -> bool:
    listed = _read(root, ".gitmodules")
    path = re.escape(folder[len(root) + 1 :].replace(os.sep, "/"))
    return bool(listed and re.search(rf'^\s*path\s*=\s*"?{path}"?\s*$', listed, re.MULTILINE))


def plain(folder: str) -> Place:
    return Place(Path(folder), Checkout(folder, None, None, None, None, *_made_and_node(folder)))


def is_restored(checkout: Checkout) -> bool:
    """Whether a plain folder holds something older than itself, as after a restore or a move from another disk."""
    if checkout.inode or not checkout.made:
        return False
    with contextlib.suppress(OSError), os.scandir(checkout.folder) as entries:
        return any(entry.stat(follow_symlinks=False).st_mtime_ns < checkout.made for entry in entries)
    return False


def repository(root: str) -> Place | None:
    """The repository whose working tree is `root`. Every call comes here, so paths are strings, which cost less."""
    own = os.path.join(root, ".git")
    if not os.path.exists(own):
        return None
    if not os.path.isdir(own):
        own = os.path.join(root, _read(root, ".git").removeprefix("gitdir: "))
    if not (head := _read(own, "HEAD")):
        return None
    common = os.path.realpath(os.path.join(own, _read(own, "commondir")))
    return Place(Path(root), _checkout(common), _branch(own, head))


def _checkout(common: str) -> Checkout:
    # Git writes this file once, when the repository is made. An inode alone is soon reused.
    description = os.path.join(common, "description")
    born = os.stat(description).st_mtime_ns if os.path.exists(description) else None
    folder = os.path.dirname(common) if os.path.basename(common) == ".git" else common
    remote, written = _main_remote(_read(common, "config"))
    return Checkout(folder, born, str(os.stat(common).st_ino), remote, written, *_made_and_node(folder))


def read_again(known: Checkout) -> Checkout | None:
    """The repository as it is now, unless it is gone from its folder."""
    common = _common_folder(known.folder)
    now = _checkout(common) if os.path.isdir(common) else None
    return now if now and (now.born, now.inode) == (known.born, known.inode) else None


def _common_folder(folder: str) -> str:
    """The git folder of a checkout. That of a bare repository or a submodule is the checkout's own."""
    inside = os.path.join(folder, ".git")
    return inside if os.path.isdir(inside) else folder


def remotes_of(folder: str) -> set[str]:
    """The names of every remote of the checkout at `folder`."""
    urls = remotes.urls_in(_read(_common_folder(folder), "config"))
    return {name for url in urls for name in remote_names(url) if name}


def remote_names(url: str) -> tuple[str | None, str | None]:
    """A remote's canonical name, and its name as written. Either may be the one that another clone shares."""
    return remotes.canonical(url, _ssh_host), remotes.as_written(url)


@lru_cache(64)
def _main_remote(config: str) -> tuple[str | None, str | None]:
    return remote_names(next(iter(remotes.urls_in(config)), ""))


def _ssh_host(alias: str) -> str:
    """The host that the user's SSH configuration means by `alias`. `-G` only prints it."""
    config = os.path.expanduser("~/.ssh/config")
    is_askable = os.path.isfile(config) and re.fullmatch(r"\w[\w.-]*", alias)
    settings = _output("ssh", "-G", "-F", config, alias) if is_askable else ""
    found = re.search(r"^hostname (\S+)", settings, re.MULTILINE)
    return found[1] if found else alias


def _branch(git_folder: str, head: str) -> str | None:
    if head == "ref: refs/heads/.invalid":  # the true HEAD is in a reftable, which is binary
        head = _reftable_head(git_folder, _read(git_folder, "reftable/tables.list"))
    return head.partition("refs/heads/")[2] or None


@lru_cache(64)
def _reftable_head(git_folder: str, tables: str) -> str:
    """`tables` changes with every ref, and so keeps the cache true."""
    return _output("git", "--git-dir", git_folder, "symbolic-ref", "--quiet", "HEAD")


def _output(*command: str) -> str:
    """What a program prints, or nothing if it cannot be run."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_ASKING_SECONDS)
    except OSError, subprocess.TimeoutExpired:
        return ""
    return done.stdout.decode(errors="replace").strip()


def _made_and_node(folder: str) -> tuple[int | None, str | None]:
    """A folder's birth and inode, which a rename keeps. Folders share a clock tick, and an inode is soon reused."""
    made = _birth(folder)
    return made, str(os.stat(folder).st_ino) if made else None


def _birth(folder: str) -> int | None:
    """When a folder was made, in nanoseconds. 0 if it is gone, and None if the file system does not say."""
    if not os.path.isdir(folder):
        return 0
    if sys.platform == "linux":  # where `os.stat` leaves it out
        answer = ctypes.create_string_buffer(_STATX.size)
        _libc().statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, answer)
        known, seconds, nanoseconds = _STATX.unpack(answer.raw)
        return seconds * 10**9 + nanoseconds if known & _STATX_BTIME else None
    status = os.stat(folder)
    return int(getattr(status, "st_birthtime", status.st_ctime) * 1e9)


@lru_cache(1)
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _read(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), "rb", buffering=0) as file:
            return file.read().decode(errors="replace").strip()
    except OSError:
        return ""
