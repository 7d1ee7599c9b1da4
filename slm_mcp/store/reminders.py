"""The queries by which automatic memory picks what to show."""

from collections.abc import Sequence

from slm_mcp.store import links, memories
from slm_mcp.store.database import Connection, each
from slm_mcp.store.memories import IN_PROJECTS, Record

SUMMARY_TAG = "conversation"

_ACTIVE_NOTES = f"{IN_PROJECTS} AND kind != 'episode' AND status = 'active'"
_WEIGHTIEST = "importance DESC, confirmations DESC, coalesce(confirmed, at) DESC, num DESC"
_SUMMARIES = f"kind = 'summary' AND instr(tags, '\"{SUMMARY_TAG}\"')"


def pinned(db: Connection, projects: Sequence[int], limit: int) -> list[Record]:
    where = f"{IN_PROJECTS} AND pinned AND status = 'active' ORDER BY {_WEIGHTIEST} LIMIT ?"
    return list(memories.select(db, where, each(projects), limit))


def weightiest(db: Connection, projects: Sequence[int], kinds: Sequence[str], limit: int) -> list[Record]:
    """Unpinned notes of these kinds, the user's own first."""
    where = (
        f"{_ACTIVE_NOTES} AND kind IN (SELECT value FROM json_each(?)) AND NOT pinned "
        f"ORDER BY source = 'user' DESC, {_WEIGHTIEST} LIMIT ?"
    )
    return list(memories.select(db, where, each(projects), each(kinds), limit))


def last_summary(db: Connection, project: int, besides: str) -> Record | None:
    where = f"{_ACTIVE_NOTES} AND {_SUMMARIES} AND session IS NOT ? ORDER BY at DESC, num DESC"
    return memories.first(db, where, each([project]), besides)


def summary_of(db: Connection, project: int, conversation: str) -> Record | None:
    where = f"project = ? AND session = ? AND {_SUMMARIES} AND status = 'active' ORDER BY num DESC"
    return memories.first(db, where, project, conversation)


def turn(
    db: Connection, project: int, conversation: str, speaker: str, *, last: bool, until: float = float("inf")
) -> Record | None:
    """A speaker's first or last stored turn."""
    order = "DESC" if last else "ASC"
    where = (
        "project = ? AND session = ? AND +kind = 'episode' AND status = 'active' AND speaker = ? AND +at <= ? "
        f"ORDER BY +at {order}, num {order}"
    )
    return memories.first(db, where, project, conversation, speaker, until)


def prompt_before(db: Connection, project: int, moment: float, seconds: float) -> list[Record]:
    """The project's last prompt before `moment`, if it was no longer ago than `seconds`."""
    where = "project = ? AND at BETWEEN ? AND ? AND +kind = 'episode' AND speaker = 'user' ORDER BY at DESC LIMIT 1"
    return list(memories.select(db, where, project, moment - seconds, moment))


def replies(db: Connection, prompt: Record) -> list[Record]:
    """The assistant's turns between a prompt and the next."""
    later = "project = ?1 AND session = ?2 AND +kind = 'episode' AND num > ?3"
    where = f"""{later} AND speaker = 'assistant'
                AND num < coalesce((SELECT min(num) FROM memories WHERE {later} AND speaker = 'user'), 1e18)"""
    return list(memories.select(db, where, prompt.project, prompt.session, prompt.num))


def notes_holding(db: Connection, project: int, terms: Sequence[str], limit: int) -> list[Record]:
    """The project's notes, summaries aside, that hold every term."""
    where = (
        "num IN (SELECT rowid FROM keywords WHERE keywords MATCH ?) AND +kind NOT IN ('episode', 'summary') "
        f"AND status = 'active' ORDER BY pinned DESC, kind = 'fix', {_WEIGHTIEST} LIMIT ?"
    )
    return list(memories.select(db, where, " ".join(f'"{project}:{term}"' for term in terms), limit))


def add_fix(db: Connection, signature: str, memory: int, at: float) -> None:
    sql = "INSERT INTO fixes VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET at = max(at, excluded.at)"
    db.execute(sql, (signature, memory, at))


def last_fix(db: Connection, project: int, signature: str) -> Record | None:
    where = (
        "num IN (SELECT memory FROM fixes WHERE signature = ?1) AND +project = ?2 AND status = 'active' "
        "ORDER BY (SELECT at FROM fixes WHERE signature = ?1 AND memory = num) DESC"
    )
    return memories.first(db, where, signature, project)


def notes_from(db: Connection, turns: Sequence[int]) -> list[int]:
    """The notes that quote any of these turns."""
    derived = memories.by_nums(db, links.sources(db, turns, links.DERIVED))
    return [note.num for note in derived if note.source == "user"]


def still_stored(db: Connection, records: Sequence[Record]) -> bool:
    """Whether none of them has been erased or cut since it was read."""
    now = memories.by_nums(db, [record.num for record in records])
    return [record.digest for record in now] == [record.digest for record in records]


def turns_quoted(db: Connection, nums: Sequence[int]) -> set[int]:
    """The turns from which the user's notes among `nums` were taken."""
    notes = [note.num for note in memories.by_nums(db, nums) if note.source == "user"]
    return {turn for note in notes for turn in links.quoted_turns(db, note)}
