"""JSON and JSON Lines: our own records, mem0's, and the knowledge graph of the reference MCP memory server."""

import gzip
import io
import itertools
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import IO, Any, BinaryIO

from slm_hooks.errors import SlmError
from slm_mcp.ingest.formats.source import BOM, MAX_WHOLE, Fields, Findings, Found, Source, decoded

MAX_LINE = 2_000_000

_BLANK = re.compile(r"\s*")
_OPENMEMORY_MEMBER = "memories.jsonl.gz"
_OPENMEMORY_STATES = {"archived": "retracted", "paused": "retracted"}


def read(source: Source) -> Findings:
    """One value a line, where a bad line spoils only itself; or values that span lines."""
    for line, value in _document(source.text()) if _spans_lines(source) else _by_line(source.file):
        if isinstance(value, SlmError):
            yield Found(line, value)
        else:
            yield from (Found(line, fields) for fields in _memories(value))


def read_openmemory(source: Source) -> Findings:
    """The zip file that mem0's OpenMemory exports, though it was unpacked and its folder zipped again."""
    try:
        with zipfile.ZipFile(source.file) as archive:
            [name] = (name for name in archive.namelist() if PureWindowsPath(name).name == _OPENMEMORY_MEMBER)
            return _read_gzipped(archive.open(name))
    except ValueError, OSError, RuntimeError, zipfile.BadZipFile:
        raise SlmError("it is a zip file, but not a whole OpenMemory export; unpack it first") from None


def read_gzip(source: Source) -> Findings:
    """Records packed with gzip, as in an OpenMemory export that has been unpacked."""
    source.file.seek(0)
    return _read_gzipped(source.file)


def _read_gzipped(file: IO[bytes]) -> Findings:
    try:
        with gzip.open(file) as unpacked:
            text = decoded(unpacked.read(MAX_WHOLE + 1), MAX_WHOLE)
    except OSError, EOFError, zlib.error:
        raise SlmError("it is damaged or cut short; export or copy it again") from None
    return read(Source(io.BytesIO(text.encode())))


def _spans_lines(source: Source) -> bool:
    opening = [line.rstrip() for line in source.head.split(b"\n") if line.strip()][:2]
    if len(opening) < 2:  # all on one line, as `--json` prints it
        return (
            source.head.startswith(b"[")
            or re.match(rb'\{\s*"(?:memories|results|count|entities)"', source.head) is not None
        )
    first, second = opening
    is_open = first.endswith((b"[", b"{", b","))
    return is_open and (first.startswith(b"[") or first.endswith(b"[") or not second.startswith(b"{"))


def _document(text: str) -> Iterator[tuple[int, Any]]:
    decoder, end, line, counted = json.JSONDecoder(), 0, 1, 0
    while (blank := _BLANK.match(text, end)) and (start := blank.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            yield getattr(error, "lineno", line), SlmError(f"it is not JSON ({getattr(error, 'msg', error)})")
            return
        yield line, value


def _by_line(file: BinaryIO) -> Iterator[tuple[int, Any]]:
    file.seek(0)
    for number in itertools.count(1):
        if not (line := file.readline(MAX_LINE + len(b"\r\n"))):
            return
        rest = line
        while rest and not rest.endswith(b"\n"):  # an overlong line is cut, not held whole in memory
            rest = file.readline(MAX_LINE)
        if line.removeprefix(BOM).strip():
            yield number, _parsed(line)


def _parsed(line: bytes) -> Any:
    if len(line.rstrip(b"\r\n")) > MAX_LINE:
        return SlmError(f"it is longer than {MAX_LINE:,} bytes")
    try:
        return json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return SlmError("it is not UTF-8; save the file as UTF-8")
    except (ValueError, RecursionError) as error:
        return SlmError(f"it is not JSON ({getattr(error, 'msg', error)}); write one object a line")


def _memories(value: Any) -> Iterator[Fields | SlmError]:
    """The memories in a record, in a list of records, or in an object that wraps such a list."""
    if isinstance(value, dict) and "text" not in value:
        names = ("entities", "relations") if "entities" in value else ("memories", "results")
        if lists := [value[name] for name in names if isinstance(value.get(name), list)]:
            value = list(itertools.chain(*lists))
    for record in value if isinstance(value, list) else [value]:
        if not isinstance(record, dict):
            yield SlmError('it is not an object like {"text": "..."}')
        elif "text" in record:
            yield record | {
                name: word.strip().lower()
                for name in ("kind", "status")
                if isinstance(word := record.get(name), str)
            }
        elif "observations" in record or "relationType" in record:
            yield from _graph(record)
        elif "memory" in record or {"content", "state"} <= record.keys():
            yield from _mem0(record)
        else:
            yield record


def _mem0(record: Fields) -> Iterator[Fields]:
    state = str(record.get("state")).strip().lower()
    if state != "deleted":
        yield {
            "text": record.get("memory", record.get("content")),
            "source": "mem0",
            "ref": record.get("id"),
            "speaker": record.get("actor_id") or (record.get("user_id") if "memory" in record else None),
            "at": record.get("updated_at") or record.get("created_at"),
            "tags": record.get("categories"),
            "status": _OPENMEMORY_STATES.get(state),
        }


def _graph(record: Fields) -> Iterator[Fields | SlmError]:
    """An observation alone does not say what it is about, so each is given its entity's name."""
    shared = {"source": "mcp-memory", "kind": "fact"}
    match record:
        case {"from": str(subject), "relationType": str(relation), "to": str(target)} if subject and target:
            yield shared | {"text": f"{subject} {relation.replace('_', ' ')} {target}"}
        case {"name": str(name), "entityType": str(kind), "observations": list(observations)} if name.strip():
            for text in [f"{name}: {said}" for said in observations] or [f"{name}: {kind}"]:
                yield shared | {"text": text, "tags": [kind]}
        case _:
            yield SlmError(
                "an entity needs name, entityType and observations; a relation from, to and relationType"
            )
