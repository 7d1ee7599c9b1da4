"""Which symbols a git diff touches."""

import re
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from slm_code_graph import languages
from slm_code_graph.errors import CodeGraphError
from slm_code_graph.facts import Flag
from slm_code_graph.sources import normalised, parse_source
from slm_code_graph.view import Symbol, View

MAX_FILES = 500


class Changes(NamedTuple):
    changed: list[Symbol]  # new ones too
    removed: list[Symbol]  # as they were
    other_files: list[str]  # those that the graph does not cover


def changes_since(view: View, base: str) -> Changes:
    """Compare the working tree, new files included, with the point where it forked from `base`."""
    if base.startswith("-") or not re.fullmatch(r"[^\s\0]+", base):
        raise CodeGraphError(f"{base[:60]!r} is not a git revision; give a branch, a tag or a commit")
    start = _git(view.root, "merge-base", base, "HEAD").decode().strip()
    listed = _git(view.root, "diff", "--name-only", "--no-renames", "--relative", "-z", start, "--")
    untracked = _git(view.root, "ls-files", "--others", "--exclude-standard", "-z")
    paths = sorted(set((listed + untracked).decode(errors="replace").split("\0")) - {""})
    sources = {path for path in paths if languages.language_of(path) in languages.NAMES}
    if len(sources) > MAX_FILES:
        raise CodeGraphError(f"over {MAX_FILES} source files differ from {base}; give a nearer revision")
    found = Changes([], [], [path for path in paths if path not in sources])
    for path in sorted(sources):
        old = normalised(_git(view.root, "cat-file", "blob", f"{start}:./{path}", may_fail=True))
        before = {row[0]: _symbol(path, *row) for row in parse_source(path, old).symbols} if old else {}
        now = {symbol.id: symbol for symbol in view.in_file(path)}
        differing = [s for s in now.values() if s.id not in before or before[s.id].digest != s.digest]
        removed = [s for s in before.values() if s.id not in now and not s.flags & Flag.LOCAL]
        differing = [symbol for symbol in differing if not symbol.flags & Flag.LOCAL]
        # A class or file differs whenever a member does; it is listed only if no member explains that.
        explained = {symbol.parent for symbol in differing + removed}
        found.changed.extend(symbol for symbol in differing if symbol.id not in explained)
        found.removed.extend(removed)
    return found


def _symbol(path: str, identity: int, parent: int, *rest: Any) -> Symbol:
    return Symbol._make((identity, path, *rest, parent))


def _git(root: Path, *arguments: str, may_fail: bool = False) -> bytes:
    # A repository's own settings must not make a read-only question run a program.
    command = ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", *arguments]
    try:
        done = subprocess.run(command, cwd=root, capture_output=True, stdin=subprocess.DEVNULL)
    except FileNotFoundError:
        raise CodeGraphError("git is not installed; name a symbol or a file instead of a diff") from None
    if done.returncode and not may_fail:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise CodeGraphError(
            f"git cannot compare this ({cause or 'no common history'}); name a symbol or a file"
        )
    return done.stdout
