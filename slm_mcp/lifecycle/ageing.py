"""Sorting memories into tiers by their retention, and keeping their vectors at the precision of the tier."""

from bisect import bisect_right
from collections.abc import Sequence

from slm_mcp.ingest.policy.statements import statements
from slm_mcp.maths.retention import retention, strength, tier
from slm_mcp.store import jobs, memories, usage, vectors
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Kind
from slm_mcp.store.trust import Trust
from slm_mcp.store.usage import Wear

_STANDING: tuple[Kind, ...] = ("rule", "convention", "preference")
_SALIENT: tuple[Kind, ...] = ("correction", "fix")  # learnt the hard way
# S₀. An unused turn keeps some vector for about a year of work, a note for two or three, a task for two months.
_WEEKS: dict[Kind, int] = {"task": 2, "episode": 14, "summary": 14, "decision": 52, "correction": 52}
_NOTE_WEEKS = 26
_RULE_LENGTH = 1000


class Ageing:
    """Retention at the moment `until`. It follows from timestamps alone, so one pass or a hundred agree.

    Only days of work on a project count, so that a holiday erases nothing. Nobody knows what the days
    after `today` will bring, so those all count.
    """

    def __init__(self, db: Connection, today: float, until: float) -> None:
        self._db = db
        self._today, self._until = usage.day_of(today), usage.day_of(until)
        self._trust = Trust(db)
        self._days: dict[int, list[int]] = {}

    def strength(self, wear: Wear) -> float:
        base = 7 * _WEEKS.get(wear.kind, _NOTE_WEEKS)
        return strength(base, wear.uses, wear.importance, wear.confirmations, wear.kind in _SALIENT)

    def retention(self, wear: Wear) -> float:
        if wear.is_active and (wear.pinned or wear.kind in _STANDING):
            return 1.0
        kept = retention(self._idle_days(wear), self.strength(wear), self._trust.of(wear.source))
        return 1.0 if wear.bits == 32 > tier(kept).bits and self._reads_as_rule(wear) else kept

    def _idle_days(self, wear: Wear) -> int:
        if wear.project not in self._days:
            self._days[wear.project] = usage.active_days(self._db, wear.project)
        days, last = self._days[wear.project], usage.day_of(wear.last)
        worked = bisect_right(days, min(self._until, self._today)) - bisect_right(days, last)
        return max(worked, 0) + max(self._until - max(self._today, last), 0)

    def _reads_as_rule(self, wear: Wear) -> bool:
        """Few people give a kind to "never run migrations against prod"."""
        if not wear.is_active or wear.kind in ("episode", "summary", "task"):
            return False
        text = memories.by_nums(self._db, [wear.num])[0].text[:_RULE_LENGTH]
        return any(statement.kind in ("rule", "preference") for statement in statements(text))

    def misplaced(self, worn: Sequence[Wear]) -> list[tuple[Wear, int]]:
        """Those whose vectors are at the wrong precision, each with the right one."""
        return [(wear, bits) for wear in worn if (bits := tier(self.retention(wear)).bits) != wear.bits]


def settle(db: Connection, nums: Sequence[int], today: float, until: float) -> tuple[int, int]:
    """Move memories to their tiers. Returns how many went down, and how many are queued to go up."""
    moves = Ageing(db, today, until).misplaced(usage.wear_of(db, nums))
    down = {wear.num: bits for wear, bits in moves if bits < wear.bits}
    lowered = vectors.compress(db, down) if down else 0
    for wear, bits in moves:
        if bits > wear.bits:  # lost bits can only come from the text
            jobs.queue(db, jobs.EMBED, wear.num, today)
    return lowered, len(moves) - len(down)
