"""One pass of upkeep over the whole store, in steps of a few milliseconds.

Each step is a transaction of its own that is harmless to repeat, so a pass can be killed anywhere.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from slm_mcp.lifecycle import ageing, consolidation, habit_learning
from slm_mcp.store import facts, memories, usage
from slm_mcp.store.database import Store

_SCANNED = 200
_PAGES = 64
_LAST_PASS = "maintained"


@dataclass
class Pass:
    """`today` is the clock's time, and `until` the moment that ageing is counted to."""

    store: Store
    learning: Store
    today: float
    until: float
    compressed: int = 0
    revived: int = 0
    gathered: int = 0
    memories: Counter[int] = field(default_factory=Counter)  # by the bits of their vectors
    vector_bytes: int = 0
    passages: int = 0

    def steps(self) -> Iterator[tuple[str, int, int]]:
        """Yields its progress: a label, the part done and the whole."""
        with self.store.read() as db:
            last = memories.last_num(db)
        for done, gathered in consolidation.consolidate(self.store):
            self.gathered += gathered
            yield "consolidating", done, last
        done = 0
        while (done := self._age(done)) > 0:
            yield "ageing", min(done, last), last
        habit_learning.unlearn_erased(self.store, self.learning)
        with self.store.write() as db:
            facts.put(db, _LAST_PASS, self.today)
        while self.store.shrink(_PAGES):
            yield "freeing space", last, last

    def _age(self, after: int) -> int:
        """Returns the last number of the batch, or 0 if there was none."""
        with self.store.read() as db:
            worn = usage.wear_after(db, after, _SCANNED)
            moves = ageing.Ageing(db, self.today, self.until).misplaced(worn)
        if not worn:
            return 0
        if moves:
            with self.store.write() as db:  # decided again in here, since one may have been used meanwhile
                down, up = ageing.settle(db, [wear.num for wear, _ in moves], self.today, self.until)
            self.compressed += down
            self.revived += up
        with self.store.read() as db:
            for bits, count, passages, size in usage.vector_bytes(db, worn[0].num, worn[-1].num):
                self.memories[bits] += count
                self.passages += passages
                self.vector_bytes += size
        return worn[-1].num


def last_pass(store: Store) -> float:
    with store.read() as db:
        return facts.get(db, _LAST_PASS) or 0.0
