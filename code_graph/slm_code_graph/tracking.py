"""Following a symbol or a file through edits, moves and renames, without keeping any of its text."""

import re
import zlib
from array import array
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from slm_code_graph.facts import digest
from slm_code_graph.sources import read_lines
from slm_code_graph.view import Symbol, View

SKETCH_SIZE = 96
MIN_LIKENESS = 0.5
MAX_CANDIDATES = 200
_TOKEN = re.compile(r"\w+")


class Trace(NamedTuple):
    """What is kept of a piece of code to know it again."""

    path: str
    qualified: str  # empty for a whole file
    digest: int
    sketch: bytes  # the smallest 16-bit hashes of its pairs of words
    strangers: bytes  # hashes of the look-alikes that existed beside it, and so cannot be it


def file_digest(root: Path, path: str) -> int:
    """Of a file's text without white space; 0 if there is no such file."""
    lines = read_lines(root / path)
    return digest("".join("".join(lines).split()).encode()) if lines else 0


def trace(view: View, path: str, qualified: str) -> Trace | None:
    """The code at this place as it is now, or None if there is none."""
    if not qualified:
        if not (whole := file_digest(view.root, path)):
            return None
        strangers = [other for other in _file_candidates(view, path) if other != path]
        return Trace(path, "", whole, _sketch(read_lines(view.root / path)), _hashes(strangers))
    if not (symbols := view.at(path, qualified)):
        return None
    combined = _digest(symbols)
    strangers = [s.address for s in _symbol_candidates(view, path, qualified, combined) if s not in symbols]
    lines = [line for symbol in symbols for line in view.source(symbol)]
    return Trace(path, qualified, combined, _sketch(lines), _hashes(strangers))


def follow(view: View, old: Trace) -> Trace | None:
    """The same code as it is now: in place, or moved or renamed. Its digest says whether it has changed."""
    if found := trace(view, old.path, old.qualified):
        return found
    strangers = set(array("I", old.strangers))
    ranked = []
    if old.qualified:
        for symbol in _symbol_candidates(view, old.path, old.qualified, old.digest):
            if zlib.crc32(symbol.address.encode()) not in strangers:
                likeness = (
                    2 if symbol.digest == old.digest else _likeness(old.sketch, _sketch(view.source(symbol)))
                )
                ranked.append((likeness, symbol.qualified == old.qualified, symbol.path, symbol.qualified))
    else:
        for path in _file_candidates(view, old.path, widely=True):
            if zlib.crc32(path.encode()) not in strangers:
                likeness = _likeness(old.sketch, _sketch(read_lines(view.root / path)))
                ranked.append((likeness, PurePosixPath(path).name == PurePosixPath(old.path).name, path, ""))
    best = max(ranked, default=None)
    return trace(view, *best[2:]) if best and best[0] >= MIN_LIKENESS else None


def may_be_in(old: Trace, lines: list[str]) -> bool:
    """Whether the code can have moved to a file of these lines. It is a cheap guess that needs no graph."""
    if not old.qualified:
        return _likeness(old.sketch, _sketch(lines)) >= MIN_LIKENESS
    name = old.qualified.rpartition(".")[2]
    return any(name in line for line in lines)


def _digest(overloads: Sequence[Symbol]) -> int:
    return overloads[0].digest if len(overloads) == 1 else digest(str([s.digest for s in overloads]).encode())


def _symbol_candidates(view: View, path: str, qualified: str, body: int) -> list[Symbol]:
    alike = view.with_digest(body)[:MAX_CANDIDATES]
    alike += view.where("s.name = ?", qualified.rpartition(".")[2])[:MAX_CANDIDATES] + view.in_file(path)
    return [symbol for symbol in alike if symbol.qualified]


def _file_candidates(view: View, path: str, widely: bool = False) -> list[str]:
    """Files of the same name or in the same folder; `widely`, also those of its type that were touched last."""
    old = PurePosixPath(path)
    alike = [other for other in view.every_file() if other.endswith(old.suffix)]
    folder = path.removesuffix(old.name)
    near = [p for p in alike if f"/{p}".endswith(f"/{old.name}") or p == folder + p.rpartition("/")[2]]
    recent = sorted(alike, key=lambda other: -_changed_at(view.root / other))[:20] if widely else []
    return near[:MAX_CANDIDATES] + recent


def _changed_at(file: Path) -> float:
    return file.stat().st_ctime if file.exists() else 0


def _hashes(addresses: list[str]) -> bytes:
    return array("I", sorted({zlib.crc32(address.encode()) for address in addresses})).tobytes()


def _sketch(lines: list[str]) -> bytes:
    pairs = pairwise(_TOKEN.findall("\n".join(lines)))
    return array(
        "H", sorted({zlib.crc32(f"{a} {b}".encode()) >> 16 for a, b in pairs})[:SKETCH_SIZE]
    ).tobytes()


def _likeness(first: bytes, second: bytes) -> float:
    """Jaccard similarity, estimated from two bottom-k sketches (Broder, 1997)."""
    a, b = set(array("H", first)), set(array("H", second))
    smallest = sorted(a | b)[:SKETCH_SIZE]
    return sum(value in a and value in b for value in smallest) / len(smallest) if smallest else 0
