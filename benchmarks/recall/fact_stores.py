"""Labelled histories made from the training wordings of facts, and from the notes with later ones."""

import json
import random
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice, product

from benchmarks.recall.facts import LANGUAGES, SMALL_TALK, Facts, Language, wordings
from benchmarks.recall.histories import FOLDS, IMPORTED, NOTES, History, Json

_SIZES = {"notes": (1, 12, 40, 140), "updates": (8, 32, 80), "turns": (40,), "documents": (40,)}
_STORES = [(form, size) for form, sizes in _SIZES.items() for size in sizes]
_FACTS_ASKED = 12


def fact_stores() -> Iterator[History]:
    """Stores of like-worded facts in both languages. Each fold has attributes of its own."""
    data = wordings("training")
    for language, fold, (form, size) in product(LANGUAGES, range(FOLDS), _STORES):
        chance = random.Random(f"{language} {fold} {form} {size}")
        supply = Facts(data | {"attributes": data["attributes"][fold::FOLDS]}, language, chance)
        held, asked = _stored_facts(supply, size, chance, form == "updates")
        held = _in_form(held, form, language, chance)
        holder = {ref: memory["ref"] for memory in held for ref in memory.pop("holds", [memory["ref"]])}
        own = [q | {"fold": fold, "evidence": [holder[ref] for ref in q["evidence"]]} for q in asked]
        yield History(f"facts-{language}", f"{fold}-{form}-{size}", held, own)


def later_stores() -> Iterator[History]:
    """Each note is in two stores with its later siblings, and in one of them with its update too."""
    data = json.loads(NOTES.with_name("later-notes.json").read_bytes())
    for language, fold, turn in product(LANGUAGES, range(FOLDS), (0, 1)):
        chance = random.Random(f"{language} {fold} {turn}")
        first, later, asked = [], [], []
        for number, item in enumerate(data[language][fold::FOLDS]):
            ref, is_updated = str(number), number % 2 == turn
            first.append({"ref": f"{ref}-old" if is_updated else ref, "text": item["note"]})
            later += [{"ref": ref, "text": item["update"]}] * is_updated
            later += [{"ref": f"{ref} {n}", "text": text} for n, text in enumerate(item["siblings"])]
            kind = "updated" if is_updated else "standing"
            asked.append({"text": item["question"], "kind": kind, "evidence": [ref], "fold": fold})
        held = _in_form(first + chance.sample(later, len(later)), "notes", language, chance)
        yield History(f"later-{language}", f"{fold}-{turn}", held, asked)


def _stored_facts(
    supply: Facts, size: int, chance: random.Random, updated: bool
) -> tuple[list[Json], list[Json]]:
    facts = list(islice(supply, size))
    asked: list[Json] = []
    for place in chance.sample(range(size), min(size, _FACTS_ASKED)):
        fact, evidence = facts[place], [str(place)]
        has = [other.attribute for other in facts if other.entity == fact.entity]
        lacking = chance.choice([each for each in supply.recorded + supply.unrecorded if each not in has])
        kind, stranger = chance.choice(
            [
                ("unknown-name", supply.about(chance.choice(supply.names), fact.attribute)),
                ("unknown-attribute", supply.about(fact.entity, lacking)),
            ]
        )
        asked += [
            {"text": fact.question, "kind": "plain", "evidence": evidence},
            {"text": fact.paraphrase, "kind": "paraphrase", "evidence": evidence},
            {"text": stranger.question, "kind": kind, "evidence": []},
        ]
    held = [{"ref": str(place), "text": fact.text} for place, fact in enumerate(facts)]
    olds = chance.sample(list(enumerate(facts)), size * 2 // 3) if updated else []
    earlier = [{"ref": f"{place}-old", "text": supply.changed(fact).text} for place, fact in olds]
    # Of two wordings of a fact the earlier is the outdated one, wherever they fall.
    held = chance.sample(earlier + held, len(earlier) + size)
    outdated = {note["ref"] for note in earlier}
    for note in held:
        ref = note["ref"].removesuffix("-old")
        note["ref"] = f"{ref}-old" if f"{ref}-old" in outdated else ref
        outdated.discard(note["ref"])
    return held, asked


def _in_form(facts: list[Json], form: str, language: Language, chance: random.Random) -> list[Json]:
    """As notes, as turns among small talk, or five to a document of it."""
    talk = SMALL_TALK[language]
    if form == "turns":
        chatter = [{"ref": f"talk {n}", "text": chance.choice(talk)} for n in range(len(facts))]
        return [turn | {"session": "talk"} for turn in chance.sample(facts + chatter, 2 * len(facts))]
    if form == "documents":
        groups = [facts[start : start + 5] for start in range(0, len(facts), 5)]
        texts = ([fact["text"] for fact in group] + chance.choices(talk, k=30) for group in groups)
        facts = [
            {
                "ref": group[0]["ref"],
                "holds": [fact["ref"] for fact in group],
                "text": " ".join(chance.sample(text, len(text))),
            }
            for group, text in zip(groups, texts, strict=True)
        ]
    gap = timedelta(minutes=chance.choice([5, 90, 2000]))
    return [fact | {"at": (IMPORTED - gap * (len(facts) - n)).isoformat()} for n, fact in enumerate(facts)]
