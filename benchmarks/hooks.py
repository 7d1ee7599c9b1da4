"""What hooks cost, as whole processes, against a bare interpreter started in the same run.

Run it on a quiet machine: `python benchmarks/hooks.py`. It works in a scratch data folder.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from slm_hooks import hook, link

PYTHON = [sys.executable, "-I", "-S"]
AREAS = "billing search login export cache queue report upload invoice webhook profile checkout".split()  # noqa: SIM905
SUBJECTS = ("retry limit", "time-out", "batch size", "page size", "log level", "pool size", "rate limit")

Job = Callable[[int], tuple[list[str], dict[str, object]]]


def notes(count: int) -> Iterator[dict[str, str]]:
    for number in range(count):
        area, subject = random.choice(AREAS), random.choice(SUBJECTS)
        text = f"The {subject} of {area} worker {number} is set in src/{area}/part{number}.py."
        yield {"text": text, "kind": random.choices(["note", "decision", "rule"], [90, 8, 2])[0]}


def jobs(project: Path, memories: int) -> dict[str, Job]:
    def event(name: str, conversation: str, **fields: object) -> tuple[list[str], dict[str, object]]:
        payload = {"session_id": conversation, "cwd": str(project), **fields}
        return [*PYTHON, hook.__file__, "claude-code", name], payload

    def tool(name: str, run: int) -> tuple[list[str], dict[str, object]]:
        given = {"file_path": str(project / f"src/module{run % 20}.py"), "old_string": "a", "new_string": "b"}
        response = {"originalFile": "def step():\n    return {}\n" * 400}
        return event("PostToolUse", "main", tool_name=name, tool_input=given, tool_response=response)

    def prompt(_: int) -> tuple[list[str], dict[str, object]]:
        asked = f"Where is the {random.choice(SUBJECTS)} of worker {random.randrange(memories)} set?"
        return event("UserPromptSubmit", "main", prompt=asked)

    return {
        "bare interpreter": lambda _: ([*PYTHON, "-c", ""], {}),
        "file edited": lambda run: tool("Edit", run),
        "file read": lambda run: tool("Read", run),
        "prompt": prompt,
        "briefing": lambda _: event("SessionStart", "main", source="compact"),
    }


def measure(work: dict[str, Job], runs: int, environment: dict[str, str]) -> None:
    times: dict[str, list[float]] = {name: [] for name in work}
    answered = dict.fromkeys(work, 0)
    for run in range(-5, runs):  # the first few warm up
        for name, job in work.items():  # interleaved, so that all meet the same load
            command, payload = job(run)
            data = json.dumps(payload).encode()
            time.sleep(0.02)  # what the daemon does after an answer belongs to no hook's time
            began = time.perf_counter()
            done = subprocess.run(command, input=data, env=environment, capture_output=True, check=True)
            if run >= 0:
                times[name].append((time.perf_counter() - began) * 1000)
                answered[name] += b"additionalContext" in done.stdout
    bare = statistics.median(times["bare interpreter"])
    print(f"{'':<18}{'median ms':>10}{'p95 ms':>9}{'x bare':>8}{'injected':>10}")
    for name, taken in times.items():
        median, slow = statistics.median(taken), statistics.quantiles(taken, n=20)[-1]
        print(f"{name:<18}{median:>10.1f}{slow:>9.1f}{median / bare:>8.2f}{answered[name]:>10}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        project, home = Path(scratch, "project").resolve(), Path(scratch, "data")
        subprocess.run(["git", "init", "-q", str(project)], check=True)
        environment = {**os.environ, "SLM_HOME": str(home)}
        lines = "".join(json.dumps(note) + "\n" for note in notes(options.memories))
        try:
            for arguments in (["models", "fetch"], ["import", "-"]):
                command = [sys.executable, "-m", "slm_mcp", *arguments]
                subprocess.run(command, input=lines.encode(), cwd=project, env=environment, check=True)
            measure(jobs(project, options.memories), options.runs, environment)
        finally:
            link.stop(str(home))
        if any(home.glob("spool/*")):
            sys.exit("some hooks got no answer from the daemon, so these times do not count")


if __name__ == "__main__":
    main()
