"""Times the everyday operations through every interface, beside the peers, and prints Markdown tables.

python -m benchmarks.speed WORK_FOLDER HISTORIES.jsonl.gz...

The work folder keeps the peers and the filled stores for later runs. Run nothing else meanwhile.
"""

import argparse
import json
import os
import random
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import psutil

from benchmarks.speed import stores
from benchmarks.speed.corpus import Corpus
from benchmarks.speed.ours import CALLS, Ours
from benchmarks.speed.peers import PEERS, Installed, Served, copy

REAL_TEXT = 100_000
_SECONDS_PER_CELL = 4.0
_LEAST_SAMPLES, _MOST_SAMPLES = 3, 100
_SETTLE_SECONDS = 0.04  # what one subject leaves to the background must not slow the next
_SHARED = ("remember", "recall", "forget")  # the peers have these too
_IMPORTED = 1_000


def table(title: str, cells: dict[tuple[str, str], str]) -> None:
    rows, columns = (list(dict.fromkeys(key[side] for key in cells)) for side in (0, 1))
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in rows:
        print(f"| {row} | {' | '.join(cells.get((row, column), '') for column in columns)} |", flush=True)


def spread(seconds: list[float]) -> str:
    """Median, and the 95th percentile where there are enough samples for one, in milliseconds."""
    tail = f" ({statistics.quantiles(seconds, n=20)[-1] * 1000:.1f})" if len(seconds) >= 20 else ""
    return f"{statistics.median(seconds) * 1000:.1f}{tail}"


def megabytes(pids: Iterable[int]) -> str:
    return f"{sum(psutil.Process(pid).memory_info().rss for pid in pids) / 1e6:.0f}"


def operations(
    subjects: dict[str, Any], ours: Ours, corpus: Corpus, questions: list[str]
) -> dict[tuple[str, str], str]:
    """Subjects take turns call by call, so that a slow moment of the machine hits all alike.

    Their order is drawn anew each time and each starts at another question, so that none finds the caches warmed.
    """
    chance, asked = random.Random(0), questions[:_MOST_SAMPLES]
    samples: dict[tuple[str, str], list[float]] = defaultdict(list)
    saved: dict[str, list[str]] = defaultdict(list)
    for operation in CALLS:
        for turn in range(len(asked)):
            for place, (name, subject) in chance.sample(list(enumerate(subjects.items())), len(subjects)):
                question, taken = asked[(turn + 13 * place) % len(asked)], samples.get((operation, name), [])
                offered = operation in _SHARED or name.startswith("slm")
                if not offered or (name == "slm MCP" and operation in ("list", "status")):
                    continue
                if turn >= _LEAST_SAMPLES and sum(taken) > _SECONDS_PER_CELL:
                    continue
                if operation in ("show", "forget") and turn >= min(len(saved[name]), 20):
                    continue
                argument = corpus.unseen() if operation == "remember" else question
                seconds, reply = subject.time(
                    operation, saved[name][turn] if operation in ("show", "forget") else argument
                )
                samples[operation, name].append(seconds)
                if operation == "remember":
                    saved[name] += [reply] * bool(reply)
                time.sleep(_SETTLE_SECONDS * (operation in _SHARED))
        if operation == "recall":
            samples |= saving_then_asking(subjects, corpus, questions)
            samples["prompt hook", "slm hook"] = [
                ours.hook("UserPromptSubmit", prompt=text) for text in questions[:40]
            ]
            samples["start hook", "slm hook"] = [ours.hook("SessionStart", source="clear") for _ in range(20)]
    columns = [*subjects, "slm hook"]
    return {key: spread(samples[key]) for key in sorted(samples, key=lambda key: columns.index(key[1]))}


