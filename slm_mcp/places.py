"""Which project a folder belongs to. Git's files are read directly: it is faster, and needs no git."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from slm_hooks.errors import SlmError
from slm_mcp.store import projects
from slm_mcp.store.database import Store
from slm_mcp.store.projects import GLOBAL, UNFILED, Checkout

_REMOTE = re.compile(r'^\[remote "([^"\n]*)"\][^\[]*?^\s*url\s*=\s*(\S+)', re.MULTILINE)
_HOSTED = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?([^/:@]{2,})(?::\d+/|[:/])/*(.+?)(?:\.git)?/*")


@dataclass(frozen=True)
class Project:
    num: int
    name: str
    root: Path | None  # the working tree that the caller is in; None outside any project
    branch: str | None = None

    @property
    def visible(self) -> tuple[int, ...]:
        """The projects whose memories can be seen from here."""
        return (self.num, GLOBAL)


@dataclass(frozen=True)
class Place:
    root: Path
    checkout: Checkout
    branch: str | None = None


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""


def remote_name(config: str) -> str | None:
    """Host and path of the main remote, the same over SSH and HTTPS, and without credentials."""
    urls = dict(_REMOTE.findall(config))
    url = urls.get("origin") or next(iter(urls.values()), "")
    if url.startswith(("/", "file://")):
        return url.removeprefix("file://").rstrip("/")
    hosted = None if url.startswith(".") else _HOSTED.fullmatch(url)
    return f"{hosted[1]}/{hosted[2]}".lower() if hosted else None


def _repository(root: Path) -> Place | None:
    marker = root / ".git"
    if not os.path.exists(marker):
        return None
    own = marker if marker.is_dir() else root / _read(marker).removeprefix("gitdir: ")
    if not (head := _read(own / "HEAD")):
        return None
    common = (own / _read(own / "commondir")).resolve()
    # Git writes this file once, when the repository is made. An inode alone is soon reused.
    description = common / "description"
    born = description.stat().st_mtime_ns if description.exists() else None
    folder = common.parent if common.name == ".git" else common
    checkout = Checkout(str(folder), born, str(common.stat().st_ino), remote_name(_read(common / "config")))
    return Place(root, checkout, head.partition("refs/heads/")[2] or None)


def locate(folder: str | None) -> Place | None:
    """The repository around `folder`, else the folder itself. The home folder and those above it are neither."""
    if folder is None:
        return None
    if not os.path.isabs(folder):
        raise SlmError(f"the project must be given as an absolute path, not {folder!r}")
    start, home = Path(folder).resolve(), Path.home().resolve()
    outside = {home, *home.parents, Path(start.anchor)}
    if start in outside:
        return None
    for candidate in (start, *start.parents):
        if candidate not in outside and (place := _repository(candidate)):
            return place
    return Place(start, Checkout(str(start)))


def project_at(store: Store, folder: str | None) -> Project:
    """The folder's project. A checkout is registered when it is first seen, and again when it has changed."""
    place = locate(folder)
    if place is None:
        return Project(UNFILED, "no project", None)
    name = Path(place.checkout.folder).name
    with store.read() as db:
        num = projects.recorded(db, place.checkout)
    if num is None:
        with store.write() as db:
            num = projects.find(db, place.checkout) or projects.create(db, name)
            projects.record(db, num, place.checkout)
    return Project(num, name, place.root, place.branch)
