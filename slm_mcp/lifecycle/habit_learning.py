"""Gathering sightings: from tool calls as they are captured, and from the user's words once they are stored."""

import contextlib
import threading
from collections.abc import Sequence

from slm_mcp.ingest.policy.statements import statements
from slm_mcp.lifecycle import sightings
from slm_mcp.lifecycle.patterns import BRIEFED
from slm_mcp.lifecycle.sightings import Choice
from slm_mcp.store import facts, habits, jobs, memories
from slm_mcp.store.database import Store
from slm_mcp.store.habits import CORRECTION, Sighting, Way
from slm_mcp.store.memories import Record
from slm_mcp.store.schema import Unreadable

_BATCH = 500
_SAME_CORRECTION = 0.6  # the share of terms in common
_READ_UP_TO = "words read up to"


def of_tool_call(choices: Sequence[Choice], way: Way, call: str, at: float) -> list[Sighting]:
    """`call` names the tool call, so that reading a transcript twice counts it once."""
    occasion = f"{memories.fingerprint(call):x}"
    return [Sighting(choice.topic, choice.name, occasion, way, True, at) for choice in choices]


class Reader:
    """Follows the store, and notes what the user's turns and notes show."""

    def __init__(self, store: Store, learning: Store) -> None:
        self._store, self._learning = store, learning
        self._lock = threading.Lock()
        self._read: int | None = None
        self._saved = 0

    def note(self, project: int, seen: Sequence[Sighting]) -> None:
        """Record what tool calls showed. A damaged learning.db must not stop a conversation from being saved."""
        if seen:
            with contextlib.suppress(Unreadable), self._learning.write() as db:
                habits.add(db, project, seen)

    def step(self) -> bool:
        """Read one batch, and say whether there was one."""
        with self._lock:
            with self._store.read() as db:
                newest = memories.last_num(db)
            if self._read is None:
                with self._learning.read() as db:
                    self._read = self._saved = facts.get(db, _READ_UP_TO) or 0
            if self._read == newest:
                return False
            start = self._read if self._read < newest else 0  # the store was started afresh
            end = min(start + _BATCH, newest)
            with self._store.read() as db:
                records = habits.users_words(db, start, end)
            for record in records:
                if seen := _choices(record) or self._correction(record):
                    with self._learning.write() as db:
                        habits.add(db, record.project, seen)
            if (
                abs(end - self._saved) >= _BATCH
            ):  # reading again is harmless, and cheaper than a write each time
                with self._learning.write() as db:
                    facts.put(db, _READ_UP_TO, end)
                self._saved = end
            self._read = end
            return True

    def _correction(self, record: Record) -> list[Sighting]:
        telling = sightings.objection(record.text) if record.kind == "episode" else None
        if not telling:
            return []
        with self._learning.read() as db:
            groups = {
                seen.occasion: seen.choice for seen in habits.of_projects(db, [record.project], CORRECTION)
            }
        if record.id in groups:
            return []
        with self._store.read() as db:
            earlier = memories.by_ids(db, groups)
        alike = (
            other
            for other in earlier
            if _overlap(telling, sightings.objection(other.text)) >= _SAME_CORRECTION
        )
        group = next((groups[other.id] for other in alike), record.id)
        return [Sighting(CORRECTION, group, record.id, "remark", False, record.at)]


def _choices(record: Record) -> list[Sighting]:
    choices = sightings.in_remark(record.text)
    lasts = bool(choices) and (record.kind in BRIEFED or bool(statements(record.text)))
    # A turn that states a rule is kept as a note too, and the note is what the user can edit or retract.
    if lasts and record.kind == "episode":
        return []
    way: Way = "rule" if lasts else "remark"
    return [Sighting(topic, name, record.id, way, favoured, record.at) for topic, name, favoured in choices]


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other)


def refile(store: Store, learning: Store) -> bool:
    """Have sightings follow the memories that went to another project, if that is owed."""
    with store.read() as db:
        owed = jobs.waiting(db, jobs.REFILE_HABITS, -1)
    if not owed:
        return False
    with store.write() as db, learning.write() as learnt:
        now = {record.id: record.project for record in memories.by_ids(db, habits.cited(learnt))}
        for project in owed:
            habits.refile(learnt, project, now)
        jobs.finish(db, jobs.REFILE_HABITS, owed)
    return True


def unlearn_erased(store: Store, learning: Store) -> None:
    """Drop whatever came from a memory that is gone."""
    if not learning.path.exists():
        return
    with learning.read() as db:
        cited = habits.cited(db)
    with store.read() as db:
        gone = set(cited) - {record.id for record in memories.by_ids(db, cited)}
    if gone:
        with learning.write() as db:
            habits.remove_citing(db, gone)
        learning.rewrite()
