"""How far each source is believed: a Beta distribution, moved only by what others make of its memories."""

from collections.abc import Iterable
from typing import NamedTuple

from slm_mcp.store.database import Connection, column, each, rows, scalar
from slm_mcp.store.memories import Record, fingerprint, first

USER = "user"
REPOSITORY = "repository"
DISTRUSTED = 0.4

UPHELD, CORRECTED, REJECTED = 1.0, -0.25, -1.0
"""Weights of verdicts. A correction weighs little, because true things change too."""


class Belief(NamedTuple):
    alpha: float
    beta: float

    @property
    def mean(self) -> float:
        return self.alpha / (self.alpha + self.beta)


_PRIORS = {USER: Belief(19, 1), "assistant": Belief(16, 4), "import": Belief(16, 4)}
_STRANGER = Belief(7, 3)


class Trust:
    """Every source's trust at one moment."""

    def __init__(self, db: Connection) -> None:
        self._evidence = {source: (good, bad) for source, good, bad in rows(db, "SELECT * FROM trust")}

    def belief(self, source: str) -> Belief:
        prior, (good, bad) = _PRIORS.get(source, _STRANGER), self._evidence.get(source, (0, 0))
        return Belief(prior.alpha + good, prior.beta + bad)

    def of(self, source: str) -> float:
        """From 0 to 1, and never above the user's."""
        return min(self.belief(source).mean, _PRIORS[USER].mean)


def judge(db: Connection, record: Record, judge: str, weight: float) -> None:
    """Replace `judge`'s verdict on a memory. Nobody judges the user, and no source judges itself."""
    earlier = scalar(db, "SELECT weight FROM verdicts WHERE memory = ? AND judge = ?", record.num, judge) or 0
    db.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", (record.num, judge, weight))
    if record.source not in (USER, judge):
        db.execute(
            "INSERT INTO trust VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET good = good + ?2, bad = bad + ?3",
            (record.source, max(weight, 0) - max(earlier, 0), min(earlier, 0) - min(weight, 0)),
        )


def called_wrong(db: Connection, nums: Iterable[int]) -> set[int]:
    """Those of the memories on which the user's word is that they are wrong, or failing that the assistant's."""
    sql = """SELECT memory, weight FROM json_each(?) CROSS JOIN verdicts ON memory = value
             WHERE judge IN ('user', 'assistant') ORDER BY judge = 'user'"""
    return {num for num, weight in dict(rows(db, sql, each(nums))).items() if weight == REJECTED}


def held_note(db: Connection, project: int, text: str) -> Record | None:
    where = "project = ? AND digest = ? AND kind != 'episode' AND status = 'quarantined' AND text = ?"
    return first(db, where, project, fingerprint(text), text)


def sources(db: Connection) -> list[str]:
    """Those that have written notes or been judged."""
    sql = "SELECT source FROM memories WHERE kind != 'episode' UNION SELECT source FROM trust"
    return column(db, sql)
