"""Natural Memory's ten kinds of case, through `remember` and `recall` with default settings.

No language model reads the results, so a case is passed when the first result holds the answer. The cases of
one kind share stores, in which each is a distractor for the others.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from benchmarks.lifecycle.bench import Bench, Figures
from benchmarks.recall.facts import LANGUAGES, SMALL_TALK, Fact, Facts, Language, wordings

_FAR = {"en": "What is my blood type?", "zh": "我的血型是什么？"}
_DESK = {
    "en": ("{e} sits in room {v}.", "Which room does the owner of {e} sit in?"),
    "zh": ("{e}的工位在{v}房间。", "{e}的负责人的工位在哪个房间？"),
}


class World:
    """One project. Each method is a kind of case: it fills the project, and yields whether each case passed."""

    def __init__(self, bench: Bench, chance: random.Random, language: Language, faults: Counter[str]) -> None:
        self._bench, self._chance, self._language, self._faults = bench, chance, language, faults
        self._supply = Facts(wordings(bench.options.wordings), language, chance)
        self._facts = iter(self._supply)
        bench.new_project()

    def _save(self, text: str, **options: object) -> str:
        self._bench.now += 600
        id: str = self._bench("remember", text=text, **options).id
        return id

    def _fill(self, count: int) -> dict[str, Fact]:
        chosen = list(islice(self._facts, count))
        self._chance.shuffle(chosen)
        return {self._save(fact.text): fact for fact in chosen}

    def _ask(self, question: str) -> list[Any]:
        results: list[Any] = self._bench("recall", query=question).results
        return results

    def _is_first(self, question: str, id: str) -> bool:
        return [result.id for result in self._ask(question)[:1]] == [id]

    def _among(self, count: int) -> Iterator[bool]:
        return (self._is_first(fact.question, id) for id, fact in self._fill(count).items())

    def one_fact(self) -> Iterator[bool]:
        return self._among(1)

    def distractors_32(self) -> Iterator[bool]:
        return self._among(33)

    def distractors_128(self) -> Iterator[bool]:
        return self._among(129)

    def conflicting_update(self) -> Iterator[bool]:
        """A third each by id, by key, and by merely stating another value."""
        olds = list(islice(self._facts, 48))
        keys = [f"k{place}" if place % 3 == 1 else None for place in range(len(olds))]
        ids = [self._save(old.text, key=key) for old, key in zip(olds, keys, strict=True)]
        updated = [
            self._save(
                self._supply.changed(old).text, key=keys[place], replaces=None if place % 3 else ids[place]
            )
            for place, old in enumerate(olds)
        ]
        for old, old_id, new_id in zip(olds, ids, updated, strict=True):
            results = self._ask(old.question)
            is_stale = any(result.id == old_id and not result.marks for result in results)
            self._faults["outdated value shown unlabelled"] += is_stale
            self._faults["outdated value first"] += [result.id for result in results[:1]] == [old_id]
            yield [result.id for result in results[:1]] == [new_id] and not is_stale

    def multi_hop(self) -> Iterator[bool]:
        """Both links of the chain must be among the results."""
        desk, question = _DESK[self._language]
        supply, owner = self._supply, self._supply.recorded[0]
        others = [fact for fact in islice(self._facts, 80) if fact.attribute is not owner]
        for fact in others:
            self._save(fact.text)
        names = [*dict.fromkeys(fact.entity for fact in others), *supply.names[:5]]
        people = self._chance.sample(supply.people, len(names))
        owners = [supply.about(name, owner, person) for name, person in zip(names, people, strict=True)]
        first = [self._save(owner.text) for owner in owners]
        second = {
            person: self._save(desk.format(e=person, v=self._chance.randint(100, 999)))
            for person in sorted(people)
        }
        for fact, id in zip(owners, first, strict=True):
            found = self._ask(question.format(e=fact.entity))
            yield {id, second[fact.value]} <= {result.id for result in found}

    def unknown_fact(self) -> Iterator[bool]:
        """Recall must abstain: on an unknown service, an unrecorded attribute of a known one, or a far topic."""
        for fact in self._fill(32).values():
            stranger = self._supply.about(self._chance.choice(self._supply.names), fact.attribute)
            unrecorded = [self._supply.about(fact.entity, each).question for each in self._supply.unrecorded]
            yield not self._ask(self._chance.choice([stranger.question, *unrecorded, _FAR[self._language]]))

    def random_position(self) -> Iterator[bool]:
        """The facts are turns at random places in one conversation of small talk."""
        chosen = list(islice(self._facts, 40))
        texts = [fact.text for fact in chosen] + self._chance.choices(SMALL_TALK[self._language], k=80)
        self._chance.shuffle(texts)
        self._bench.load({"text": text, "session": "talk", "speaker": "user"} for text in texts)
        for fact in chosen:
            yield [result.text for result in self._ask(fact.question)[:1]] == [fact.text]

    def long_context(self) -> Iterator[bool]:
        """Each note is 60 sentences of small talk, with five facts somewhere inside."""
        held = []
        for _ in range(10):
            inside = [next(islice(self._facts, 3, None)) for _ in range(5)]
            sentences = [fact.text for fact in inside] + self._chance.choices(
                SMALL_TALK[self._language], k=60
            )
            self._chance.shuffle(sentences)
            id = self._save(" ".join(sentences))
            held += [(fact, id) for fact in inside]
        return (self._is_first(fact.question, id) for fact, id in held)

    def paraphrase(self) -> Iterator[bool]:
        return (self._is_first(fact.paraphrase, id) for id, fact in self._fill(32).items())

    def delete_then_ask(self) -> Iterator[bool]:
        """Half are erased and half retracted. Each is found first, so that its absence means something."""
        stored = self._fill(100)
        gone = list(stored)[:50]
        found = {id for id in gone if id in [result.id for result in self._ask(stored[id].question)]}
        self._bench("forget", ids=gone[:25])
        for id in gone[25:]:
            self._bench("retract", id=id)
        for id in gone:
            is_back = any(stored[id].text in result.text for result in self._ask(stored[id].question))
            self._faults["erased value returned"] += is_back
            yield id in found and not is_back


KINDS: tuple[Callable[[World], Iterator[bool]], ...] = (
    World.one_fact,
    World.distractors_32,
    World.distractors_128,
    World.conflicting_update,
    World.multi_hop,
    World.unknown_fact,
    World.random_position,
    World.long_context,
    World.paraphrase,
    World.delete_then_ask,
)


def run(bench: Bench) -> Figures:
    each = (bench.options.size or 1000) // len(LANGUAGES)
    faults: Counter[str] = Counter()
    total = []
    for kind in KINDS:
        if bench.options.only in kind.__name__:
            shares = {language: _share(bench, kind, language, each, faults) for language in LANGUAGES}
            total += shares.values()
            yield kind.__name__, shares
    yield "overall", {"passed": sum(total) / len(total), "cases": each * len(total), **faults}


def _share(
    bench: Bench,
    kind: Callable[[World], Iterator[bool]],
    language: Language,
    count: int,
    faults: Counter[str],
) -> float:
    bench.new_store()
    chance = random.Random(f"{bench.options.seed} {kind.__name__} {language}")
    worlds = (kind(World(bench, chance, language, faults)) for _ in range(count))
    return sum(islice(chain.from_iterable(worlds), count)) / count
