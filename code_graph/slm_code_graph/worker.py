"""Large updates, run in a process that exits afterwards.

The caller's threads keep running meanwhile, and grammars and syntax trees never swell its memory.
"""

import gc
import json
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from slm_code_graph.database import connect
from slm_code_graph.errors import CodeGraphError
from slm_code_graph.indexer import Update
from slm_code_graph.sources import parse_file

MAX_PROCESSES = 4
FILES_PER_PROCESS = 50


def start(root: Path, database: Path) -> subprocess.Popen[bytes]:
    # -P keeps the working folder, which may be a project, off the import path.
    command = [sys.executable, "-P", "-m", "slm_code_graph.worker", str(root), str(database)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def finish(process: subprocess.Popen[bytes], changed: list[str], removed: list[str]) -> None:
    _, errors = process.communicate(json.dumps([changed, removed]).encode())
    if process.returncode:
        cause = (
            errors.decode(errors="replace").strip().splitlines() or [f"exit status {process.returncode}"]
        )[-1]
        raise CodeGraphError(f"Indexing the code failed ({cause}). Run `slm code index` to try again.")


def update(root: Path, database: Path, changed: list[str], removed: list[str]) -> None:
    count = max(1, min(MAX_PROCESSES, os.cpu_count() or 1, len(changed) // FILES_PER_PROCESS))
    with ProcessPoolExecutor(count, initializer=_prepare) as pool:
        # The pool forks here, before there is a connection that it could inherit.
        results = pool.map(partial(parse_file, root), changed, chunksize=8)
        db = connect(database)
        db.pragma("cache_size", -32_000)
        with db:
            changes = Update(db)
            for path in removed:
                changes.remove(path)
            for parsed in results:
                changes.store(parsed)
            pool.shutdown()
            changes.relink(changes.affected())
    db.pragma("wal_checkpoint", "truncate")
    db.close()


def _prepare() -> None:
    gc.freeze()
    gc.set_threshold(100_000, 5, 5)  # nearly all that is allocated lives until its file is done


if __name__ == "__main__":
    _prepare()
    update(Path(sys.argv[1]), Path(sys.argv[2]), *json.load(sys.stdin))
