"""Large updates, run in a process that exits afterwards.

The caller's threads keep running meanwhile, and grammars and syntax trees never swell its memory.
"""

import gc
import json
import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import apsw

from slm_code_graph.database import connect
from slm_code_graph.errors import CodeGraphError
from slm_code_graph.indexer import Update, save_links, unlinked
from slm_code_graph.resolving.catalogue import Catalogue
from slm_code_graph.resolving.links import Links, link
from slm_code_graph.sources import parse_file

MAX_PROCESSES = 4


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
        raise CodeGraphError(f"indexing the code failed ({cause}); `slm code index --rebuild` starts afresh")


def update(root: Path, database: Path, changed: list[str], removed: list[str]) -> None:
    count = min(MAX_PROCESSES, os.process_cpu_count() or 1)
    with ProcessPoolExecutor(count, initializer=_prepare) as pool:
        results = pool.map(partial(parse_file, root), changed, chunksize=8)
        db = connect(database)
        db.pragma("cache_size", -32_000)
        with db:
            changes = Update(db)
            for path in removed:
                changes.remove(path)
            for parsed in results:
                changes.store(parsed)
            changes.finish()
        paths = unlinked(db)
        linked = pool.map(partial(_link, database), paths, chunksize=16)
        with db:
            for path, links in zip(paths, linked, strict=True):
                save_links(db, path, links)
    db.pragma("wal_checkpoint", "truncate")
    db.close()


@cache
def _catalogue(database: Path) -> Catalogue:
    return Catalogue(apsw.Connection(str(database), flags=apsw.SQLITE_OPEN_READONLY))


def _link(database: Path, path: str) -> Links:
    catalogue = _catalogue(database)
    return link(catalogue, catalogue.facts(path))


def _prepare() -> None:
    gc.freeze()
    gc.set_threshold(1_000_000, 20, 20)  # nearly all that is allocated lives until its file is done
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


if __name__ == "__main__":
    _prepare()
    update(Path(sys.argv[1]), Path(sys.argv[2]), *json.load(sys.stdin))
