"""Which project a folder belongs to. Git's files are read directly: it is faster, and needs no git."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from slm_hooks.errors import SlmError
from slm_mcp.store import projects
from slm_mcp.store.database import Store
from slm_mcp.store.projects import GLOBAL, UNFILED, Checkout
from slm_mcp.text import remotes


@dataclass(frozen=True)
class Project:
    num: int
    name: str
    root: Path | None  # the working tree that the caller is in; None outside any project
    branch: str | None = None
    hidden: frozenset[int] = frozenset()  # notes that are in force only in its other working trees

    @property
    def visible(self) -> tuple[int, ...]:
        """The projects whose memories can be seen from here."""
        return (self.num, GLOBAL)


@dataclass(frozen=True)
class Place:
    root: Path
    checkout: Checkout
    branch: str | None = None


def _read(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), "rb", buffering=0) as file:
            return file.read().decode(errors="replace").strip()
    except OSError:
        return ""


@lru_cache(64)
def remote_name(config: str) -> str | None:
    """Host and path of the main remote, the same over SSH and HTTPS, and without credentials."""
    return remotes.canonical(next(iter(remotes.urls_in(config)), ""))


def remotes_of(folder: str) -> set[str]:
    """The canonical name of every remote of the repository whose main working tree is `folder`."""
    urls = remotes.urls_in(_read(os.path.join(folder, ".git"), "config"))
    return set(filter(None, map(remotes.canonical, urls)))


def _repository(root: str) -> Place | None:
    """Every call comes through here, so paths are strings, which cost a quarter as much."""
    own = os.path.join(root, ".git")
    if not os.path.exists(own):
        return None
    if not os.path.isdir(own):
        own = os.path.join(root, _read(root, ".git").removeprefix("gitdir: "))
    if not (head := _read(own, "HEAD")):
        return None
    common = os.path.realpath(os.path.join(own, _read(own, "commondir")))
    # Git writes this file once, when the repository is made. An inode alone is soon reused.
    description = os.path.join(common, "description")
    born = os.stat(description).st_mtime_ns if os.path.exists(description) else None
    folder = os.path.dirname(common) if os.path.basename(common) == ".git" else common
    checkout = Checkout(folder, born, str(os.stat(common).st_ino), remote_name(_read(common, "config")))
    return Place(Path(root), checkout, head.partition("refs/heads/")[2] or None)


@lru_cache(64)
def _in_projects(start: str, home: str) -> tuple[str, ...]:
    """`start` and the folders above it, short of the home folder, those above that, and the root."""
    real_home, path = Path(home).resolve(), Path(start)
    outside = {real_home, *real_home.parents, Path(path.anchor)}
    return tuple(str(folder) for folder in (path, *path.parents) if folder not in outside)


def locate(folder: str | None) -> Place | None:
    """The repository around `folder`, else the folder itself. The home folder and those above it are neither."""
    if folder is None:
        return None
    if not os.path.isabs(folder):
        raise SlmError(f"the project must be given as an absolute path, not {folder!r}")
    folders = _in_projects(os.path.realpath(folder), os.path.expanduser("~"))
    if not folders:
        return None
    return next(filter(None, map(_repository, folders)), None) or Place(
        Path(folders[0]), Checkout(folders[0])
    )


def project_at(store: Store, folder: str | None) -> Project:
    """The folder's project. A checkout is registered when it is first seen, and again when it has changed."""
    place = locate(folder)
    if place is None:
        return Project(UNFILED, "no project", None)
    name = os.path.basename(place.checkout.folder)
    with store.read() as db:
        num = projects.recorded(db, place.checkout)
    if num is None:
        with store.write() as db:
            num = projects.find(db, place.checkout) or projects.create(db, name)
            projects.record(db, num, place.checkout)
    return Project(num, name, place.root, place.branch)
