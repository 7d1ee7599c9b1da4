"""Maintenance of 100,000 memories in a real daemon: what it does to recall, and what killing it does.

Embedding that many would take long and prove nothing, so each gets a real turn's text and a perturbed copy of
that turn's vector. Every memory changes tier, which is the most that a pass can have to do.
"""

import itertools
import random
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import numpy as np
import psutil

from benchmarks.lifecycle.bench import Bench, Figures
from benchmarks.recall.remembered import Floats
from benchmarks.speed.stdio import Session
from tests.sandbox import SLM, Sandbox

_NOISE = 0.3
_QUIET_CALLS = 300
_KILLS = 8


def run(bench: Bench) -> Figures:
    size = bench.options.size or 100_000
    root = bench.options.work / "load"
    shutil.rmtree(root, ignore_errors=True)
    box = Sandbox(root)
    box.project = bench.options.work.resolve() / "project"
    questions = _fill(bench, box, size)
    try:
        yield from _beside_recall(box, itertools.cycle(questions))
        yield from _killed(box, size, random.Random(bench.options.seed))
    finally:
        box.close()


def _fill(bench: Bench, box: Sandbox, size: int) -> list[str]:
    """Give the sandbox its store, which is built once. Returns questions to ask of it."""
    bench.options.size = None
    _, histories = next(bench.histories())
    built: Path = bench.options.work / f"load-{size}.db"
    if not built.exists():
        turns = itertools.cycle(memory for history in histories for memory in history["memories"])
        box.project.mkdir(exist_ok=True)
        bench.project, bench.now = box.project, time.time()
        with mock.patch.object(bench.embedder, "documents", _perturbing(bench.embedder.documents)):
            bench.load(
                {"text": turn["text"], "speaker": turn.get("speaker"), "session": str(number // 25)}
                for number, turn in zip(range(size), turns, strict=False)
            )
        bench.engine.close()
        shutil.move(bench.engine.store.path, built)
    box.home.mkdir(0o700)
    shutil.copy(built, box.home / "memory.db")
    return [asked["text"] for history in histories for asked in history["questions"]][::7]


def _perturbing(embed: Callable[[Sequence[str]], list[Floats]]) -> Callable[[Sequence[str]], list[Floats]]:
    chance = np.random.default_rng(0)

    def documents(texts: Sequence[str]) -> list[Floats]:
        moved = [real + chance.normal(0, _NOISE / real.shape[1] ** 0.5, real.shape) for real in embed(texts)]
        return [(rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32) for rows in moved]

    return documents


def _maintain(box: Sandbox, days: int) -> subprocess.Popen[bytes]:
    until = (datetime.now(UTC) + timedelta(days=days)).isoformat()
    return subprocess.Popen(
        [SLM, "maintain", "--now", until], cwd=box.project, env=box.env, stdout=subprocess.DEVNULL
    )


def _beside_recall(box: Sandbox, questions: Iterator[str]) -> Figures:
    session = Session([SLM, "mcp"], box.env, box.project)

    def timed() -> float:
        time.sleep(0.02)  # calls with no gap between them would simply hold maintenance up
        start = time.perf_counter()
        session.call("recall", query=next(questions), depth="light")
        return time.perf_counter() - start

    def quiet() -> list[float]:
        return [timed() for _ in range(_QUIET_CALLS)]

    quiet()
    before, size, start = quiet(), (box.home / "memory.db").stat().st_size, time.monotonic()
    with _maintain(box, 60) as maintaining:
        during = [timed() for _ in iter(lambda: maintaining.poll() is None, False)]
    took, after = time.monotonic() - start, quiet()
    session.close()
    alone, beside = (float(np.percentile(times, 95)) * 1000 for times in (before + after, during))
    yield (
        "recall p95",
        {"alone ms": alone, "beside ms": beside, "ratio": beside / alone, "calls": len(during)},
    )
    sizes = {"MB before": size / 1e6, "MB after": (box.home / "memory.db").stat().st_size / 1e6}
    yield "the pass", {"exit status": maintaining.returncode, "seconds": took, **sizes}


def _killed(box: Sandbox, size: int, chance: random.Random) -> Figures:
    sound = midway = 0
    for _ in range(_KILLS):
        daemon = psutil.Process(box.json("daemon", "start")["pid"])
        with _maintain(box, 200) as maintaining:
            time.sleep(chance.uniform(0.3, 2))
            midway += maintaining.poll() is None
            maintaining.kill()  # first, or it would start another daemon and ask again
            daemon.kill()
        sound += box.json("audit")["ok"] and box.json("list", "--limit", 1)["total"] == size
    with _maintain(box, 200) as finishing:
        finishing.wait()
    yield (
        "kill -9",
        {
            "kills": _KILLS,
            "midway": midway,
            "sound after": sound,
            "last pass exit status": finishing.returncode,
        },
    )
