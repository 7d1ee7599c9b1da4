"""Each memory's traits, and the cutting of conversations into events as their turns arrive."""

import json
import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slm_mcp.store.database import Connection, column, each, integers, rows, scalar
from slm_mcp.text.dates import periods
from slm_mcp.text.manner import MANNERS, hashed, manner
from slm_mcp.text.terms import is_stop_term

if TYPE_CHECKING:
    from slm_mcp.store.memories import Record

LONGEST_EVENT = 12
_SHORTEST_EVENT = 4
_EVENT_PAUSE = 3600.0
_THREAD_PAUSE = 6 * 3600.0  # notes have no conversation, so a night's pause ends their run
_SAME_TOPIC = 0.1  # cosine between a memory's terms and those of the few before it
_DATED_CHARACTERS = 1500


_LAYOUT = {
    "num": "num",
    "at": "CAST(round(at * 1e6) AS INTEGER)",
    "superseded_at": "iif(status = 'superseded', CAST(round(coalesce(ended, 0) * 1e6) AS INTEGER), 0)",
    "length": "length",
    "active": "status = 'active'",
    "is_turn": "kind = 'episode'",
    "is_summary": "kind = 'summary' OR source = 'llm'",
    "is_aid": "source = 'llm'",
    "told_start": "CAST(told_start AS INTEGER)",
    "told_end": "CAST(told_end AS INTEGER)",
    "previous": "previous",
    "event": "event",
    "thread": "thread",
}


class Layout(NamedTuple):
    """What the search index holds of each memory."""

    columns: dict[str, NDArray[Any]]
    speakers: list[str | None]


class _Earlier(NamedTuple):
    num: int
    at: float
    event: int
    thread: int
    place: int
    manner: bytes
    words: bytes


