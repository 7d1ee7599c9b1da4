"""Memories as the model is shown them: which may be shown, how they are labelled, and the events they form."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple

from slm_mcp.store import claims, links, memories, traits
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import LLM, Record

RECAP = "recap"
"""The tag that tells a whole conversation's summary from an event's."""


class Event(NamedTuple):
    """A stretch of a conversation, or one note."""

    matches: list[Record]  # those that the search found, best first
    turns: list[Record]
    distilled: list[Record]  # the model's summary and facts, if it has read the turns yet
    recaps: list[Record]  # its summary of the whole conversation


def origins(db: Connection, record: Record) -> list[Record]:
    return memories.by_nums(db, links.targets(db, [record.num], links.DERIVED))


def offshoots(db: Connection, records: Sequence[Record]) -> list[Record]:
    nums = links.sources(db, [record.num for record in records], links.DERIVED)
    return memories.by_nums(db, sorted(nums))


def notes_from(db: Connection, record: Record) -> list[Record]:
    """The notes that quote a turn."""
    found = offshoots(db, [record]) if record.kind == "episode" else []
    return [other for other in found if not other.is_retelling and other.text in record.text]


def are_unchanged(db: Connection, records: Sequence[Record]) -> bool:
    """Whatever was erased, cut or retracted while the model read it must leave no trace in what is stored next."""
    now = memories.by_nums(db, [record.num for record in records])
    return [(one.digest, one.status) for one in now] == [(one.digest, one.status) for one in records]


def _restated(db: Connection, record: Record) -> list[Record]:
    """The other memories that say what this one says: a turn's notes, and what a model's words came from."""
    sources = origins(db, record) if record.is_retelling or record.kind == "summary" else []
    return sources + [note for one in [record, *sources] for note in notes_from(db, one)]


def standing(db: Connection, records: Sequence[Record]) -> list[Record]:
    """Without those through which a retracted or replaced memory would come back."""
    withdrawn = ("retracted", "superseded")
    return [one for one in records if not any(other.status in withdrawn for other in _restated(db, one))]


def is_outdated(db: Connection, record: Record) -> bool:
    """Whether a later note contradicts it."""
    notes = [other for other in _restated(db, record) if other.kind != "episode"]
    return bool(claims.overruled(db, [one.num for one in [record, *notes]]))


def line(record: Record, zone: tzinfo | None, *, outdated: bool = False) -> str:
    when = datetime.fromtimestamp(record.at, zone)
    label = record.speaker or (record.source if record.kind == "episode" else record.kind)
    return f"({when.day} {when:%B %Y}{', outdated' if outdated else ''}) {label}: {record.text}"


def event_turns(db: Connection, record: Record) -> list[Record]:
    """The active turns of the event that `record` is in. Anything but a turn is an event by itself."""
    places = traits.conversation(db, record) if record.kind == "episode" and record.session else []
    own = dict(places).get(record.num)
    return memories.by_nums(db, [num for num, event in places if event == own]) or [record]


def events(db: Connection, ranked: Sequence[Record], limit: int) -> list[Event]:
    """The events of ranked memories, in the order of their best."""
    found: list[Event] = []
    home: dict[int, Event] = {}
    for record in standing(db, ranked):
        if record.num not in home and len(found) < limit:
            turns = standing(db, event_turns(db, record))
            retold = [one for one in offshoots(db, turns) if one.source == LLM and one.status == "active"]
            retold = standing(db, retold)
            recaps = [one for one in retold if RECAP in one.tags]
            found.append(Event([], turns, [one for one in retold if one not in recaps], recaps))
            home |= dict.fromkeys((turn.num for turn in turns), found[-1])
        if record.num in home:
            home[record.num].matches.append(record)
    return found
