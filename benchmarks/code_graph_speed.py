"""Time, memory and size of the code graph, beside @colbymchenry/codegraph in the same run.

    pip install --no-deps --target django-src django==5.2.20
    npm install @colbymchenry/codegraph@1.6.1
    python -m benchmarks.code_graph_speed django-src --peer node_modules/.bin/codegraph

Each tool works on a copy of the sources, in a scratch home, and the rounds alternate. Figures are medians.
Our daemon is running, with its models loaded, before the clock starts; its memory is what indexing adds.
Memory is the peak over all of a tool's processes, with shared pages counted once where the system can tell.
"""

import argparse
import contextlib
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import psutil

from benchmarks.speed.stdio import Session
from tests.sandbox import SLM, Sandbox

Figures = dict[str, float]

EDITS = 7
QUERIES = 200
_SAMPLE_SECONDS = 0.15


def megabytes(process: psutil.Process) -> float:
    total = 0
    with contextlib.suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            memory = member.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
    return total / 1e6


def cpu_seconds(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:4]))


def indexing(box: Sandbox, command: list[str], daemon: psutil.Process | None = None) -> Figures:
    def spent() -> float:
        return sum(psutil.Process().cpu_times()[2:4]) + (cpu_seconds(daemon) if daemon else 0)

    def held() -> float:
        return megabytes(daemon) if daemon else 0

    idle, cpu, peak, start = held(), spent(), 0.0, time.perf_counter()
    process = psutil.Popen(
        command, cwd=box.project, env=box.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    while True:
        try:
            process.communicate(timeout=_SAMPLE_SECONDS)
            break
        except subprocess.TimeoutExpired:
            peak = max(peak, megabytes(process) + held() - idle)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed with status {process.returncode}")
    return {"index, s": time.perf_counter() - start, "index, CPU s": spent() - cpu, "memory, MB": peak}


def milliseconds(
    action: Callable[[], object], count: int, before: Callable[[], object] = lambda: None
) -> float:
    times = []
    for _ in range(count):
        before()
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def add_function(file: Path) -> None:
    with file.open("a", encoding="utf-8") as stream:
        stream.write(f"\n\ndef added_{time.time_ns()}(value):\n    return len(value)\n")


def database_size(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*.db*")) / 1e6


@contextlib.contextmanager
def copied(sources: Path, copies: int = 1) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Sandbox(Path(scratch))) as box:
        for number in range(copies):
            shutil.copytree(
                sources, box.project / (f"copy{number}" if copies > 1 else ""), dirs_exist_ok=True
            )
        yield box


def our_index(box: Sandbox) -> Figures:
    box.json("remember", "the models are loaded by now")
    daemon = psutil.Process(box.json("daemon", "status")["pid"])
    while daemon.cpu_percent(0.3):
        continue
    return indexing(box, [SLM, "code", "index"], daemon) | {"database, MB": database_size(box.home / "code")}


def ours(options: argparse.Namespace) -> Figures:
    with copied(options.sources) as box, contextlib.ExitStack() as stack:
        figures = our_index(box)
        session = stack.enter_context(contextlib.closing(Session([SLM, "mcp"], box.env, box.project)))

        def callers() -> str:
            return session.call("code_symbol", name=options.symbol, show=["callers"])

        def edit() -> None:
            add_function(box.project / options.file)

        return figures | {
            "callers over MCP, ms": milliseconds(callers, QUERIES),
            "one-file update and callers over MCP, ms": milliseconds(callers, EDITS, edit),
            "one-file update from the CLI, ms": milliseconds(lambda: box.json("code", "index"), EDITS, edit),
        }


def peer(options: argparse.Namespace) -> Figures:
    program = str(options.peer.absolute())
    with copied(options.sources) as box:
        box.env |= {"DO_NOT_TRACK": "1", "CODEGRAPH_NO_DAEMON": "1"}
        return indexing(box, [program, "init"]) | {
            "database, MB": database_size(box.project / ".codegraph"),
            "one-file update from the CLI, ms": milliseconds(
                lambda: subprocess.run(
                    [program, "sync"], cwd=box.project, env=box.env, capture_output=True, check=True
                ),
                3,
                lambda: add_function(box.project / options.file),
            ),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", type=Path)
    parser.add_argument("--peer", type=Path, help="the codegraph program")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--copies", type=int, default=10, help="also index this many copies at once; 1 skips it"
    )
    parser.add_argument("--file", default="django/utils/text.py", help="the Python file to edit")
    parser.add_argument("--symbol", default="force_str", help="whose callers to ask for")
    options = parser.parse_args()
    tools = {"slm": ours} | ({"codegraph": peer} if options.peer else {})
    rounds = [{name: measure(options) for name, measure in tools.items()} for _ in range(options.rounds)]
    if options.copies > 1:
        with copied(options.sources, options.copies) as box:
            rounds.append({f"slm, {options.copies} copies": our_index(box)})
    report = {}
    for name in dict.fromkeys(name for one in rounds for name in one):
        runs = [one[name] for one in rounds if name in one]
        report[name] = {key: round(median(run[key] for run in runs), 2) for key in runs[0]}
    print(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()
