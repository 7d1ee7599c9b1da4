"""The entry point. Each command imports only what it needs, since start-up is most of its time."""

import importlib
import io
import os
import sys

from slm_hooks.errors import SlmError
from slm_hooks.version import VERSION

LOCAL = {
    "ui": ("ui", "Open the dashboard, to search, correct and review memories."),
    "install": ("install", "Connect the assistants on this computer."),
    "uninstall": ("install", "Disconnect the assistants and stop the daemon. Memories are kept."),
    "hooks": ("install", "Install, remove or look at the hooks alone."),
    "chat": ("chat", "Chat with the LLM, which remembers."),
    "mcp": ("serve", "Serve MCP on standard input and output. Editors run this."),
    "daemon": ("daemon", "Start, stop or look at the background process."),
    "completion": ("completion", "Print the script that completes commands in bash, zsh or fish."),
    "demo": ("demo", "Show slm at work, in a scratch store."),
}
"""Commands that are not operations: the module of this package whose `run(argv)` serves each, and its summary."""


def _run(argv: list[str]) -> None:
    if argv[:1] == ["--json"]:
        argv = [*argv[1:2], *argv[:1], *argv[2:]]
    if argv[:1] == ["--version"]:
        print(f"slm {VERSION}")
    elif argv and argv[0] in LOCAL:
        importlib.import_module(f"slm_mcp.cli.{LOCAL[argv[0]][0]}").run(argv)
    else:
        from slm_mcp.cli import remote

        remote.run(argv, {name: summary for name, (_, summary) in LOCAL.items()})


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `slm list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (SlmError, OSError) as error:
        print(f"slm: {error}", file=sys.stderr)
        return 1
    return 0
