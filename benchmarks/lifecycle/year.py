"""Years of daily use, with no maintenance but the daemon's own.

Each day brings a conversation of 20 turns and two notes, and five memories are used: mostly recent ones, and
one of any age. The texts are real turns, which start over when they run out.
"""

import itertools
import random

from benchmarks.lifecycle.bench import Bench, Figures
from slm_mcp.store import memories, usage, vectors

_TURNS, _USES = 20, 5
_KINDS = ("note", "fact", "fix", "decision", "task")
_REPORTED = (90, 180, 365, 545, 730, 910, 1095)
_LASTING = (
    {"text": "never run migrations against prod"},
    {"text": "Public functions have docstrings", "kind": "convention"},
    {"text": "The wiki is at wiki.internal", "pin": True},
)


def run(bench: Bench) -> Figures:
    chance = random.Random(bench.options.seed)
    _, histories = next(bench.histories())
    turns = itertools.cycle(memory for history in histories for memory in history["memories"])
    lasting = [bench("remember", **note).id for note in _LASTING]
    for day in range(1, _REPORTED[-1] + 1):
        bench.now += usage.DAY
        bench.load(
            {"text": turn["text"], "speaker": turn.get("speaker"), "session": f"day {day}"}
            for turn in itertools.islice(turns, _TURNS)
        )
        for surface in ("cli", "mcp"):
            bench("remember", surface, text=f"Day {day}, by {surface}: an item", kind=chance.choice(_KINDS))
        with bench.engine.store.read() as db:
            last = memories.last_num(db)
            recent = [
                max(last - int(chance.expovariate(1 / 150)), len(lasting) + 1) for _ in range(_USES - 1)
            ]
            used = memories.by_nums(db, [*recent, chance.randint(len(lasting) + 1, last)])
        for record in used:
            bench("show", id=record.id)
        bench.idle()
        if day in _REPORTED:
            yield f"day {day}", _state(bench, lasting)


def _state(bench: Bench, lasting: list[str]) -> dict[str, object]:
    done = bench("maintain")
    with bench.engine.store.read() as db:
        faded = vectors.precisions(db, [record.num for record in memories.by_ids(db, lasting)])
    return {
        **done.tiers,
        "left to compress": done.compressed,
        "share of 32-bit size": done.vector_bytes / done.full_vector_bytes,
        "pins and rules faded": len(faded),
        "store MB": bench.engine.store.size() / 1e6,
    }
