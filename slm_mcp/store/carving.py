"""Reading memory rows straight from a damaged file's bytes, where SQLite's b-tree no longer leads to them.

The layout is that of "Database File Format" in SQLite's documentation: table leaf cells, records and the log.
"""

import re
import struct
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from pathlib import Path

from slm_mcp.store import raw, snapshots
from slm_mcp.store.memories import COLUMNS, fingerprint
from slm_mcp.store.schema import PAGE_BYTES

Row = tuple[int | float | str | None, ...]

# A record's header: its size, then the types of `num` (null: it is the rowid), a 10-letter `id` and `project`.
_HEADER = re.compile(rb"[\x19-\x40]\x00\x21[\x01-\x03\x08\x09]")
_INTEGER_BYTES = (
    0,
    1,
    2,
    3,
    4,
    6,
    8,
    8,
    0,
    0,
)  # by serial type; 7 is a float, 8 and 9 are the values 0 and 1
_MOST_LOCAL, _LEAST_LOCAL = PAGE_BYTES - 35, (PAGE_BYTES - 12) * 32 // 255 - 23
_MOST_PAYLOAD = 1 << 20
_LOG_HEADER, _FRAME_HEADER = 32, 24
_DIGEST = COLUMNS.index("digest")


def memory_rows(path: Path) -> Iterator[Row]:
    """Each row whose text matches its fingerprint. One may come twice, the more recent first."""
    logged = _logged_pages(snapshots.companions(path)[0])
    with raw.opened(path) as read:

        def page(number: int) -> bytes:
            return logged.get(number) or read((number - 1) * PAGE_BYTES, PAGE_BYTES)

        unlogged = (
            number for number in range(1, path.stat().st_size // PAGE_BYTES + 2) if number not in logged
        )
        for data in map(page, [*logged, *unlogged]):
            for header in _HEADER.finditer(data):
                if row := _row(data, header.start(), page):
                    yield row


def _logged_pages(log: Path) -> dict[int, bytes]:
    """The latest committed image of each page in the write-ahead log."""
    data = log.read_bytes() if log.exists() else b""
    committed: dict[int, bytes] = {}
    pending = {}
    for start in range(_LOG_HEADER, len(data) - PAGE_BYTES, _FRAME_HEADER + PAGE_BYTES):
        number, ends_commit, salt = struct.unpack_from(">II8s", data, start)
        if salt != data[16:24]:  # left from before the log was last restarted
            break
        pending[number] = data[start + _FRAME_HEADER : start + _FRAME_HEADER + PAGE_BYTES]
        if ends_commit:
            committed |= pending
            pending = {}
    return committed


def _row(data: bytes, start: int, page: Callable[[int], bytes]) -> Row | None:
    types = _varints(data[start + 1 : start + data[start]])
    sizes = [_INTEGER_BYTES[kind] if kind < len(_INTEGER_BYTES) else max(kind - 12, 0) // 2 for kind in types]
    size = data[start] + sum(sizes)
    rowid = re.search(rb"[\x80-\xff]*[\x00-\x7f]\Z", data[max(start - 9, 0) : start])
    if len(types) != len(COLUMNS) or size > _MOST_PAYLOAD or not rowid:
        return None
    payload = _payload(data, start, size, page)
    if len(payload) != size:
        return None
    ends = list(accumulate(sizes, initial=data[start]))
    values = [
        _value(kind, payload[first:last]) for kind, (first, last) in zip(types, pairwise(ends), strict=True)
    ]
    is_whole = isinstance(values[-1], str) and fingerprint(values[-1]) == values[_DIGEST]
    return (_varints(rowid[0])[0], *values[1:]) if is_whole else None


def _payload(data: bytes, start: int, size: int, page: Callable[[int], bytes]) -> bytes:
    """A record's bytes. What does not fit in its cell lies in a chain of overflow pages."""
    if size <= _MOST_LOCAL:
        return data[start : start + size]
    local = _LEAST_LOCAL + (size - _LEAST_LOCAL) % (PAGE_BYTES - 4)
    local = local if local <= _MOST_LOCAL else _LEAST_LOCAL
    found, link = data[start : start + local], data[start + local : start + local + 4]
    while (
        len(found) < size and (number := int.from_bytes(link)) and len(overflow := page(number)) == PAGE_BYTES
    ):
        found, link = found + overflow[4:], overflow[:4]
    return found[:size]


def _varints(data: bytes) -> list[int]:
    found, value = [], 0
    for byte in data:
        value = value << 7 | byte & 0x7F
        if byte < 0x80:
            found.append(value)
            value = 0
    return found


def _value(kind: int, data: bytes) -> int | float | str | None:
    match kind:
        case 0:
            return None
        case 7:
            return float(struct.unpack(">d", data)[0])
        case 8 | 9:
            return kind - 8
    return int.from_bytes(data, signed=True) if kind < 7 else data.decode(errors="replace")
