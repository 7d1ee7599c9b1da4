"""The commands that editors are told to run, and how to recognise them later."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

SERVER_NAME = "slm"

_HOOK_SCRIPT = re.compile(r"slm_hooks[/\\]hook\.py")
# PowerShell takes typographic single quotes for plain ones.
_POWERSHELL_QUOTE = re.compile("['‘’‚‛]")


@dataclass(frozen=True)
class Product:
    """One installation of slm. Every path is absolute: desktop editors start with a minimal PATH."""

    launcher: Path
    hook_launcher: Path
    python: Path
    hook_script: Path
    home: Path | None = None  # the data folder, unless an editor would find it unaided
    env: Mapping[str, str] = field(default_factory=dict)  # more that the server must be told
    harmless_tools: Sequence[str] = ()  # those that only read or save
    windows: bool = False

    @property
    def server_command(self) -> list[str]:
        return [str(self.launcher), "mcp"]

    @property
    def server_env(self) -> dict[str, str]:
        return {**self.env, "SLM_HOME": str(self.home)} if self.home else dict(self.env)

    def hook_command(self, editor: str, event: str) -> str:
        """The command line, for a POSIX shell or, on Windows, for PowerShell.

        The script is the fast way in, and fails only by being absent. That happens when a new Python
        renames its folder, where the launcher takes over, and when the package is removed. Python then
        exits with 2, which would make the assistant refuse every prompt.
        """
        arguments = [editor, event, *(["--home", str(self.home)] if self.home else [])]
        script = [str(self.python), "-I", "-S", str(self.hook_script), *arguments]
        launcher = [str(self.hook_launcher), *arguments]
        if self.windows:
            return f"{_powershell(script)}; if (-not $?) {{ {_powershell(launcher)} }}; exit 0"
        return f"{shlex.join(script)} || {shlex.join(launcher)} || true"


def is_our_hook(handler: Any) -> bool:
    return isinstance(handler, dict) and bool(_HOOK_SCRIPT.search(str(handler.get("command"))))


def is_our_server(entry: Any) -> bool:
    """Whether the entry runs `slm mcp`, from this installation or another."""
    if not isinstance(entry, dict):
        return False
    words = [word for part in (entry.get("command"), entry.get("args", [])) for word in _as_list(part)]
    programs = [PureWindowsPath(str(word)).stem for word in words]  # this flavour knows both separators
    return programs[-2:] in (["slm", "mcp"], ["slm_mcp", "mcp"])


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _powershell(words: Sequence[str]) -> str:
    return "& " + " ".join("'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", word) + "'" for word in words)
