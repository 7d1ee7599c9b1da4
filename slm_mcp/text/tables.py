"""Aligned plain text."""

import unicodedata
from collections.abc import Sequence

from slm_mcp.text.budget import printable

Cell = str | int | None


def width(text: str) -> int:
    """The columns that a terminal gives it: two for an East Asian character, none for a combining one."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))


def fitted(line: str, columns: int) -> str:
    """Cut to a terminal's width."""
    if width(line) <= columns:
        return line
    kept = line[:columns]
    while width(kept) >= columns:
        kept = kept[:-1]
    return kept + "…"


def _written(cell: Cell) -> str:
    return f"{cell:,}" if isinstance(cell, int) else printable(" ".join((cell or "").split()))


def table(head: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    """One line a row, under a heading in capitals. Columns of numbers are aligned right."""
    lines = [[name.upper() for name in head], *([_written(cell) for cell in row] for row in rows)]
    widths = [max(map(width, column)) for column in zip(*lines, strict=True)]
    numeric = [any(isinstance(row[place], int) for row in rows) for place in range(len(head))]

    def padded(place: int, text: str) -> str:
        padding = " " * (widths[place] - width(text))
        return padding + text if numeric[place] else text + padding

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(line)).rstrip() for line in lines)
