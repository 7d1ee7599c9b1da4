"""Fit the ranker, the cross-encoder's blend and the judges, and write the weights that ship.

    python -m benchmarks.recall.fit --work FOLDER SET.jsonl.gz...

Features come from the product's own code, run on real stores. The coding notes are always included.
Weights are also fitted without each fold in turn, for `measure --held-out`. The later stages learn from
rankings by weights that never saw the question, as they will meet in use.
"""

import json
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.recall.bench import Bench, parser
from benchmarks.recall.histories import FOLDS, PROJECT, History, Json, as_query, coined
from benchmarks.recall.training import Gradient, Recipe, fit, listwise, pointwise
from slm_mcp.models.embedder import Embedder
from slm_mcp.retrieval import rereading, succession
from slm_mcp.retrieval.abstention import could_mislead
from slm_mcp.retrieval.arrays import Floats
from slm_mcp.retrieval.candidates import find
from slm_mcp.retrieval.confidence import signals
from slm_mcp.retrieval.features import Columns, matrix
from slm_mcp.retrieval.network import PARTS, WEIGHTS, Network, Weights
from slm_mcp.retrieval.ranking import Ranking, rank
from slm_mcp.text.entities import entities

RANKER = Recipe(members=10, units=16, steps=800, decay=0.005, noise=0.2)
BLEND = Recipe(members=2, units=8, steps=600, decay=0.002, noise=0.05)
ON_SUBJECT = Recipe(members=4, units=16, steps=1200, batch=256, decay=0.001, noise=0.07)
JUDGE = Recipe(members=4, units=8, steps=800, batch=256, decay=0.003, noise=0.1)
PAIRS = Recipe(members=4, units=16, steps=1500, decay=0.0003, noise=0.05)
JUDGES = ("confidence", "answerable", "on_subject", "gate", "replaces")
GENERATED = 0.3  # the weight of the stores of facts, which would else crowd out real histories
KEYWORD_ONLY = 0.15  # the weight of each question's repeat without a model, which keeps that mode usable


@dataclass(frozen=True)
class Example:
    group: str
    fold: int
    names: list[str]
    features: Floats
    labels: Floats
    weight: float


def example(history: History, question: Json, columns: Columns, labels: list[bool], weight: float) -> Example:
    names = sorted(columns)
    features = matrix(columns, names, len(labels))
    return Example(
        history.set.split("-")[0], question["fold"], names, features, np.array(labels, float), weight
    )


def fitted(examples: list[Example], gradient: Gradient, recipe: Recipe) -> list[Network]:
    """A network without each fold, then one with all. A set counts as the root of its size."""
    sizes = Counter(each.group for each in examples)
    networks = []
    for fold in range(FOLDS + 1):
        used = [each for each in examples if each.fold != fold]
        weights = np.array([each.weight / sizes[each.group] ** 0.5 for each in used])
        features, labels = [each.features for each in used], [each.labels for each in used]
        networks.append(fit(used[0].names, features, labels, weights, gradient, recipe))
    return networks


def modes(bench: Bench) -> list[tuple[Embedder | None, float]]:
    return [(bench.embedder, 1.0), (None, KEYWORD_ONLY)]


def ranker_examples(bench: Bench) -> Iterator[Example]:
    for history, loaded in bench.loaded():
        if "updates" in history.name:  # from these it would learn to bury whatever has a later look-alike
            continue
        for embedder, weight in modes(bench):
            with loaded.indexes.use([PROJECT], embedder.id if embedder else None) as (index, db):
                for question in history.questions:
                    if question["evidence"] and (found := find(index, db, embedder, as_query(question))):
                        refs = [loaded.refs[num] for num in found.nums.tolist()]
                        if history.set.startswith("later"):  # which of the two holds is a judge's job
                            refs = [ref.removesuffix("-old") for ref in refs]
                        labels = [ref in question["evidence"] for ref in refs]
                        if share := min(sum(labels) / min(len(question["evidence"]), 10), 1):
                            share *= {"facts": GENERATED, "later": 0.6}.get(history.set.split("-")[0], 1)
                            yield example(history, question, found.columns, labels, weight * share)


def strangers(bench: Bench, history: History) -> list[Json]:
    """Questions from the other sets, which this history cannot answer."""
    group = history.set.split("-")[0]
    others = [q for other in bench.histories if not other.set.startswith(group) for q in other.questions]
    drawn = random.Random(history.set + history.name).choices(
        others, k=len(history.questions) // 5 + 1 if others else 0
    )
    return [question | {"evidence": [], "kind": "stranger"} for question in drawn]