def add(db: Connection, record: Record, terms: Sequence[str]) -> None:
    described = _describe(record, terms)
    earlier = _earlier(db, record)
    if not earlier:
        position = (0, record.num, record.num, 0)
    elif _opens_event(record, described[-1], earlier):
        position = (earlier[0].num, record.num, earlier[0].thread, 0)
    else:
        position = (earlier[0].num, earlier[0].event, earlier[0].thread, earlier[0].place + 1)
    db.execute("INSERT INTO traits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (record.num, *position, *described))


def renew(db: Connection, record: Record, terms: Sequence[str]) -> None:
    """After a change of text. The memory keeps its place."""
    sql = "UPDATE traits SET told_start = ?, told_end = ?, manner = ?, words = ? WHERE memory = ?"
    db.execute(sql, (*_describe(record, terms), record.num))


def _describe(record: Record, terms: Sequence[str]) -> tuple[float, float, bytes, bytes]:
    try:
        told = periods(record.text[:_DATED_CHARACTERS], datetime.fromtimestamp(record.at, UTC).astimezone())
    except OSError, OverflowError:  # Windows has no local time before 1970
        told = []
    # "Today" adds nothing to the memory's own time.
    start, end, _ = next((period for period in told if not period.start <= record.at < period.end), (0, 0, 0))
    words = hashed(term for term in terms if not is_stop_term(term))
    return float(start), float(end), manner(record.text), words.tobytes()


def _earlier(db: Connection, record: Record) -> list[_Earlier]:
    """The few memories that lead up to this one, latest first."""
    chosen = "SELECT num, at, event, thread, place, manner, words FROM traits JOIN"
    if record.kind == "episode" and record.session:
        sql = f"""{chosen} memories ON memory = num WHERE project = ? AND session = ? AND kind = 'episode'
                  ORDER BY num DESC LIMIT 3"""
        found = rows(db, sql, record.project, record.session)
    else:
        sql = f"""{chosen} (
                      SELECT num, at, kind = 'episode' AND session IS NOT NULL AS is_turn FROM memories
                      WHERE project = ? AND at BETWEEN ? AND ? ORDER BY at DESC, num DESC LIMIT 8
                  ) ON memory = num WHERE NOT is_turn ORDER BY at DESC, num DESC LIMIT 3"""
        found = rows(db, sql, record.project, record.at - _THREAD_PAUSE, record.at)
    return [_Earlier(*row) for row in found]


def _opens_event(record: Record, words: bytes, earlier: list[_Earlier]) -> bool:
    """A pause or a change of topic starts an event, but a reply stays with what it replies to."""
    last = earlier[0]
    if abs(record.at - last.at) > _EVENT_PAUSE or last.place + 1 >= LONGEST_EVENT:
        return True
    if (
        last.place + 1 < _SHORTEST_EVENT
        or record.speaker == "assistant"
        or last.manner[MANNERS.index("asks")]
    ):
        return False
    own, before = (
        set(np.frombuffer(blob, "<u4").tolist()) for blob in (words, b"".join(e.words for e in earlier))
    )
    return len(own & before) < _SAME_TOPIC * math.sqrt(len(own) * len(before))


def numbers(db: Connection, projects: Sequence[int], nums: Iterable[int] | None) -> NDArray[np.int64]:
    """The projects' memories, or those of `nums` in them, ascending."""
    listed = "IN (SELECT value FROM json_each(?))"
    where, values = f"project {listed}", [each(projects)]
    if nums is not None:
        where, values = f"+{where} AND num {listed}", [*values, each(nums)]
    return np.sort(integers(scalar(db, f"SELECT group_concat(num) FROM memories WHERE {where}", *values)))


def layout(db: Connection, nums: Iterable[int]) -> Layout:
    """SQLite joins each column into one text, which is several times as fast as making Python objects of rows."""
    joined = ", ".join(f"group_concat({expression})" for expression in _LAYOUT.values())
    sql = f"""SELECT {joined}, json_group_array(speaker)
              FROM json_each(?) CROSS JOIN memories ON num = value CROSS JOIN traits ON memory = num"""
    *texts, speakers = rows(db, sql, each(nums))[0]
    columns: dict[str, NDArray[Any]] = {name: integers(texts.pop(0)) for name in _LAYOUT}
    for name in ("at", "superseded_at"):
        columns[name] = columns[name] / 1e6
    return Layout(columns, json.loads(speakers))


def wording(db: Connection, nums: Iterable[int]) -> dict[int, tuple[bytes, bytes]]:
    """The manner and the hashed words of each memory."""
    sql = "SELECT memory, manner, words FROM json_each(?) CROSS JOIN traits ON memory = value"
    return {num: (manner, words) for num, manner, words in db.execute(sql, (each(nums),))}


def note_words(
    db: Connection, projects: Sequence[int], nums: Iterable[int] | None
) -> list[tuple[int, bytes]]:
    """The hashed words of the projects' active notes: of all, or of those among `nums`."""
    source = "memories" if nums is None else "json_each(?2) CROSS JOIN memories ON num = value"
    sql = f"""SELECT num, words FROM {source} CROSS JOIN traits ON memory = num
              WHERE project IN (SELECT value FROM json_each(?1)) AND kind != 'episode' AND +kind != 'summary'
              AND status = 'active'"""
    return rows(db, sql, each(projects), *([] if nums is None else [each(nums)]))


def conversation(db: Connection, record: Record) -> list[tuple[int, int]]:
    """The number and event of each active turn of the record's conversation, in order."""
    sql = """SELECT num, event FROM memories JOIN traits ON memory = num
             WHERE project = ? AND session = ? AND kind = 'episode' AND (status = 'active' OR num = ?)
             ORDER BY num"""
    return rows(db, sql, record.project, record.session, record.num)


def latest_events(db: Connection, projects: Sequence[int], limit: int, offset: int) -> list[int]:
    """The first active turn of each of the latest events."""
    sql = """SELECT min(num) FROM memories JOIN traits ON memory = num
             WHERE project IN (SELECT value FROM json_each(?)) AND kind = 'episode' AND status = 'active'
                   AND session IS NOT NULL
             GROUP BY event ORDER BY min(at) DESC, event DESC LIMIT ? OFFSET ?"""
    return column(db, sql, each(projects), limit, offset)
