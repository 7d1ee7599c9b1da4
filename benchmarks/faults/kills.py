"""SIGKILL at random moments of work. After each, the store must be sound and hold all that it acknowledged.

python -m benchmarks.faults.kills [--kills 500] [--seed 1]
"""

import argparse
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event

import psutil

from slm_mcp import Memory
from slm_mcp.store import integrity, memories, schema
from slm_mcp.store.database import Store
from tests.sandbox import Sandbox, files_with, git

_TURNS = 300
_MIGRATION = {
    "999_trial": """
        CREATE TABLE trial AS SELECT text FROM memories, (SELECT 1 FROM memories LIMIT 100);
        UPDATE memories SET importance = importance / 2;
        CREATE INDEX trial_by_text ON trial (text);
    """
}


class Trial:
    """The daemon is killed, and its client goes on as it would for a user: it starts another and asks again."""

    def __init__(self, root: Path, seed: int) -> None:
        self.root, self.box, self.chance = root, Sandbox(root), random.Random(seed)
        os.environ.clear()  # the client starts the daemons, which must have the scratch home too
        os.environ.update(self.box.env)
        self.memory = Memory(self.box.project, self.box.home)
        self.kept: dict[str, str] = {}
        self.erased: list[str] = []
        self._numbers = itertools.count()
        git(root, "init", "-q", "--bare", "remote.git")
        self.box.json("sync", "--remote", root / "remote.git")
        turns = (
            {"text": f"Turn {n} is about queue {n % 17}", "session": str(n // 20)} for n in range(_TURNS)
        )
        self.memory.import_(content="\n".join(map(json.dumps, turns)))

    def writing(self) -> None:
        text = f"Worker {next(self._numbers)} drains queue {self.chance.random()}"
        self.kept[self.memory.remember(text).id] = text

    def erasing(self) -> None:
        word = f"doomed{next(self._numbers)}x"
        self.memory.forget([self.memory.remember(f"The password hint was {word} all along").id])
        self.erased.append(word)

    def syncing(self) -> None:
        self.writing()
        self.memory.sync()

    def maintaining(self) -> None:
        self.memory.maintain(now=datetime.now(UTC) + timedelta(days=self.chance.choice((0, 60, 150, 300))))

    def kill_during(self, work: str) -> list[str]:
        self.memory.status()  # which waits for the model, so that the kill lands in the work itself
        daemon, stop = psutil.Process(self.box.json("daemon", "start")["pid"]), Event()

        def busy() -> None:
            while not stop.is_set():
                getattr(self, work)()

        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(busy)
            time.sleep(self.chance.uniform(0.005, 0.05 if work == "writing" else 0.25))
            daemon.kill()
            stop.set()
            running.result()
        return list(self._problems())

    def _problems(self) -> Iterator[str]:
        yield from self.memory.audit().problems
        notes = self.memory.list(limit=100_000, notes=True).memories
        if sorted((note.id, note.text) for note in notes) != sorted(self.kept.items()):
            yield "the notes are not exactly those that were acknowledged"
        while self.erased:
            if files := files_with(self.box.home, self.erased.pop()):
                yield f"erased text is still in {files}"

    def kill_migration(self) -> list[str]:
        """No release has needed one yet, so this is a made-up migration that takes long enough to be hit."""
        folder = Path(tempfile.mkdtemp(dir=self.root))
        self.box.close()
        shutil.copy(self.box.home / "memory.db", folder)
        command = [sys.executable, "-m", "benchmarks.faults.kills", "--migrate", str(folder)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            assert child.stdout
            child.stdout.readline()
            time.sleep(self.chance.uniform(0, 0.15))
            child.kill()
        store = _with_migration(folder)
        with store.read() as db:
            problems = integrity.problems(db)
            found = {record.id: record for record in memories.by_ids(db, list(self.kept))}
        store.close()
        shutil.rmtree(folder)
        if {id: (one.text, one.importance) for id, one in found.items()} != {
            id: (text, 0.25) for id, text in self.kept.items()
        }:
            problems.append("the migration did not run exactly once over every note")
        return problems


def _with_migration(folder: Path) -> Store:
    return Store(
        folder / "memory.db", {**schema.migrations_in("migrations"), **_MIGRATION}, folder / "backups"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--migrate", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.migrate:
        store = _with_migration(options.migrate)
        print(flush=True)
        with store.read():
            return 0
    kinds = ("writing", "erasing", "syncing", "maintaining", "migrating")
    sound: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(Path(scratch), options.seed)
        try:
            for work in itertools.islice(itertools.cycle(kinds), options.kills):
                problems = trial.kill_migration() if work == "migrating" else trial.kill_during(work)
                sound[work] += not problems
                for problem in problems:
                    print(f"{work}: {problem}", flush=True)
        finally:
            trial.box.close()
    print(
        f"Sound after {sound.total()} of {options.kills} kills: {dict(sound)}; {len(trial.kept)} notes kept."
    )
    return sound.total() < options.kills


if __name__ == "__main__":
    sys.exit(main())