def renamed(history: History) -> Iterator[Json]:
    """Its own short questions, asked of a name that it has never heard of."""
    chance = random.Random(history.set + history.name)
    for question in history.questions:
        text, found = question["text"], entities(question["text"])
        if (
            len(found) == 1
            and len(text) < 120
            and question["kind"] != "prompt"
            and history.set.startswith("notes")
        ):
            yield question | {
                "text": text.replace(found[0].name, coined(chance)),
                "evidence": [],
                "kind": "renamed",
            }


def judge_examples(history: History, question: Json, ranking: Ranking, weight: float) -> dict[str, Example]:
    right = [ranking.records[place].ref in question["evidence"] for place in ranking.order.tolist()]
    # Finding the outdated twin is finding the topic; putting its successor first is a later stage's job.
    first = (ranking.records[int(ranking.order[0])].ref or "").removesuffix("-old") in question["evidence"]
    found, labels = signals(ranking), {}
    is_clear = any(right[:10]) or not question["evidence"]
    if is_clear and could_mislead(ranking, found):
        labels["on_subject"] = any(right[:10])
    if not history.set.startswith(
        "facts"
    ):  # half of their questions are near misses, which real ones are not
        labels["confidence"] = any(right[:5])
        if is_clear:
            labels["answerable"] = any(right[:10])
        if not ranking.read and (first or not question["evidence"]):
            labels["gate"] = first
    emphasis: Callable[[str], float] = lambda job: 4 if job == "gate" and question["kind"] == "prompt" else 1  # noqa: E731
    return {
        job: example(history, question, found, [label], weight * emphasis(job))
        for job, label in labels.items()
    }


def pair_examples(history: History, question: Json, ranking: Ranking, weight: float) -> Iterator[Example]:
    older, newer, columns = succession.pairs(ranking)
    if len(older) and question["evidence"]:
        refs = {place: record.ref for place, record in ranking.records.items()}
        labels = [refs[one] == f"{refs[other]}-old" for one, other in zip(older, newer, strict=True)]
        weight *= (
            GENERATED if history.set.startswith("facts") else 2 if history.set.startswith("later") else 1
        )
        made = example(history, question, columns, labels, weight)
        yield made
        if (is_first := older == ranking.order[0]).any():  # where a mistake changes the answer
            yield replace(
                made, features=made.features[is_first], labels=made.labels[is_first], weight=3 * weight
            )


def later_examples(bench: Bench, rankers: list[Network]) -> dict[str, list[Example]]:
    examples: dict[str, list[Example]] = {job: [] for job in ("blend", *JUDGES)}
    for history, loaded in bench.loaded():
        for embedder, weight in modes(bench):
            for question in [*history.questions, *strangers(bench, history), *renamed(history)]:
                query = as_query(question)
                ranking = rank(loaded.indexes, embedder, query, rankers[question["fold"]], rereading.READ)
                if ranking is None:
                    continue
                examples["replaces"] += pair_examples(history, question, ranking, weight)
                rankings = [ranking]
                if embedder and ranking.candidates.question.foreign < 0.5:
                    rankings.append(read := rereading.read(ranking, bench.reranker, query.text))
                    labels = [read.records[place].ref in question["evidence"] for place in read.read]
                    if any(labels):
                        examples["blend"].append(
                            example(history, question, rereading.verdicts(read), labels, 1)
                        )
                for each in rankings:
                    for job, made in judge_examples(history, question, each, weight).items():
                        examples[job].append(made)
    return examples


def save(weights: Weights) -> None:
    arrays = {
        f"{job}.{part}": getattr(net, part).astype("<f4") for job, net in weights.items() for part in PARTS
    }
    names = json.dumps({job: network.names for job, network in weights.items()}).encode()
    np.savez_compressed(WEIGHTS, names=np.frombuffer(names, np.uint8), **arrays)


def main() -> None:
    bench = Bench(parser(__doc__).parse_args())
    networks = {"ranker": fitted(list(ranker_examples(bench)), listwise, RANKER)}
    for job, examples in later_examples(bench, networks["ranker"]).items():
        recipe = {"blend": BLEND, "on_subject": ON_SUBJECT, "replaces": PAIRS}.get(job, JUDGE)
        networks[job] = fitted(examples, listwise if job == "blend" else pointwise, recipe)
    *folds, whole = ({job: each[fold] for job, each in networks.items()} for fold in range(FOLDS + 1))
    bench.keep_folds(folds)
    save(whole)


if __name__ == "__main__":
    main()
