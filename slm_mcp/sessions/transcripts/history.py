"""Find what the clients on this machine have kept about a project."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from slm_mcp.sessions.transcripts.reader import identify

CLIENT_VARIABLES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME")


class ClientFolders(NamedTuple):
    claude_code: Path
    codex: Path
    gemini: Path

    @classmethod
    def under(cls, home: Path, variables: Mapping[str, str]) -> ClientFolders:
        claude_code, codex, gemini = (variables.get(name) for name in CLIENT_VARIABLES)
        return cls(
            Path(claude_code or home / ".claude"),
            Path(codex or home / ".codex"),
            Path(gemini or home, ".gemini"),
        )


def past_transcripts(folders: ClientFolders, belongs: Callable[[str], bool]) -> list[Path]:
    """The transcripts of conversations held in a folder that `belongs`, oldest first."""
    # Claude Code's folder names cannot be turned back into paths, so each transcript is asked.
    candidates = [
        *folders.claude_code.glob("projects/*/*.jsonl"),
        *folders.codex.glob("*sessions/**/rollout-*.jsonl"),
        *folders.gemini.glob("tmp/*/chats/session-*.jsonl"),
    ]
    found = [path for path in candidates if (folder := _held_in(path)) and belongs(folder)]
    return sorted(found, key=lambda path: path.stat().st_mtime)


def _held_in(path: Path) -> str:
    try:
        identity = identify(path)
        if identity is None or identity[1].delegated:
            return ""
        return identity[1].folder or (path.parents[1] / ".project_root").read_text(encoding="utf-8").strip()
    except OSError, ValueError:
        return ""


def memory_files(folders: ClientFolders, root: Path, belongs: Callable[[str], bool]) -> Iterator[Path]:
    """Claude Code's own memory files for the repository at `root`."""
    folder = folders.claude_code / "projects" / re.sub("[^A-Za-z0-9]", "-", str(root))
    # `my-app` and `my_app` share a folder name.
    places = [place for path in folder.glob("*.jsonl") if (place := _held_in(path))]
    if not places or any(map(belongs, places)):
        yield from sorted(folder.glob("memory/*.md"))
