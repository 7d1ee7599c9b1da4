"""Notes that give a value to the same subject. Which of them holds is worked out on reading, so it is never stale."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from slm_mcp.store import memories, trust
from slm_mcp.store.database import Connection, column, each, rows
from slm_mcp.store.memories import IN_PROJECTS, Record
from slm_mcp.store.usage import DAY
from slm_mcp.store.working_trees import are_apart
from slm_mcp.text.claims import Claim

_LATEST = 16  # rivals read for a subject, of the user's and of the others'
_FLOOD = 3  # different values for one subject in a day


class Stated(NamedTuple):
    at: float  # when it was last said
    num: int
    id: str
    source: str
    value: int
    denied: bool
    is_change: bool

    def contradicts(self, other: Stated) -> bool:
        if self.value == other.value:
            return self.denied != other.denied
        return not (self.denied or other.denied)


class Conflict(NamedTuple):
    """Another active note says otherwise, and is the one to go by."""

    num: int
    id: str
    is_newer: bool  # if not, it holds because it is the user's


_STATED = """
    SELECT max(at, coalesce(confirmed, at)), num, id, source, value, denied, is_change
    FROM claims CROSS JOIN memories ON num = memory WHERE status = 'active' AND
"""


# Two machines edited one note before they met. The later edit holds.
_FORKED = """
    SELECT own.num, other.num, other.id FROM json_each(?) CROSS JOIN memories own ON own.num = value
    CROSS JOIN memories other ON other.replaces = own.replaces AND +other.project = own.project
    WHERE own.status = 'active' AND other.status = 'active' AND (other.recorded, other.id) > (own.recorded, own.id)
    ORDER BY other.recorded
"""


def put(db: Connection, record: Record, claim: Claim) -> None:
    subject, value = memories.fingerprint(claim.subject), memories.fingerprint(claim.value.casefold())
    db.execute(
        "INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            record.num,
            record.project,
            subject,
            value,
            claim.denied,
            claim.is_change,
            record.source == trust.USER,
        ),
    )


def subjects(db: Connection, records: Iterable[Record]) -> list[int]:
    sql = "SELECT subject FROM claims WHERE memory IN (SELECT value FROM json_each(?))"
    return column(db, sql, each(record.num for record in records))


def oppose(db: Connection, values: dict[Record, str]) -> bool:
    """Record a judgement that notes give these values to one subject. A claim that rules have read is kept."""
    subject = next(iter(subjects(db, values)), memories.fingerprint(next(iter(values)).id))
    for note, value in values.items():
        db.execute(
            "INSERT OR IGNORE INTO claims VALUES (?, ?, ?, ?, 0, 0, ?)",
            (
                note.num,
                note.project,
                subject,
                memories.fingerprint(value.casefold()),
                note.source == trust.USER,
            ),
        )
    return len(set(subjects(db, values))) == 1


def remove(db: Connection, memory: int) -> None:
    db.execute("DELETE FROM claims WHERE memory = ?", (memory,))


def rivals(db: Connection, memory: int) -> list[int]:
    """The active notes that contradict this one, newest first."""
    return [
        other.num for own, others in _contests(db, [memory]) for other in others if other.contradicts(own)
    ]


def overruled(db: Connection, nums: Iterable[int]) -> dict[int, Conflict]:
    """Those of the memories that a conflicting note prevails over."""
    nums = list(nums)
    forks = rows(db, _FORKED, each(nums))
    found = {num: Conflict(later, id, True) for num, later, id in forks if not are_apart(db, num, later)}
    for own, others in _contests(db, nums):
        against = (one for one in others if one.contradicts(own) and not are_apart(db, own.num, one.num))
        if winner := next((other for other in against if _prevails(db, other, own, others)), None):
            found[own.num] = Conflict(winner.num, winner.id, winner > own)
    return found


def contested(db: Connection, projects: Sequence[int]) -> list[int]:
    """The notes, newest first, whose subject has been given more than one value, or that may be one of two edits."""
    sql = f"""
        SELECT memory FROM claims WHERE (project, subject) IN (
            SELECT project, subject FROM claims WHERE {IN_PROJECTS} GROUP BY project, subject
            HAVING min(value) != max(value) OR min(denied) != max(denied)
        ) UNION SELECT num FROM memories INDEXED BY memories_by_predecessor
        WHERE replaces IS NOT NULL AND status = 'active' AND {IN_PROJECTS} ORDER BY 1 DESC
    """
    return column(db, sql, each(projects), each(projects))


def _contests(db: Connection, nums: Iterable[int]) -> Iterable[tuple[Stated, list[Stated]]]:
    """Each active claim that shares its subject, with the latest claims on that subject, newest first."""
    shared = """
        SELECT project, subject, json_group_array(memory) FROM claims own
        WHERE memory IN (SELECT value FROM json_each(?)) AND EXISTS (
            SELECT 1 FROM claims WHERE project = own.project AND subject = own.subject AND memory != own.memory
        ) GROUP BY project, subject
    """
    latest = (
        f"{_STATED} claims.project = ? AND subject = ? AND by_user = ? ORDER BY memory DESC LIMIT {_LATEST}"
    )
    for project, subject, members in rows(db, shared, each(nums)):
        others = [Stated(*row) for by_user in (0, 1) for row in rows(db, latest, project, subject, by_user)]
        others.sort(reverse=True)
        for row in rows(db, f"{_STATED} memory IN (SELECT value FROM json_each(?))", members):
            yield Stated(*row), others


def _prevails(db: Connection, one: Stated, other: Stated, everyone: list[Stated]) -> bool:
    """The newer does, but the user's word yields only to the user's, or to a credible report of a change."""
    older, newer = sorted((one, other))
    if older.source != trust.USER or newer.source == trust.USER:
        return one is newer
    said = {said.value for said in everyone if said.source == newer.source and said.at > newer.at - DAY}
    credible = (
        newer.is_change and len(said) <= _FLOOD and trust.Trust(db).of(newer.source) >= trust.DISTRUSTED
    )
    return one is (newer if credible else older)
