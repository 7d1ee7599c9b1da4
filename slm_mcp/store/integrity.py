"""Checks that the parts of the store agree with each other."""

from slm_mcp.store import audit, jobs, memories
from slm_mcp.store.database import Connection, column

_DRIFT = {
    "memory {} is missing from the keyword index": """
        SELECT id FROM memories WHERE num NOT IN (SELECT rowid FROM keywords)
    """,
    "the keyword index holds row {}, which is no memory": "SELECT rowid FROM keywords EXCEPT SELECT num FROM memories",
    "memory {} has no vector, and none is queued": f"""
        SELECT id FROM memories WHERE num NOT IN (SELECT memory FROM vectors)
        AND num NOT IN (SELECT target FROM jobs WHERE kind = '{jobs.EMBED}')
    """,
    "memory {} has a vector that is damaged": """
        SELECT id FROM memories JOIN vectors ON memory = num
        WHERE bits NOT IN (0, 2, 4, 8, 32) OR (bits = 0) != (length(data) = 0)
        OR (length(data) - iif(bits IN (2, 4, 8), 3, 0)) % passages
    """,
    "memory {} is active beside a later one with the same key": """
        SELECT id FROM memories old WHERE key IS NOT NULL AND status = 'active' AND EXISTS (
            SELECT 1 FROM memories WHERE project = old.project AND key = old.key AND status = 'active' AND num > old.num
        )
    """,
    "a row of the table {} points at nothing": 'SELECT DISTINCT "table" FROM pragma_foreign_key_check',
}


def problems(db: Connection) -> list[str]:
    # FTS5 checks against the segments that this connection last saw, and only a query makes it look again.
    column(db, "SELECT rowid FROM keywords WHERE keywords MATCH 'a' LIMIT 1")
    if damage := [" ".join(line.split()) for line in column(db, "PRAGMA integrity_check(5)") if line != "ok"]:
        return [f"the file is damaged: {line}" for line in damage]
    altered = [f"the text of memory {id} was changed outside slm" for id in memories.altered(db)]
    drift = [message.format(found) for message, sql in _DRIFT.items() for found in column(db, sql)]
    return audit.problems(db) + altered + drift
