"""Where each editor keeps its settings and what it expects there. An editor is one record."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from slm_installer.document import JSON, JSON_WITH_COMMENTS, JSONC, TOML, Syntax


@dataclass(frozen=True)
class File:
    path: Path
    syntax: Syntax


@dataclass(frozen=True)
class Server:
    """The table of MCP servers."""

    file: File
    table: str = "mcpServers"
    extra: Mapping[str, Any] = field(default_factory=dict)
    env_key: str = "env"
    separate_args: bool = True  # or else `command` is a list that includes them


@dataclass(frozen=True)
class Hooks:
    """The `hooks` table, which has the same shape in all three assistants."""

    file: File
    events: Mapping[str, str | None]  # each with its tool matcher
    off_switch: tuple[tuple[str, ...], bool] | None = None  # the setting and value that silence all hooks
    ticks_per_second: int = 1  # the unit of `timeout`
    extra: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class AllowList:
    """The list of tools that run without a permission prompt."""

    file: File
    keys: tuple[str, ...]
    prefix: str  # what the editor puts before the names of our tools


@dataclass(frozen=True)
class Policy:
    """A file of our own in a folder of permission rules, which does the work of an allow list."""

    file: File


@dataclass(frozen=True)
class Editor:
    name: str
    title: str
    folder: Path  # exists once the editor has been run
    server: Server
    hooks: Hooks | None = None
    permissions: AllowList | Policy | None = None
    program: str | None = None  # finds an editor that is installed but has never been run
    trust_step: str | None = None

    def is_present(self, env: Mapping[str, str]) -> bool:
        on_path = self.program and shutil.which(self.program, path=env.get("PATH", ""))
        return self.folder.is_dir() or bool(on_path)


def known_editors(home: Path, env: Mapping[str, str], platform: str) -> list[Editor]:
    """Every supported editor, with its user-level files on a `sys.platform`."""

    def folder(variable: str, default: Path) -> Path:
        return Path(env.get(variable) or default)

    windows = platform == "win32"
    xdg = folder("XDG_CONFIG_HOME", home / ".config")
    roaming = folder("APPDATA", home / "AppData/Roaming")
    apps = {"win32": roaming, "darwin": home / "Library/Application Support"}.get(platform, xdg)

    claude = folder("CLAUDE_CONFIG_DIR", home / ".claude")
    claude_settings = File(claude / "settings.json", JSON)
    codex = folder("CODEX_HOME", home / ".codex")
    gemini = folder("GEMINI_CLI_HOME", home) / ".gemini"
    gemini_settings = File(gemini / "settings.json", JSON_WITH_COMMENTS)
    windsurf = home / ".codeium/windsurf"
    zed = {"win32": roaming / "Zed", "darwin": home / ".config/zed"}.get(platform, xdg / "zed")
    opencode = min(xdg.glob("opencode/opencode.jsonc"), default=xdg / "opencode/opencode.json")
    # The Microsoft Store build reads a private copy of the roaming folder.
    packages = folder("LOCALAPPDATA", home / "AppData/Local") / "Packages"
    desktop = min(packages.glob("Claude_*/LocalCache/Roaming/Claude"), default=apps / "Claude")

    return [
        Editor(
            "claude-code",
            "Claude Code",
            claude,
            Server(File(folder("CLAUDE_CONFIG_DIR", home) / ".claude.json", JSON), extra={"type": "stdio"}),
            Hooks(
                claude_settings,
                {
                    "SessionStart": None,
                    "SubagentStart": None,
                    "UserPromptSubmit": None,
                    "PostToolUse": "Read|Edit|MultiEdit|Write|NotebookEdit",
                    "PostToolUseFailure": "Bash",
                    "Stop": None,
                    "SessionEnd": None,
                },
                off_switch=(("disableAllHooks",), True),
                # Left to itself it picks Git Bash or PowerShell, and no quoting suits both.
                extra={"shell": "powershell"} if windows else {},
            ),
            AllowList(claude_settings, ("permissions", "allow"), "mcp__slm__"),
            program="claude",
        ),
        Editor(
            "codex",
            "Codex",
            codex,
            Server(File(codex / "config.toml", TOML), "mcp_servers"),
            Hooks(
                File(codex / "hooks.json", JSON),
                {
                    "SessionStart": None,
                    "UserPromptSubmit": None,
                    "PostToolUse": "apply_patch|Bash",
                    "Stop": None,
                    "SessionEnd": None,
                },
            ),
            program="codex",
            trust_step="start codex, type /hooks and trust the slm hooks; until then it skips them",
        ),
        Editor(
            "gemini",
            "Gemini CLI",
            gemini,
            Server(gemini_settings),
            Hooks(
                gemini_settings,
                {
                    "SessionStart": None,
                    "BeforeAgent": None,
                    "AfterTool": "^(read_file|write_file|replace|run_shell_command)$",
                    "AfterAgent": None,
                    "SessionEnd": None,
                },
                off_switch=(("hooksConfig", "enabled"), False),
                ticks_per_second=1000,
                extra={"name": "slm"},
            ),
            Policy(File(gemini / "policies/slm-tools.toml", TOML)),
            program="gemini",
            trust_step="trust each project's folder when asked; an untrusted folder gets no MCP servers",
        ),
        Editor("cursor", "Cursor", home / ".cursor", Server(File(home / ".cursor/mcp.json", JSONC))),
        Editor(
            "vscode",
            "VS Code",
            apps / "Code/User",
            Server(File(apps / "Code/User/mcp.json", JSONC), "servers", {"type": "stdio"}),
            trust_step="confirm that you trust the slm server when it first starts",
        ),
        Editor("windsurf", "Windsurf", windsurf, Server(File(windsurf / "mcp_config.json", JSONC))),
        Editor("zed", "Zed", zed, Server(File(zed / "settings.json", JSONC), "context_servers")),
        Editor(
            "opencode",
            "OpenCode",
            opencode.parent,
            Server(File(opencode, JSONC), "mcp", {"type": "local"}, "environment", separate_args=False),
            program="opencode",
        ),
        Editor(
            "claude-desktop",
            "Claude Desktop",
            desktop,
            Server(File(desktop / "claude_desktop_config.json", JSON)),
        ),
    ]