def saving_then_asking(
    subjects: dict[str, Any], corpus: Corpus, questions: list[str]
) -> dict[tuple[str, str], list[float]]:
    """Both calls with no pause between, so that work put off by the first is paid for in the second."""
    samples: dict[tuple[str, str], list[float]] = defaultdict(list)
    for question in questions[: _MOST_SAMPLES // 4]:
        for name, subject in subjects.items():
            taken = samples["remember, then recall", name]
            if len(taken) < _LEAST_SAMPLES or sum(taken) < _SECONDS_PER_CELL:
                taken.append(
                    subject.time("remember", corpus.unseen())[0] + subject.time("recall", question)[0]
                )
                time.sleep(_SETTLE_SECONDS)
    return samples


def starting(start: Callable[[], Any], stop: Callable[[], object], question: str) -> tuple[str, str]:
    """Median milliseconds from launch to the handshake, and to the first recall."""
    handshakes, recalls = [], []
    for _ in range(3):
        stop()
        begun = time.perf_counter()
        subject = start()
        handshakes.append(time.perf_counter() - begun)
        subject.time("recall", question)
        recalls.append(time.perf_counter() - begun)
        subject.close()
    return spread(handshakes) if isinstance(subject, Served) else "", spread(recalls)


def at_size(size: int, work: Path, corpus: Corpus, peers: list[Installed]) -> None:
    # Stores are filled in the order of the histories, so these are the questions about what they hold.
    asked = corpus.questions[: max(150, size // 4)]
    questions = random.Random(size).sample(asked, len(asked))
    ours = Ours(work / "run", work / "project", stores.built(work, corpus, size, work / "project"))
    homes = {
        peer.peer.name: copy(peer.filled_home(corpus, size), work / f"run-{peer.peer.name}") for peer in peers
    }
    ours.box.json("backup")  # or the day's backup would fall due among the timed calls
    os.sync()
    starts: dict[str, tuple[Callable[[], Any], Callable[[], object]]] = {
        "slm, cold": (ours.mcp, ours.box.close),
        "slm, daemon warm": (ours.mcp, lambda: None),
    } | {peer.peer.name: (lambda peer=peer: peer.open(homes[peer.peer.name]), lambda: None) for peer in peers}
    cells = {}
    try:
        for name, (start, stop) in starts.items():
            cells["handshake, ms", name], cells["first recall, ms", name] = starting(
                start, stop, questions[-1]
            )
        editors = [ours.mcp() for _ in range(3)]
        others = {peer.peer.name: peer.open(homes[peer.peer.name]) for peer in peers}
        subjects = {
            "slm MCP": editors[0],
            "slm Python": ours.python(),
            "slm HTTP": ours.http(),
            "slm CLI": ours.cli(),
        }
        for subject in (subjects | others).values():
            for question in questions[-3:]:
                subject.time("recall", question)
        table(f"{size:,} memories: median (p95), ms", operations(subjects | others, ours, corpus, questions))
        editors[0].time("recall", questions[0])
        daemon = psutil.Process(ours.box.json("daemon", "status")["pid"])
        cells["memory of one, MB", "slm, daemon warm"] = (
            f"{megabytes([daemon.pid])} + {megabytes([editors[0].process.pid])}"
        )
        cells["with three editors, MB", "slm, daemon warm"] = megabytes(
            [daemon.pid, *(e.process.pid for e in editors)]
        )
        for name, subject in ({"slm, daemon warm": editors[0]} | others).items():
            if name in others:
                cells["memory of one, MB", name] = megabytes([subject.process.pid])
                cells["with three editors, MB", name] = megabytes([subject.process.pid] * 3)
            if isinstance(subject, Served):
                tools = subject.session.request("tools/list", {})["tools"]
                cells["tools, kB", name] = (
                    f"{len(tools)}, {len(json.dumps(tools, separators=(',', ':'))) / 1000:.1f}"
                )
        time.sleep(3)
        daemon.cpu_percent()
        cells["idle CPU, %", "slm, daemon warm"] = f"{daemon.cpu_percent(5):.1f}"
        for subject in [*editors, *others.values()]:
            subject.close()
    finally:
        ours.box.close()
    table(f"{size:,} memories", cells)


def importing(work: Path, corpus: Corpus, peers: list[Installed]) -> None:
    turns = list(corpus.first(_IMPORTED))
    ours = Ours(work / "run", work / "project", None)
    (source := work / "import.jsonl").write_text("\n".join(map(json.dumps, turns)), encoding="utf-8")
    try:
        ours.box.json("models", "fetch")
        start = time.perf_counter()
        imported = ours.box.json("import", source, cwd=work / "project")["imported"]
        rates = {"slm": imported / (time.perf_counter() - start)}
    finally:
        ours.box.close()
    for peer in peers:
        memory = peer.open(peer.empty_home(work / "run-import"))
        seconds = [memory.time("remember", turn["text"])[0] for turn in turns[:200]][1:]
        rates[peer.peer.name] = len(seconds) / sum(seconds)
        memory.close()
    table("Import, fully indexed", {("turns a second", name): f"{rate:.0f}" for name, rate in rates.items()})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=Path)
    parser.add_argument("histories", type=Path, nargs="+")
    parser.add_argument("--sizes", type=int, nargs="+", default=[420, 1_000, 10_000, 100_000])
    parser.add_argument("--peers", nargs="*", default=[peer.name for peer in PEERS])
    parser.add_argument("--peer-python", default=sys.executable, help="one that can load SQLite extensions")
    parser.add_argument("--only-fill", action="store_true", help="make the stores, and time nothing")
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    (work / "project").mkdir(parents=True, exist_ok=True)
    corpus = Corpus(arguments.histories, REAL_TEXT)
    peers = [Installed(peer, work, arguments.peer_python) for peer in PEERS if peer.name in arguments.peers]
    for size in arguments.sizes:
        rivals = peers if size <= REAL_TEXT else []
        if arguments.only_fill:
            for peer in rivals:
                peer.filled_home(corpus, size)
            stores.built(work, corpus, size, work / "project")
        else:
            at_size(size, work, corpus, rivals)
    if not arguments.only_fill:
        importing(work, corpus, peers)


if __name__ == "__main__":
    main()
