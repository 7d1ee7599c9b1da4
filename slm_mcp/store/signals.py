"""What the user made of search results, in learning.db."""

import numpy as np

from slm_mcp.maths.pairwise import Signal
from slm_mcp.store.database import Connection, rows

_KEPT = 500


def add(db: Connection, search: str, memory: str, layout: int, signal: Signal) -> None:
    """A later word on the same result of the same search replaces an earlier one, unless it is weaker."""
    db.execute(
        "INSERT INTO signals VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (search, memory) DO UPDATE SET weight = excluded.weight WHERE abs(excluded.weight) >= abs(weight)",
        (
            *(search, memory, layout, signal.place, signal.weight),
            *(array.astype("<f4").tobytes() for array in (signal.scores, signal.features)),
        ),
    )
    db.execute(
        "DELETE FROM signals WHERE num IN (SELECT num FROM signals ORDER BY num DESC LIMIT -1 OFFSET ?)",
        (_KEPT,),
    )


def of_layout(db: Connection, layout: int) -> list[Signal]:
    """Oldest first. Those from a ranker with other features mean nothing now."""
    sql = "SELECT scores, features, place, weight FROM signals WHERE layout = ? ORDER BY num"
    return [
        Signal(
            np.frombuffer(scores, "<f4"), np.frombuffer(features, "<f4").reshape(len(scores) // 4, -1), *rest
        )
        for scores, features, *rest in rows(db, sql, layout)
    ]
