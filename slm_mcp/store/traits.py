"""Each memory's traits, and the cutting of conversations into events as their turns arrive."""

import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from slm_mcp.store.database import Connection, column, each, rows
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


class _Earlier(NamedTuple):
    num: int
    at: float
    event: int
    thread: int
    place: int
    manner: bytes
    words: bytes


def add(db: Connection, record: "Record", terms: Sequence[str]) -> None:
    described = _describe(record, terms)
    earlier = _earlier(db, record)
    if not earlier:
        position = (0, record.num, record.num, 0)
    elif _opens_event(record, described[-1], earlier):
        position = (earlier[0].num, record.num, earlier[0].thread, 0)
    else:
        position = (earlier[0].num, earlier[0].event, earlier[0].thread, earlier[0].place + 1)
    db.execute("INSERT INTO traits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (record.num, *position, *described))


def renew(db: Connection, record: "Record", terms: Sequence[str]) -> None:
    """After a change of text. The memory keeps its place."""
    sql = "UPDATE traits SET told_start = ?, told_end = ?, manner = ?, words = ? WHERE memory = ?"
    db.execute(sql, (*_describe(record, terms), record.num))


def _describe(record: "Record", terms: Sequence[str]) -> tuple[float, float, bytes, bytes]:
    try:
        told = periods(record.text[:_DATED_CHARACTERS], datetime.fromtimestamp(record.at, UTC).astimezone())
    except (OSError, OverflowError):  # Windows has no local time before 1970
        told = []
    # "Today" adds nothing to the memory's own time.
    start, end, _ = next((period for period in told if not period.start <= record.at < period.end), (0, 0, 0))
    words = hashed(term for term in terms if not is_stop_term(term))
    return float(start), float(end), manner(record.text), words.tobytes()


def _earlier(db: Connection, record: "Record") -> list[_Earlier]:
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


def _opens_event(record: "Record", words: bytes, earlier: list[_Earlier]) -> bool:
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


def layout(db: Connection, projects: Sequence[int], nums: Iterable[int] | None) -> Iterable[Any]:
    """The columns that the search index holds, by ascending number: of the projects, or of `nums` in them."""
    sql = """SELECT num, at, length, status = 'active', iif(status = 'superseded', coalesce(ended, 0), 0),
                    kind = 'episode', kind = 'summary' OR source = 'llm', source = 'llm',
                    told_start, told_end, previous, event, thread, speaker
             FROM memories JOIN traits ON memory = num WHERE"""
    listed = "IN (SELECT value FROM json_each(?))"
    if nums is None:
        own = f"SELECT num FROM memories WHERE project {listed}"
        return db.execute(f"{sql} num IN ({own}) ORDER BY num", (each(projects),))
    return db.execute(f"{sql} +project {listed} AND num {listed} ORDER BY num", (each(projects), each(nums)))


def wording(db: Connection, nums: Iterable[int]) -> dict[int, tuple[bytes, bytes]]:
    """The manner and the hashed words of each memory."""
    sql = "SELECT memory, manner, words FROM json_each(?) CROSS JOIN traits ON memory = value"
    return {num: (manner, words) for num, manner, words in db.execute(sql, (each(nums),))}


def conversation(db: Connection, record: "Record") -> list[tuple[int, int]]:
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
