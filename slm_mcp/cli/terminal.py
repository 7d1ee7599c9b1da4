"""Talking to a person: progress bars and questions, on standard error and only at a terminal."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from slm_mcp.client import Progress


@contextlib.contextmanager
def progress_bars() -> Iterator[Progress]:
    bars: dict[str, Any] = {}

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    def show(label: str, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            return
        if label not in bars:
            from tqdm import tqdm

            close()
            bars[label] = tqdm(desc=label, leave=False, bar_format="{l_bar}{bar:30}| {elapsed}<{remaining}")
        bars[label].total = total or None
        bars[label].update(done - bars[label].n)

    try:
        yield show
    finally:
        close()


def confirm(question: str) -> bool:
    """No, unless the answer is yes."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
