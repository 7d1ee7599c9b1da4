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
    gc.disable()  # until the imports are done: they make little garbage, and looking for it is slow
    gc.set_threshold(50_000)
    sys.setswitchinterval(0.001)  # a call takes the interpreter back from bulk work this soon
    from pydantic import BaseModel

    # The MCP SDK defines hundreds of models, and few are ever used. Every later class inherits this.
    BaseModel.model_config["defer_build"] = True
    from slm_mcp.daemon.server import Daemon

    Daemon(home).run()
    os._exit(0)  # threads may be inside a model; the store is closed, and the lock goes with the process


if __name__ == "__main__":
    main(Path(sys.argv[1]))
