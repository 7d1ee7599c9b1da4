"""Which memories were handed to which conversation."""

from typing import Literal, NamedTuple

from slm_mcp.store.database import Connection, column, each, rows

Occasion = Literal["briefing", "prompt", "file", "error"]


class Injection(NamedTuple):
    at: float
    occasion: Occasion
    ids: list[str]


def add(db: Connection, conversation: str, agent: str, injection: Injection) -> None:
    db.execute(
        "INSERT INTO injections SELECT ?, ?, num, ?, ? FROM memories WHERE id IN (SELECT value FROM json_each(?))",
        (conversation, agent, injection.occasion, injection.at, each(injection.ids)),
    )


def shown(db: Connection, conversation: str, agent: str, since: float) -> set[int]:
    sql = "SELECT memory FROM injections WHERE conversation = ? AND agent = ? AND at >= ?"
    return set(column(db, sql, conversation, agent, since))


def latest(db: Connection, project: int) -> Injection | None:
    sql = """
        SELECT injections.at, occasion, id FROM injections JOIN memories ON num = memory
        WHERE (conversation, injections.at) = (
            SELECT conversation, at FROM injections JOIN conversations ON id = conversation
            WHERE project = ? ORDER BY injections.rowid DESC LIMIT 1
        )
    """
    found = rows(db, sql, project)
    return Injection(found[0][0], found[0][1], [id for _, _, id in found]) if found else None


def prune(db: Connection, before: float) -> None:
    db.execute("DELETE FROM injections WHERE at < ?", (before,))
