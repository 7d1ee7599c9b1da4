"""The ranker under simulated feedback: 50 signals on some questions, then the mean reciprocal rank on others.

One user marks the labelled evidence. One has a taste that the shipped ranker cannot know: of several results
that say the same, they want the one that gives the command. One marks a result at random.
"""

import random
from collections.abc import Callable, Sequence
from itertools import islice
from statistics import mean
from typing import Any

from benchmarks.lifecycle.bench import Bench, Figures, Json
from benchmarks.recall.facts import Facts, wordings

_SIGNALS, _HELD_OUT, _RUNS = 50, 60, 5
_FORMS = (
    "{text}",
    "As agreed with the team last spring, and as far as I know it still holds: {text}",
    "{text} Check with `svc describe {entity} --all` in ops/services.yaml.",
)

Judge = Callable[[Json, Sequence[Any]], Any]


def run(bench: Bench) -> Figures:
    _, histories = next(bench.histories())
    worlds: dict[str, list[Json]] = {
        "labelled": histories[:_RUNS],
        "taste": [_with_taste(random.Random(seed)) for seed in range(_RUNS)],
    }
    chance = random.Random(bench.options.seed)
    judges: dict[str, Judge] = {
        "true": lambda asked, results: next((r for r in results if r.ref in asked["evidence"]), None),
        "random": lambda asked, results: chance.choice(results) if results else None,
    }
    for world, own in worlds.items():
        for name, judge in judges.items():
            before, after, adopted = zip(
                *(_trial(bench, history, judge, chance) for history in own), strict=True
            )
            yield (
                f"{world}, {name} feedback",
                {"before": mean(before), "after": mean(after), "adopted": f"{sum(adopted)} of {len(own)}"},
            )


def _with_taste(chance: random.Random) -> Json:
    chosen = list(islice(Facts(wordings("development"), "en", chance), _SIGNALS + _HELD_OUT))
    notes = [
        {"text": form.format(text=fact.text, entity=fact.entity.lower()), "ref": f"{n} {place}"}
        for n, fact in enumerate(chosen)
        for place, form in enumerate(_FORMS)
    ]
    chance.shuffle(notes)
    asked = [{"text": fact.question, "evidence": [f"{n} 2"]} for n, fact in enumerate(chosen)]
    return {"memories": notes, "questions": asked}


def _trial(bench: Bench, history: Json, judge: Judge, chance: random.Random) -> tuple[float, float, bool]:
    bench.new_store()
    bench.load(history["memories"])
    questions = chance.sample(history["questions"], len(history["questions"]))
    held_out, given = questions[:_HELD_OUT], 0
    before = _reciprocal_rank(bench, held_out)
    for asked in questions[_HELD_OUT:]:
        if given < _SIGNALS and (chosen := judge(asked, _results(bench, asked))):
            bench("feedback", id=chosen.id)
            given += 1
    bench.idle()
    return before, _reciprocal_rank(bench, held_out), bench("patterns").ranker.adopted


def _results(bench: Bench, asked: Json) -> Sequence[Any]:
    results: Sequence[Any] = bench("recall", query=asked["text"], limit=10, now=asked.get("at")).results
    return results


def _reciprocal_rank(bench: Bench, questions: list[Json]) -> float:
    return mean(
        next(
            (1 / rank for rank, r in enumerate(_results(bench, asked), 1) if r.ref in asked["evidence"]), 0.0
        )
        for asked in questions
    )
