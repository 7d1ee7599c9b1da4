"""Refusing a sync remote that is a project's own repository, whose readers would get every project's notes."""

import contextlib
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from slm_hooks.errors import SlmError
from slm_mcp.checkouts import remote_names, remotes_of
from slm_mcp.config import SyncSettings
from slm_mcp.store import facts, memories, projects, synced
from slm_mcp.store.database import Store
from slm_mcp.sync import layout
from slm_mcp.sync.git import Git
from slm_mcp.text import git_urls


def refuse_project_remote(store: Store, settings: SyncSettings, environment: Mapping[str, str]) -> None:
    """Nothing is contacted: while a project's remote is still empty, it could not be told from a fit one."""
    with store.read() as db:
        checkouts = synced.checkouts(db)
        known = projects.overview(db)
        is_in_use = facts.get(db, "sync remote") == memories.fingerprint(settings.remote)
    names = {num: name for num, name, _, _ in known}
    used = {num for num, _, count, _ in known if count}
    with tempfile.TemporaryDirectory() as scratch:
        git = Git(Path(scratch), environment, settings.timeout)
        expanded = (
            git.run([], "ls-remote", "--get-url", "--", settings.remote).decode(errors="replace").strip()
        )
        wanted = {_name(url, scratch) for url in (settings.remote, expanded)}
        for project, folder, recorded in checkouts:
            if folder and os.path.isdir(folder):
                own = set() if _is_sync_clone(Path(folder)) else _repositories(git, folder)
            elif recorded and project in used and not is_in_use:  # deleted, or on another machine
                own = {recorded, _name(recorded, scratch)}
            else:  # it may have been a clone of the sync repository
                continue
            if wanted & own:
                raise SlmError(
                    f"that remote belongs to the project {names.get(project)} ({folder or 'not checked out here'}), "
                    "whose readers would get the notes of every project; give a private repository that is only for slm"
                )


def _repositories(git: Git, folder: str) -> set[str]:
    """The checkout itself, and all that it fetches from or pushes to."""
    listed = ""
    with contextlib.suppress(SlmError):  # a plain folder
        listed = git.run(["-C", folder], "remote", "-v").decode(errors="replace")
    urls = [line.partition("\t")[2].rpartition(" (")[0] for line in listed.splitlines()]
    return remotes_of(folder) | {_name(url, folder) for url in (os.path.join(folder, ".git"), *urls)}


def _name(url: str, folder: str) -> str:
    """The same for every spelling. A relative path starts from `folder`."""
    if url.startswith("file://"):
        url = unquote(url.removeprefix("file://").removeprefix("localhost"))
    if not git_urls.is_path(url):
        return remote_names(url)[0] or url
    path = os.path.join(folder, os.path.expanduser(url))
    tried = (os.path.join(path, ".git"), path, f"{path.rstrip('/')}.git")  # in git's own order
    return os.path.normcase(os.path.realpath(next(filter(os.path.exists, tried), path)))


def _is_sync_clone(folder: Path) -> bool:
    """Whether it holds only what sync writes, as when it was cloned to edit a note by hand."""
    return (folder / layout.MARKER).is_file() and all(
        entry.name in (layout.MARKER, *layout.FIXED_FOLDERS)
        or entry.name.lower().startswith((".", "readme", "licen"))
        or (entry / "project.md").is_file()
        for entry in folder.iterdir()
    )
