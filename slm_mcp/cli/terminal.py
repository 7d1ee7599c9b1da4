"""Talking to a person: colour, progress bars and questions. Pipes get none of the first two."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from slm_mcp.client import Progress

BOLD, DIM, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = "1", "2", "31", "32", "33", "34", "35", "36"

_KINDS = {
    "decision": BLUE,
    "rule": RED,
    "correction": RED,
    "fix": GREEN,
    "convention": MAGENTA,
    "preference": MAGENTA,
}
# Replies arrive as the plain text that assistants read. These are compiled only at a terminal, to save time.
_ENTRY = r"((?:\d+\. |  against )?)\[([a-z2-7]{10})\] (\d{4}-\d\d-\d\d) (\w+) \((.*?)\): (.*)"
_CAUTION = r"\b(?:outdated|disputed|stale|superseded|retracted|quarantined)\b[^,]*"
_TABLE_HEAD = r"[A-Z ]+  [A-Z ]+"
_MARKS = {
    r"^(?:Note|Warning):": YELLOW,
    r"^ok(?=  )": GREEN,
    r"^FAIL(?=  )": RED,
    r"^[A-Z][a-z]+(?: [a-z]+)?(?=  )|^\$ slm .*": BOLD,
    r"^# .*|^\(.*\)$|^[a-z2-7]{10}(?=  )|\[[a-z2-7]{10}\]": DIM,
    r"`[^`]+`": CYAN,
}
_BAR = "{l_bar}{bar:30}| {elapsed}<{remaining}"


def styled(text: str, style: str) -> str:
    """In colour, if standard output is a terminal that can show it and may."""
    can = os.environ.get("TERM") != "dumb" and (sys.platform != "win32" or "WT_SESSION" in os.environ)
    may = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\x1b[{style}m{text}\x1b[0m" if text and style and can and may else text


def _marked(line: str) -> str:
    styles = list(_MARKS.values())
    marks = "|".join(f"({pattern})" for pattern in _MARKS)
    return re.sub(marks, lambda found: styled(found[0], styles[(found.lastindex or 1) - 1]), line)


def _dressed(line: str) -> str:
    """A memory's heading gets a line of its own, so that all texts start in one column."""
    entry = re.fullmatch(_ENTRY, line)
    if entry is None:
        return _marked(line)
    lead, id, day, kind, labels, text = entry.groups()
    parts = enumerate(re.split(f"({_CAUTION})", f"{id}  {day}  {labels}"))
    details = "".join(styled(part, YELLOW if place % 2 else DIM) for place, part in parts)
    return f"{lead}{styled(kind, f'{BOLD};{_KINDS.get(kind, CYAN)}')}  {details}\n{_marked(f'  {text}')}"


def for_terminal(reply: str) -> str:
    lines = reply.split("\n")
    if not re.fullmatch(_TABLE_HEAD, lines[0]):
        return "\n".join(map(_dressed, lines))
    if lines[0].endswith("  TEXT"):  # only an excerpt anyway, and a wrapped row would break the columns
        from slm_mcp.text.tables import fitted

        columns = os.get_terminal_size().columns
        lines = [fitted(line, columns) if columns else line for line in lines]
    return "\n".join([styled(lines[0], BOLD), *map(_dressed, lines[1:])])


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
            bars[label] = tqdm(desc=label, total=total or None, leave=False, bar_format=_BAR)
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
