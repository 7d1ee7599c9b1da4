"""Find the cells of a table, a CSV file or an SQL INSERT, with the name of each one's column."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LONGEST_HEADER = 300
_SEPARATORS = [re.compile(pattern) for pattern in (r"[|│]", r"\t", r",", r";", r" {2,}")]
_COLUMN_NAME = re.compile(r"[\s\"'`*]*+(?:[^\W\d][\w .()/-]{0,40}+|#)?[\s\"'`*]*+")
_RULE = re.compile(r"[\s|:+=─┼├┤-]++")
_INSERT = re.compile(r"\(([\w\s,\"`]{1,300})\)\s*+values\s*+(?=\()", re.IGNORECASE)
_SQL_ROW = re.compile(r"[\s,]*+\(((?:'[^'\n]*+'|\(\)|[^'()\n])++)\)")
_SQL_CELL = re.compile(r"(?:'[^']*+'|[^,'])++")


class Cell(NamedTuple):
    start: int
    end: int
    column: str


def cells_under(text: str, at: int) -> list[Cell]:
    """The cells of the table whose header holds position `at`, in order; none if it is in no header."""
    reach = max(0, at - _LONGEST_HEADER)
    insert = _INSERT.match(text, max(0, text.rfind("(", reach, at)))
    if insert and insert.start() < at < insert.end():
        return list(_inserted(text, insert))
    start, end = text.rfind("\n", reach, at) + 1, text.find("\n", at, at + _LONGEST_HEADER)
    if end < 0 or start < reach:
        return []
    for separator in _SEPARATORS:
        names = separator.split(text[start:end].rstrip())
        if sum(map(bool, names)) > 1 and all(map(_COLUMN_NAME.fullmatch, names)):
            above = text[max(0, start - _LONGEST_HEADER) : max(0, start - 1)].rpartition("\n")[2].rstrip()
            if len(separator.split(above)) == len(names) and not _RULE.fullmatch(above):
                return []  # the line is a row, not the header
            return list(_rows(text, end + 1, separator, names))
    return []


def _rows(text: str, start: int, separator: re.Pattern[str], names: list[str]) -> Iterator[Cell]:
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        line = text[start:end].rstrip()
        if not _RULE.fullmatch(line):
            edges = [0, *(edge for found in separator.finditer(line) for edge in found.span()), len(line)]
            if len(edges) != 2 * len(names):
                return
            for name, left, right in zip(names, edges[::2], edges[1::2], strict=True):
                yield _cell(text, start + left, start + right, name)
        start = end


def _inserted(text: str, insert: re.Match[str]) -> Iterator[Cell]:
    names, position = insert[1].split(","), insert.end()
    while row := _SQL_ROW.match(text, position):
        for name, cell in zip(names, _SQL_CELL.finditer(text, *row.span(1)), strict=False):
            yield _cell(text, *cell.span(), name)
        position = row.end()


def _cell(text: str, start: int, end: int, name: str) -> Cell:
    """The cell without the spaces and quotes around it."""
    inner = text[start:end].lstrip(" \"'`")
    start = end - len(inner)
    return Cell(start, start + len(inner.rstrip(" \"'`")), name.strip(" \n\"'`*"))
