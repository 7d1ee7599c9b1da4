"""Which of the remote's folders is which of this machine's projects."""

from collections import defaultdict
from collections.abc import Mapping, Set
from pathlib import Path

from slm_mcp import checkouts, places
from slm_mcp.checkouts import Place
from slm_mcp.lifecycle import regrouping
from slm_mcp.store import memories, projects, synced
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection, Store
from slm_mcp.sync import layout
from slm_mcp.sync.git import Git
from slm_mcp.sync.layout import Identity, Tree
from slm_mcp.text.budget import printable
from slm_mcp.text.redact import redact


def identities(store: Store, git: Git, tree: Tree) -> dict[int, Identity]:
    """Of the projects that are checked out here. Only those that the remote lacks need their history read."""
    found: dict[int, Identity] = {}
    with store.read() as db:
        known = synced.checkouts(db)
        parts = {folder: whole for _, folder in projects.folders_apart(db) if (whole := _whole_of(folder))}
        written = projects.written_remotes(db)
        placed = {project for folder, project in synced.folders(db).items() if folder in tree.folders}
        names = {project: projects.name(db, project) or "" for project, _, _ in known}
    for project, folder, remote in sorted(known, key=lambda checkout: checkout[1] in parts):
        if not folder or (folder in parts and project in found):
            continue
        identity = found.setdefault(project, Identity(name=names[project]))
        if whole := parts.get(folder):
            identity.inside = Path(folder).relative_to(whole.root).as_posix()
            folder, remote = whole.checkout.folder, whole.checkout.remote
        identity.remotes = list(dict.fromkeys(filter(None, [*identity.remotes, remote, written.get(folder)])))
        if project not in placed and not identity.places:
            identity.first_commits = git.first_commits(folder)[-10:]
            identity.places = _places(Path(folder))
    return found


def _whole_of(folder: str) -> Place | None:
    """The repository of which `folder` is a subfolder or a submodule."""
    whole = checkouts.repository_around(checkouts.enclosing(folder))
    return whole if whole and whole.root in Path(folder).parents else None


def _places(folder: Path) -> list[str]:
    home = Path.home().resolve()
    paths = [folder, *([folder.relative_to(home)] if folder.is_relative_to(home) else [])]
    return [f"{memories.fingerprint(path.as_posix()) % (1 << 64):016x}" for path in paths]


class Folders:
    """The pairing, inside one transaction. A folder that matches nothing becomes a project with no checkout yet."""

    def __init__(
        self,
        db: Connection,
        actor: Actor,
        tree: Tree,
        own: Mapping[int, Identity],
        theirs: Mapping[str, Identity],
        moved: Set[str],
    ) -> None:
        self._moved = moved  # ids that the remote has in another project than this machine
        self._db, self._actor, self._tree, self._own, self._theirs = db, actor, tree, dict(own), theirs
        self.named: dict[str, int] = {}  # folders that this machine is about to add
        self.without_checkout: list[str] = []
        self.has_joined = False
        known = synced.folders(db)
        listed = sorted(tree.folders.keys() - layout.FIXED_FOLDERS.keys())
        for folder in sorted(listed, key=lambda folder: theirs.get(folder, Identity()).inside):
            if known.get(folder) not in own:
                self._pair(folder, synced.folders(db).get(folder))
        self.projects = synced.folders(db) | layout.FIXED_FOLDERS
        self._folders: dict[int, list[str]] = defaultdict(list)
        for folder, project in self.projects.items():
            self._folders[project].append(folder)

    def _pair(self, folder: str, waiting: int | None) -> None:
        db, identity = self._db, self._theirs.get(folder, Identity())
        project = next((num for num, own in self._own.items() if own.is_same(identity)), None)
        if project is None and identity.inside:
            project = self._split_alike(identity)
        if waiting is None:
            project = project or self._holder(folder) or self._create(folder, identity)
            synced.put_folder(db, folder, project)
        elif project is not None:
            regrouping.join(db, self._actor, waiting, into=project)
            self.has_joined = True
        if (num := project or waiting) not in self._own and not identity.inside:
            expected = {remote for other, _, remote in synced.checkouts(db) if other == num}
            for remote in set(identity.remotes) - expected:
                synced.expect_clone(db, num or 0, redact(remote).text)

    def _split_alike(self, identity: Identity) -> int | None:
        """The project made by splitting off the folder that another machine has, if its repository is here."""
        db, marks = self._db, identity.model_copy(update={"inside": ""})
        paired = synced.folders(db)
        holders = [num for num, own in self._own.items() if own.is_same(marks)]
        holders += [
            paired[one] for one, theirs in self._theirs.items() if one in paired and theirs.is_same(marks)
        ]
        new = None
        for root in projects.folders(db, holders[0]) if holders else ():
            if whole := checkouts.repository(root):
                folder = str(whole.root / identity.inside)
                part = places.part_of(whole, folder).checkout
                former = projects.around(db, folder) or holders[0]
                split = projects.find(db, part) if projects.is_in_use(db, part) else None
                if split is None or split == former:
                    split = regrouping.split(db, self._actor, former, part, folder)
                if new and new != split:
                    regrouping.join(db, self._actor, split, into=new)
                new = new or split
        if new:
            self._own[new], self.has_joined = identity, True
        return new

    def _holder(self, folder: str) -> int | None:
        """The project that has the folder's memories already, as after an export or a sync that was cut short."""
        found = (
            record.project
            for record in synced.by_ids(self._db, set(self._tree.folders[folder]) - self._moved)
        )
        return next((project for project in found if project > projects.UNFILED), None)

    def _create(self, folder: str, identity: Identity) -> int:
        name = " ".join(printable(redact(identity.name).text).split()) or folder
        if not identity.remotes:
            self.without_checkout.append(name)
        return projects.create(self._db, name)

    def folder_for(self, project: int) -> str:
        if not self._folders[project]:
            name = layout.slug(projects.name(self._db, project) or "", 40) or "project"
            folder = f"{name}-{memories.new_id()[:6]}"
            self._folders[project].append(folder)
            self.named[folder] = self.projects[folder] = project
        return min(self._folders[project], key=lambda folder: folder not in self._tree.folders)

    def descriptions(self, used: set[str]) -> dict[str, bytes]:
        """The project files to write: for folders that are new, and for projects that have a new remote."""
        files = {}
        for folder in (used | self._tree.folders.keys()) - layout.FIXED_FOLDERS.keys():
            project, theirs = self.projects[folder], self._theirs.get(folder)
            own = self._own.get(project) or Identity(name=projects.name(self._db, project) or "")
            if theirs:
                # A remote that is another project's here has left this one, as after a split.
                rivals = [
                    one for num, one in self._own.items() if num != project and one.inside == theirs.inside
                ]
                taken = {remote for rival in rivals for remote in rival.remotes}
                kept = [remote for remote in theirs.remotes if remote not in taken or remote in own.remotes]
                own = theirs.model_copy(update={"remotes": list(dict.fromkeys(kept + own.remotes))[-100:]})
            if own != theirs and (theirs or layout.project_path(folder) not in self._tree.files):
                files[layout.project_path(folder)] = layout.write_project(own)
        return files
