"""The daemon's entry point. It takes the lock before any heavy import, so that a losing rival costs little."""

import gc
import os
import sys
from pathlib import Path

from filelock import FileLock, Timeout


def main(home: Path) -> None:
    os.umask(0o077)
    home.chmod(0o700)
    lock = FileLock(home / "daemon.lock", mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return
    gc.set_threshold(50_000)  # by default, a fifth of start-up goes to looking for garbage among the imports
    sys.setswitchinterval(0.001)  # a call takes the interpreter back from bulk work this soon
    from slm_mcp.daemon.server import Daemon

    Daemon(home).run()
    os._exit(0)  # threads may be inside a model; the store is closed, and the lock goes with the process


if __name__ == "__main__":
    main(Path(sys.argv[1]))
