"""This user's running Codex programs, and whether each was launched with SLM_OFF."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

import psutil

from slm_hooks.events import OFF_VARIABLE, says_off


@dataclass(frozen=True)
class Program:
    process: psutil.Process
    started: float
    off: bool | None  # None if its environment cannot be read

    def ports(self) -> set[int]:
        """The TCP ports on which it listens."""
        with contextlib.suppress(psutil.Error):
            return {
                c.laddr.port for c in self.process.net_connections("tcp") if c.status == psutil.CONN_LISTEN
            }
        return set()

    def runs_conversations(self) -> bool:
        """Whether it does without the shared server, as `codex exec` and `codex --no-daemon` do."""
        with contextlib.suppress(psutil.Error):
            return any("thread-writer-locks" in file.path for file in self.process.open_files())
        return False


def running(codex_home: Path) -> tuple[list[Program], list[Program]]:
    """The shared servers of one Codex folder, and the clients that the user launched there."""
    servers, clients = [], []
    for process in psutil.process_iter(["name"]):
        if not (process.info["name"] or "").lower().startswith("codex"):
            continue
        with contextlib.suppress(psutil.Error):  # it has ended, or is another user's
            if process.username() != psutil.Process().username() or not (words := process.cmdline()):
                continue
            environment = _environment(process)
            if environment and _home(process, environment) != os.path.realpath(codex_home):
                continue
            off = says_off(environment.get(OFF_VARIABLE)) if environment else None
            program = Program(process, process.create_time(), off)
            if "app-server" not in words:
                clients.append(program)
            elif any("unix://" in word or word == "--managed-daemon" for word in words):
                servers.append(program)
            elif not {"daemon", "proxy"} & set(words):  # an editor's own server, and not the updater
                clients.append(program)
    return servers, [client for client in clients if client.off is False or not _descends(client, servers)]


def _environment(process: psutil.Process) -> dict[str, str]:
    try:
        return process.environ()
    except psutil.AccessDenied:
        return {}


def _home(process: psutil.Process, environment: dict[str, str]) -> str:
    user = environment.get("USERPROFILE" if psutil.WINDOWS else "HOME") or Path.home()
    home = Path(environment.get("CODEX_HOME") or Path(user, ".codex"))
    return os.path.realpath(home if home.is_absolute() else process.cwd() / home)


def _descends(program: Program, servers: list[Program]) -> bool:
    """A server's helpers inherit its variables, which say nothing of any window."""
    with contextlib.suppress(psutil.Error):
        return bool({server.process for server in servers} & set(program.process.parents()))
    return False
