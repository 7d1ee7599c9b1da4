"""Reading a project's files: their stamps, their text, and the rows that each adds to the database."""

import os
import re
import time
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from slm_code_graph import languages
from slm_code_graph.facts import Facts, Flag, digest, encode, key_of
from slm_code_graph.layout import is_vendored

MAX_BYTES = 1 << 20
MAX_MEAN_LINE = 300
UNSETTLED = 0  # the stamp of a file so new that another write could leave its times unchanged
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")


class Parsed(NamedTuple):
    path: str
    language: str
    stamp: int
    digest: int
    problem: str = ""
    facts: bytes = b""
    keys: tuple[int, ...] = ()
    namespaces: tuple[str, ...] = ()
    symbols: tuple[tuple[int, int, str, str, str, int, int, int, int], ...] = ()
    words: tuple[tuple[int, str, str], ...] = ()


def stamp_of(path: str) -> int | None:
    """A number that changes whenever the file or folder does; None if it is gone."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    changed = max(status.st_mtime_ns, status.st_ctime_ns)
    tick = 50_000_000 if changed % 1_000_000_000 else 2_000_000_000  # some file systems count in seconds
    if abs(time.time_ns() - changed) < tick:
        return UNSETTLED
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


def read_source(file: Path) -> bytes:
    """The file as UTF-8 with plain line ends, and at most one byte past the size limit."""
    with file.open("rb") as stream:
        return normalised(stream.read(MAX_BYTES + 1))


def normalised(data: bytes) -> bytes:
    if len(data) > MAX_BYTES:
        return data
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    return data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def read_lines(file: Path) -> list[str]:
    try:
        return read_source(file).decode(errors="replace").split("\n")
    except OSError:  # deleted since the last refresh
        return []


@lru_cache(maxsize=256)
def spaced(name: str) -> str:
    """`HTTPResponse_code` as "http response code"."""
    return " ".join(_WORD.findall(name)).lower()


def digest_of(file: Path) -> int:
    try:
        return digest(read_source(file))
    except OSError:
        return 0


def parse_file(root: Path, path: str) -> Parsed:
    stamp = stamp_of(os.path.join(root, path)) or UNSETTLED
    try:
        source = read_source(root / path)
    except OSError:
        return Parsed(path, languages.language_of(path) or "", stamp, 0, "unreadable")
    return parse_source(path, source, stamp)


def parse_source(path: str, source: bytes, stamp: int = UNSETTLED) -> Parsed:
    language = languages.language_of(path) or ""
    parsed = Parsed(path, language, stamp, digest(source), _problem(path, source))
    if parsed.problem:
        return parsed
    return _manifest(parsed, source) if language == languages.MANIFEST else _code(parsed, source)


def _problem(path: str, source: bytes) -> str:
    if is_vendored(path):
        return "vendored"
    if len(source) > MAX_BYTES:
        return "too large"
    if b"\0" in source:
        return "binary"
    has_long_lines = len(source) > 2000 and len(source) > MAX_MEAN_LINE * (source.count(b"\n") + 1)
    return "minified" if ".min." in path or (has_long_lines and not path.endswith(".json")) else ""


def _manifest(parsed: Parsed, source: bytes) -> Parsed:
    from slm_code_graph.reading.manifests import read_manifest

    try:
        return _with_facts(parsed, read_manifest(parsed.path, source))
    except ValueError, RecursionError:
        return parsed._replace(problem="syntax errors")


def _code(parsed: Parsed, source: bytes) -> Parsed:
    from slm_code_graph.reading.reader import read  # loads tree-sitter, which queries do not need

    try:
        facts, placements, has_errors = read(parsed.path, source, languages.load(parsed.language))
    except RecursionError:
        return parsed._replace(problem="nested too deeply")
    symbols, words = [], []
    place = spaced(parsed.path.rpartition(".")[0])
    for identity, parent, line, end_line, body in placements:
        d = facts.definitions[identity]
        symbols.append((identity, parent, d.name, d.qualified, d.kind, d.flags, line, end_line, body))
        if not d.flags & Flag.LOCAL:
            words.append((identity, spaced(d.name), f"{spaced(d.qualified.rpartition('.')[0])} {place}"))
    problem = "syntax errors" if has_errors else ""
    return _with_facts(parsed, facts)._replace(problem=problem, symbols=tuple(symbols), words=tuple(words))


def _with_facts(parsed: Parsed, facts: Facts) -> Parsed:
    keys = {key_of(space, name) for space, name in facts.bindings if space[0] != "@"}
    return parsed._replace(facts=encode(facts), keys=tuple(keys), namespaces=tuple(facts.namespaces))
