"""Finding, starting and greeting the daemon. Every client goes through here.

Hooks import this on each event, so it loads nothing that a bare interpreter lacks until a daemon must be started.

The daemon listens on a loopback port and writes its address, with two fresh secrets, into the owner-only data
folder. The client proves that it could read that file with the first; the daemon answers with the second, so
that a stranger who took over a dead daemon's port is never sent any text.
"""

import _socket
import os
import sys
import time

from slm_hooks.errors import SlmError
from slm_hooks.version import VERSION

ADDRESS_FILE = "daemon.address"
TOKEN_FILE = "token"
START_LOG = "start.log"
START_SECONDS = 30.0
GREETING_SECONDS = 10.0

# What the daemon inherits. The rest of a client's environment belongs to one project or shell, and may hold keys.
_INHERITED = (
    "HOME", "USER", "LOGNAME", "PATH", "LANG", "LC_", "TMP", "TEMP", "XDG_", "SLM_", "HF_", "SSL_", "OPENBLAS_",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "REQUESTS_CA_BUNDLE", "LD_LIBRARY_PATH", "PYTHONUSERBASE",
    "OLLAMA_HOST", "CODEX_HOME", "CUDA_VISIBLE_DEVICES", "SYSTEMROOT", "APPDATA", "LOCALAPPDATA",
)  # fmt: skip


def data_folder() -> str:
    """`$SLM_HOME`, or the platform's folder for a user's data."""
    if chosen := os.environ.get("SLM_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~\\AppData\\Local")
    elif sys.platform == "darwin":
        base = os.path.expanduser("~/Library/Application Support")
    else:
        base = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.join(base, "slm")


class Link:
    """A greeted connection to the daemon, carrying lines. Failures are `OSError`s."""

    def __init__(self, socket: _socket.socket, version: str = VERSION) -> None:
        self.socket = socket
        self.version = version
        self._unread = bytearray()

    def send(self, data: bytes) -> None:
        self.socket.sendall(data)

    def line(self) -> bytes:
        """The next line with its newline, or nothing once the daemon has hung up."""
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            if not (chunk := self.socket.recv(1 << 16)):
                return b""
            self._unread += chunk
        line = bytes(self._unread[: end + 1])
        del self._unread[: end + 1]
        return line

    def close(self) -> None:
        self.socket.close()


def dial(home: str, service: str, timeout: float = GREETING_SECONDS) -> Link | None:
    """Connect to a running daemon's `service`, or return None. `timeout` stays on the socket."""
    socket = _socket.socket()
    try:
        with open(os.path.join(home, ADDRESS_FILE), "rb") as file:
            port, version, password, proof = file.read().split()[:4]
        socket.settimeout(timeout)
        socket.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        socket.connect((b"127.0.0.1", int(port)))  # bytes, because a str would load the idna codec
        link = Link(socket, version.decode())
        link.send(b"%s %s\n" % (password, service.encode()))
        if link.line().strip() == proof:
            return link
    except OSError, ValueError:
        pass
    socket.close()
    return None


def is_outdated(link: Link) -> bool:
    """Whether the daemon is older than this client, which may then replace it."""
    return [int(part) for part in link.version.split(".")] < [int(part) for part in VERSION.split(".")]


def stop(home: str) -> bool:
    """Ask the daemon to finish its calls and leave, and wait for that. False if none was running."""
    link = dial(home, "stop")
    if link is None:
        return False
    try:
        link.socket.settimeout(START_SECONDS)
        link.line()
    except ConnectionError:
        pass
    finally:
        link.close()
    return True


def launch(home: str) -> list[int]:
    """Start a detached daemon without waiting for it. The list gains its exit status if it ends."""
    import subprocess
    import threading

    os.makedirs(home, mode=0o700, exist_ok=True)
    environment = {name: value for name, value in os.environ.items() if name.upper().startswith(_INHERITED)}
    environment |= {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with open(
        os.open(os.path.join(home, START_LOG), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb"
    ) as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", "slm_mcp.daemon", home],
            cwd=os.path.abspath(os.sep),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=flags,
        )
    status: list[int] = []
    threading.Thread(target=lambda: status.append(process.wait()), daemon=True).start()
    return status


def connect(home: str, service: str) -> Link:
    """Connect to `service`, starting the daemon, or replacing an older one, if need be."""
    now = time.monotonic()
    deadline, relaunch, pause = now + START_SECONDS, now, 0.2
    status: list[int] | None = None
    may_replace = True
    while (now := time.monotonic()) < deadline:
        if link := dial(home, service):
            if not (may_replace and is_outdated(link)):
                link.socket.settimeout(None)
                return link
            link.close()
            stop(home)
            may_replace = False
        elif status and status[0] > 0:
            raise SlmError(f"the daemon could not start: {_last_words(home)}")
        elif status != [] and now >= relaunch:  # none launched yet, or ours lost the lock or was killed
            try:
                status = launch(home)
            except OSError as error:
                raise SlmError(
                    f"cannot use the data folder {home}: {error.strerror}; check SLM_HOME"
                ) from error
            relaunch, pause = now + pause, pause * 2
        time.sleep(0.005)
    raise SlmError(f"the daemon for {home} does not answer; end its process (slm_mcp.daemon) and try again")


def _last_words(home: str) -> str:
    with open(os.path.join(home, START_LOG), encoding="utf-8", errors="replace") as log:
        return (
            log.read().strip().rpartition("\n")[2] or f"it left no message; check that {home} has free space"
        )
