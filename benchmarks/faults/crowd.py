"""Many clients at once, beside an import, maintenance and code indexing: no error, no lost write, no growth.

python -m benchmarks.faults.crowd SOURCE_FOLDER [--clients 200] [--minutes 5]

SOURCE_FOLDER is copied to be the project, and edited all the while. One client in ten speaks MCP.
"""

import argparse
import contextlib
import itertools
import json
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from benchmarks.speed.stdio import Session
from slm_mcp import Memory
from tests.sandbox import SLM, Sandbox

_WORDS = ("cache", "queue", "parser", "router", "index", "driver", "widget", "schema", "ledger", "socket")
_IMPORTED = 100
_PAUSE_SECONDS = 2.0  # at most, between one client's calls


class Crowd:
    def __init__(self, box: Sandbox, seconds: float) -> None:
        self.box, self.until = box, time.monotonic() + seconds
        self.saved: list[str] = []
        self.imported = 0
        self.waits: list[float] = []
        self.errors: list[str] = []

    def repeat(self, action: Callable[[], object], pause: float) -> None:
        while time.monotonic() < self.until:
            try:
                action()
            except Exception as error:  # noqa: BLE001
                self.errors.append(repr(error))
            time.sleep(random.uniform(0, pause))

    def client(self, number: int) -> None:
        box, chance = self.box, random.Random(number)
        peer = Memory(box.project, box.home) if number % 10 else Session([SLM, "mcp"], box.env, box.project)

        def call(name: str, **arguments: str) -> None:
            start = time.monotonic()
            peer.call(name, **arguments) if isinstance(peer, Session) else getattr(peer, name)(**arguments)
            self.waits.append(time.monotonic() - start)

        def act() -> None:
            topic = " ".join(chance.sample(_WORDS, 3))
            if chance.random() < 0.2:
                call("remember", text=(text := f"Client {number} saw the {topic} take {chance.random()} s"))
                self.saved.append(text)
            else:
                call("recall", query=f"how long did the {topic} take?")

        with contextlib.closing(peer):
            self.repeat(act, _PAUSE_SECONDS)

    def chores(self) -> list[Callable[[], object]]:
        box, numbers = self.box, itertools.count()
        sources = sorted(box.project.rglob("*.py"))

        def load() -> None:
            session = str(next(numbers))
            turns = [{"text": f"Turn {n} of talk {session}", "session": session} for n in range(_IMPORTED)]
            self.imported += box.json("import", "-", stdin="\n".join(map(json.dumps, turns)))["imported"]

        def maintain() -> None:
            box.json("maintain", "--now", (datetime.now(UTC) + timedelta(days=60)).isoformat())

        def index() -> None:
            for source in random.sample(sources, min(20, len(sources))):
                source.write_bytes(source.read_bytes() + b"\ndef added_%d(): pass\n" % next(numbers))
            box.json("code", "index")

        return [load, maintain, index]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--minutes", type=float, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Sandbox(Path(scratch))) as box:
        shutil.copytree(options.source, box.project / "source")
        box.json("models", "fetch")
        daemon, crowd = psutil.Process(box.json("daemon", "start")["pid"]), Crowd(box, options.minutes * 60)
        with ThreadPoolExecutor(options.clients + 3) as pool:
            running = [pool.submit(crowd.client, number) for number in range(options.clients)]
            running += [pool.submit(crowd.repeat, chore, 5) for chore in crowd.chores()]
            for tenth in range(1, 11):
                time.sleep(options.minutes * 6)
                print(
                    f"{tenth * 10}%: {daemon.memory_info().rss / 1e6:.0f} MB, {daemon.num_fds()} descriptors, "
                    f"{len(crowd.saved) + crowd.imported} memories, {len(crowd.waits)} calls",
                    flush=True,
                )
        for one in running:
            one.result()
        notes = [note["text"] for note in box.json("list", "--notes", "--limit", 100_000)["memories"]]
        status = box.json("status")
        whole = sorted(notes) == sorted(crowd.saved) and status["episodes"] == crowd.imported
        sound = box.json("audit")["ok"] and daemon.is_running()
        waits = sorted(crowd.waits)
        print(
            f"{len(waits)} calls, median {waits[len(waits) // 2]:.2f} s, longest {waits[-1]:.2f} s; "
            f"{len(crowd.errors)} errors; every write there once: {whole}; same daemon and a clean audit: {sound}; "
            f"afterwards {daemon.memory_info().rss / 1e6:.0f} MB and {daemon.num_fds()} descriptors",
            *dict.fromkeys(crowd.errors),
            sep="\n",
        )
    return bool(crowd.errors) or not (whole and sound)


if __name__ == "__main__":
    sys.exit(main())
