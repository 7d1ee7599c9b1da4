"""A project's conversations as a person browses them: those that hooks reported, and imported ones too."""

from typing import NamedTuple

from slm_mcp.store import memories
from slm_mcp.store.database import Connection, rows, scalar
from slm_mcp.store.injections import Occasion
from slm_mcp.store.memories import Record

_OWN = "num IN (SELECT num FROM memories WHERE project = ? AND session = ?) AND status = 'active'"
# Dated by the memory stored last, which the index on sessions names without a visit to the other rows.
_DATED = """
    SELECT id, max(at) FROM (
        SELECT session AS id, at FROM memories WHERE num IN (
            SELECT max(num) FROM memories WHERE project = ?1 AND session IS NOT NULL GROUP BY session
        )
        UNION ALL SELECT conversation, max(at) FROM injections
        WHERE conversation IN (SELECT id FROM conversations WHERE project = ?1) GROUP BY conversation
    ) GROUP BY id ORDER BY 2 DESC, id
"""


class Given(NamedTuple):
    at: float
    occasion: Occasion
    agent: str
    memory: int


def dated(db: Connection, project: int) -> list[tuple[str, float]]:
    """Each conversation's id and the time of its last activity, newest first."""
    return rows(db, _DATED, project)


def turns(db: Connection, project: int, session: str, limit: int) -> list[Record]:
    where = f"{_OWN} AND kind = 'episode' ORDER BY at, num LIMIT ?"
    return list(memories.select(db, where, project, session, limit))


def count_turns(db: Connection, project: int, session: str) -> int:
    count: int = scalar(
        db, f"SELECT count(*) FROM memories WHERE {_OWN} AND kind = 'episode'", project, session
    )
    return count


def notes(db: Connection, project: int, session: str) -> list[Record]:
    return list(memories.select(db, f"{_OWN} AND kind != 'episode' ORDER BY at, num", project, session))


def given(db: Connection, project: int, session: str) -> list[Given]:
    sql = """
        SELECT at, occasion, agent, memory FROM injections JOIN conversations ON id = conversation
        WHERE id = ? AND project = ? ORDER BY at, injections.rowid
    """
    return [Given(*row) for row in rows(db, sql, session, project)]
