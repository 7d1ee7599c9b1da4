"""Which project a folder belongs to."""

import os
import tempfile
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from slm_mcp import checkouts
from slm_mcp.checkouts import Place
from slm_mcp.lifecycle import regrouping
from slm_mcp.store import jobs, projects
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection, Store
from slm_mcp.store.projects import GLOBAL, UNFILED, Checkout

NO_PROJECT = "no project"

# Files that stand at the top of a project.
_MARKERS = (
    ".hg", ".jj", ".svn", ".slm", "AGENTS.md", "CLAUDE.md", "Cargo.toml", "Gemfile", "composer.json", "go.mod",
    "package.json", "pom.xml", "pyproject.toml", "settings.gradle", "settings.gradle.kts",
)  # fmt: skip
# Folders of the home folder that hold unrelated things.
_CATCH_ALLS = frozenset(
    {
        "code",
        "desktop",
        "dev",
        "documents",
        "downloads",
        "projects",
        "repos",
        "src",
        "tmp",
        "work",
        "workspace",
    }
)


@dataclass(frozen=True)
class Project:
    num: int
    name: str
    root: Path | None  # the working tree that the caller is in; None outside any project
    branch: str | None = None
    folder: str | None = None  # the caller's own, by its path in the main working tree
    hidden: frozenset[int] = frozenset()  # notes that are in force only in its other working trees

    @property
    def visible(self) -> tuple[int, ...]:
        """The projects whose memories can be seen from here."""
        return (self.num, GLOBAL)


def project_at(store: Store, folder: str | None) -> Project:
    """The folder's project. A checkout is registered when it is first seen, and again when it has changed."""
    with store.read() as db:
        place = place_of(db, folder)
        num = projects.recorded(db, place.checkout) if place else None
    if place is None or folder is None:
        return Project(UNFILED, NO_PROJECT, None)
    if num is None:
        with store.write() as db:
            num = _register(db, Actor("slm", time.time()), place.checkout)
            is_settled = place_of(db, folder) == place  # a rename takes split-off subfolders along
        if not is_settled:
            return project_at(store, folder)
    own = place.in_checkout(checkouts.enclosing(folder)[0])
    return Project(num, os.path.basename(place.checkout.folder), place.root, place.branch, own)


def known_project(db: Connection, folder: str) -> int | None:
    """The folder's project, if it has one already. Nothing is registered."""
    place = place_of(db, folder)
    return projects.find(db, place.checkout) if place else UNFILED


def root_of(store: Store, folder: str | None) -> Path | None:
    with store.read() as db:
        place = place_of(db, folder)
    return place.root if place else None


def place_of(db: Connection, folder: str | None) -> Place | None:
    """The top of the project around `folder`."""
    folders = checkouts.enclosing(folder) if folder is not None else ()
    if not folders:
        return None
    if repository := checkouts.repository_around(folders):
        parts = [part_of(repository, below) for below in folders[: folders.index(str(repository.root))]]
        return next((part for part in parts if _is_split_off(db, part, repository)), repository)
    return checkouts.plain(_top(db, folders))


def part_of(whole: Place, folder: str) -> Place:
    """A submodule or a subfolder, as it would be if it were a project of its own."""
    own = checkouts.plain(whole.in_checkout(folder)).checkout
    return checkouts.repository(folder) or Place(Path(folder), own, whole.branch)


def _is_split_off(db: Connection, part: Place, whole: Place) -> bool:
    """A submodule that has memories of its own keeps them."""
    test = projects.is_in_use if part.is_repository else projects.is_apart
    own = part.checkout
    return test(db, own) and projects.find(db, own) != projects.find(db, whole.checkout)


def _top(db: Connection, folders: tuple[str, ...]) -> str:
    """Without git: the nearest folder that is in use as a project, else the nearest with a project's marker."""
    used = next((folder for folder in folders if _is_in_use(db, checkouts.plain(folder).checkout)), None)
    if used == folders[0]:
        return folders[0]
    marked = [folder for folder in folders if _is_marked(folder)]
    if used and used in marked:
        return used
    if below := [folder for folder in marked if len(folder) > len(used or "")]:
        return below[0]
    return used if used and not (_is_catch_all(used) or _holds_repositories(used)) else folders[0]


def _is_in_use(db: Connection, checkout: Checkout) -> bool:
    if projects.is_in_use(db, checkout):
        return True
    return projects.is_in_use(db, Checkout(checkout.folder)) and checkouts.is_restored(checkout)


def is_collection(folder: str) -> bool:
    """Whether the folder is neither in a repository nor marked as a project, and so may just hold some."""
    folders = checkouts.enclosing(folder)
    return not folders or not (checkouts.repository_around(folders) or _is_marked(folders[0]))


def _is_marked(folder: str) -> bool:
    has_marker = any(os.path.exists(os.path.join(folder, name)) for name in _MARKERS)
    return has_marker and not (_is_catch_all(folder) or _holds_repositories(folder, 2))


def _is_catch_all(folder: str) -> bool:
    path = Path(folder)
    in_home = path.parent == Path.home().resolve() and path.name.lower() in _CATCH_ALLS
    return in_home or path == Path(tempfile.gettempdir()).resolve()


def _holds_repositories(folder: str, least: int = 1) -> bool:
    return len(list(islice(Path(folder).glob("*/.git"), least))) == least


def _register(db: Connection, actor: Actor, checkout: Checkout) -> int:
    """The checkout's project, once it and the clones that it may be taken for are on record as they are now."""
    for family in projects.families_near(db, checkout):
        projects.update(db, checkout)
        _regroup(db, actor, family)
    known = projects.find(db, checkout)
    if not known and checkouts.is_restored(checkout):
        known = projects.find(db, Checkout(checkout.folder))
    if known and checkout.made == 0:  # a folder that is gone must not take the place of what stood there
        return known
    project = known or projects.create(db, os.path.basename(checkout.folder))
    projects.record(db, project, checkout)
    jobs.queue(db, jobs.UPDATE_LEDGER, 0, actor.now)
    return project


def _regroup(db: Connection, actor: Actor, family: str) -> None:
    """Clones are one project for as long as they share a remote. The eldest keeps what has no folder."""
    clones = []
    for project, known in projects.family(db, family):
        if known.folder and (now := checkouts.read_again(known)):
            projects.update(db, now)
            clones.append((project, now))
    eldest: dict[int, Checkout] = {}
    for project, clone in clones:
        first = eldest.setdefault(project, clone)
        if first.remote != clone.remote and not first.shares_remote(clone):
            eldest[regrouping.split(db, actor, project, clone, clone.folder, family)] = clone
    kept: dict[int, Checkout] = {}
    for project, clone in eldest.items():
        if same := next((other for other, own in kept.items() if own.shares_remote(clone)), None):
            regrouping.join(db, actor, project, into=same)
        else:
            kept[project] = clone
            projects.drop_other_remotes(db, project, family, clone)
