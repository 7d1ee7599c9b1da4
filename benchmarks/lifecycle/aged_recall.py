"""What ageing a random 80% of a store costs in recall@10, and whether an exact phrase still finds each memory."""

import random
from collections import defaultdict
from datetime import UTC, datetime
from statistics import mean

from benchmarks.lifecycle.bench import Bench, Figures, Json
from slm_mcp.retrieval.question import foreign_share
from slm_mcp.store import memories, vectors

_AGED = 0.8
_PHRASES, _PHRASE_WORDS = 40, 8
# Each stage lowers the precision of the one before, as time would. Every aged memory gets one of the widths.
_STAGES = {"8, 4, 2 bits": (8, 4, 2) * 4, "a quarter forgotten": (8, 4, 2, 8, 4, 2, 8, 4, 2, 0, 0, 0)}


def run(bench: Bench) -> Figures:
    for name, histories in bench.histories():
        scores: dict[str, list[float]] = defaultdict(list)
        for history in histories:
            bench.new_store()
            chance = random.Random(bench.options.seed)
            bench.load(history["memories"])
            scores["fresh"] += _scores(bench, history)
            bench("maintain")
            scores["with gists"] += _scores(bench, history)
            with bench.engine.store.read() as db:
                last = memories.last_num(db)
            aged = chance.sample(range(1, last + 1), int(last * _AGED))
            for stage, widths in _STAGES.items():
                _compress(bench, {num: widths[place % len(widths)] for place, num in enumerate(aged)})
                scores[stage] += _scores(bench, history)
            scores["exact phrase"] += _phrases(bench, history, aged, chance)
        yield (
            name,
            {stage: mean(found) for stage, found in scores.items()} | {"questions": len(scores["fresh"])},
        )


def _compress(bench: Bench, wanted: dict[int, int]) -> None:
    with bench.engine.store.write() as db:
        held = vectors.precisions(db, wanted)
        vectors.compress(db, {num: bits for num, bits in wanted.items() if bits < held.get(num, 32)})


def _refs(bench: Bench, query: str, at: str | None = None) -> set[str]:
    now = at or datetime.fromtimestamp(bench.now, UTC).isoformat()
    return {result.ref for result in bench("recall", query=query, limit=10, now=now).results}


def _scores(bench: Bench, history: Json) -> list[float]:
    """The job loop does not run here, so being found revives nothing."""
    return [
        len(_refs(bench, asked["text"], asked.get("at")) & set(asked["evidence"]))
        / min(len(set(asked["evidence"])), 10)
        for asked in history["questions"]
    ]


def _phrases(bench: Bench, history: Json, aged: list[int], chance: random.Random) -> list[float]:
    """Runs of words that only one memory holds, from memories of every tier."""
    with bench.engine.store.read() as db:
        records = memories.by_nums(db, aged[:_PHRASES])
    found, texts = [], [" ".join(memory["text"].lower().split()) for memory in history["memories"]]
    for record in records:
        words, gap = (
            (record.text.split(), " ") if foreign_share(record.text) < 0.3 else (list(record.text), "")
        )
        size = _PHRASE_WORDS * (1 if gap else 3)
        start = chance.randint(0, max(len(words) - size, 0))
        phrase = gap.join(words[start : start + size])
        if sum(phrase.lower() in text for text in texts) == 1:
            # Without quotation marks a question is answered, not looked for.
            found.append(float(record.ref in _refs(bench, f'"{phrase}"' if phrase[-1] in "?？" else phrase)))
    return found
