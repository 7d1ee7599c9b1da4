"""Which files belong to a project: git's ignore rules, whether or not the folder is a repository."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

IGNORE_FILES = (".gitignore", ".slmignore")
_NEVER = frozenset(
    [
        ".git",
        ".hg",
        ".svn",
        ".tox",
        ".nox",
        ".mypy_cache",
        ".pytest_cache",
        ".ruff_cache",
        ".hypothesis",
        ".next",
        ".gradle",
        "__pycache__",
        "node_modules",
        "site-packages",
    ]
)

# Each layer is (the folder that it speaks for, its patterns); a later layer overrides an earlier one.
Rules = tuple[tuple[str, GitIgnoreSpec], ...]


class Listing(NamedTuple):
    """One folder's entries that are not ignored. Paths are relative to the root; folders end in a slash."""

    files: list[str]
    folders: list[str]
    rules: Rules


def list_files(root: Path) -> Iterator[str]:
    """Yield the project's files as relative POSIX paths. Symbolic links are never followed."""
    pending = [("", outer_rules(root))]
    while pending:
        listing = list_folder(root, *pending.pop())
        yield from listing.files
        pending += [(folder, listing.rules) for folder in listing.folders]


def is_ignored(root: Path, path: str) -> bool:
    """Whether `list_files` would leave out this relative POSIX path. The file need not exist."""
    *parents, name = path.split("/")
    folder, rules = "", _with_own_rules(root, "", outer_rules(root))
    for parent in parents:
        folder += parent + "/"
        if parent in _NEVER or _matches(rules, folder) or _is_foreign(root / folder):
            return True
        rules = _with_own_rules(root, folder, rules)
    return name in _NEVER or _matches(rules, path)


def list_folder(root: Path, folder: str, inherited: Rules) -> Listing:
    """List one folder, given the rules of those above it. One that cannot be read is empty."""
    try:
        with os.scandir(os.path.join(root, folder)) as scan:
            entries = {entry.name: entry for entry in scan}
    except OSError:
        entries = {}
    if folder and not entries.keys().isdisjoint((".git", "pyvenv.cfg")) and _is_foreign(root / folder):
        entries = {}
    has_rules = not entries.keys().isdisjoint(IGNORE_FILES)
    listing = Listing([], [], _with_own_rules(root, folder, inherited) if has_rules else inherited)
    for name in sorted(entries.keys() - _NEVER):
        if entries[name].is_dir(follow_symlinks=False):
            group, path = listing.folders, f"{folder}{name}/"
        elif entries[name].is_file(follow_symlinks=False):
            group, path = listing.files, folder + name
        else:
            continue
        if not _matches(listing.rules, path):
            group.append(path)
    return listing


def outer_rule_files(root: Path) -> list[Path]:
    """The user's global ignore file and the repository's `info/exclude`; either may be absent."""
    if not (root / ".git").exists():
        return []
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    personal = _git(root, "config", "--path", "core.excludesFile") or config / "git" / "ignore"
    return [
        root / personal,
        root / (_git(root, "rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"),
    ]


def outer_rules(root: Path) -> Rules:
    return read_rules("", outer_rule_files(root))


def read_rules(folder: str, sources: list[Path]) -> Rules:
    lines = [line for source in sources for line in _read(source).splitlines() if _is_pattern(line)]
    return ((folder, GitIgnoreSpec.from_lines(lines)),) if lines else ()


def _is_pattern(line: str) -> bool:
    # git passes over a malformed pattern, where pathspec would reject the whole file.
    try:
        return bool(line) and line[0] != "#" and bool(GitIgnoreSpec.from_lines([line]))
    except ValueError:
        return False


def _with_own_rules(root: Path, folder: str, inherited: Rules) -> Rules:
    return inherited + read_rules(folder, [root / folder / name for name in IGNORE_FILES])


def _matches(rules: Rules, path: str) -> bool:
    for folder, spec in reversed(rules):
        verdict = spec.check_file(path[len(folder) :]).include
        if verdict is not None:
            return verdict
    return False


def _is_foreign(folder: Path) -> bool:
    """A virtual environment, or another worktree checked out inside this one."""
    return (folder / "pyvenv.cfg").exists() or "/worktrees/" in _read(folder / ".git")


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def _git(root: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, stdin=subprocess.DEVNULL)
    except FileNotFoundError:
        return ""
    return os.fsdecode(done.stdout).strip()
