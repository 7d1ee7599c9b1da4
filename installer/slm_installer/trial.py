"""Running the commands that editors are given, the way an editor would."""

import json
import os
import subprocess
import threading
from collections.abc import Mapping, Sequence

from slm_installer.errors import InstallError
from slm_installer.product import Product

PATIENCE = 60  # seconds; a first start compiles every module, perhaps under a virus scanner

_HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "slm-install", "version": "1"},
    },
}


def try_hook(product: Product, editor: str, env: Mapping[str, str]) -> None:
    """Run the hook through the editors' shell, with an event that it ignores."""
    shell = (
        ["powershell", "-NoProfile", "-NonInteractive", "-Command"] if product.windows else ["/bin/sh", "-c"]
    )
    with _start([*shell, product.hook_command(editor, "Probe")], env) as process:
        try:
            _, complaint = process.communicate(b"{}", timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            process.kill()
            complaint = b"no answer"
    if complaint or process.returncode:  # the command line hides failures from its exit status
        raise _failure("the hook command", complaint)


def try_server(product: Product, env: Mapping[str, str]) -> None:
    """Start the server and shake hands with it."""
    with _start(product.server_command, {**env, **product.server_env}) as process:
        assert process.stdin is not None
        assert process.stdout is not None
        deadline = threading.Timer(PATIENCE, process.kill)
        deadline.start()
        try:
            process.stdin.write(json.dumps(_HELLO).encode() + b"\n")
            reply = process.stdout.readline()
        except BrokenPipeError:
            reply = b""
        finally:
            _, complaint = process.communicate()
            deadline.cancel()
    if b'"serverInfo"' not in reply:
        raise _failure(f"`{product.launcher} mcp`", reply or complaint)


def _start(command: Sequence[str], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    bare = {**env, "PATH": os.defpath}  # as in an editor started from the desktop
    try:
        return subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, env=bare)
    except OSError as error:
        raise _failure(command[0], str(error.strerror).encode()) from error


def _failure(what: str, output: bytes) -> InstallError:
    last_line = output.decode(errors="replace").strip().rpartition("\n")[2] or "no answer"
    return InstallError(f"{what} does not run ({last_line}); reinstall slm and run this again")
