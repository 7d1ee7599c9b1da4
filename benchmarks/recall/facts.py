"""Facts about made-up systems, drawn from the wordings in benchmarks/data. Targets and distractors are worded alike."""

import json
import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")
Json = dict[str, Any]

_PER_NAME = 4
_UNRECORDED = 2
SMALL_TALK = {
    "en": (
        "The meeting began late because the projector would not start.",
        "Several people asked for shorter agendas in future.",
        "Nobody had objections to the holiday plan for the summer.",
        "We spent a while on the hiring pipeline and on interview training.",
        "The design review was put off until the mock-ups are ready.",
        "Support saw fewer complaints than in the month before.",
    ),
    "zh": (
        "会议因为投影仪故障推迟开始。",
        "几位同事希望以后的议程更短一些。",
        "大家对暑期的休假安排没有异议。",
        "我们花了一些时间讨论招聘和面试培训。",
        "设计评审要等原型做完再进行。",
        "客服收到的投诉比上个月少。",
    ),
}


@cache
def wordings(name: str) -> Json:
    """`name` is training, development or test."""
    return dict(json.loads((Path(__file__).parent.parent / "data" / f"facts-{name}.json").read_bytes()))


class Fact(NamedTuple):
    entity: str
    attribute: Json
    value: str
    text: str
    question: str
    paraphrase: str  # it avoids the words by which the statements name the attribute


class Facts:
    """One store's supply. Two attributes, never the first, are kept out of it, so that they can be asked in vain."""

    def __init__(self, data: Json, language: Language, chance: random.Random) -> None:
        self._chance = chance
        self.names: list[str] = chance.sample(data["names"][language], len(data["names"][language]))
        self.people: list[str] = data["people"][language]
        first, *others = (attribute[language] for attribute in data["attributes"])
        chance.shuffle(others)
        self.unrecorded, self.recorded = others[:_UNRECORDED], [first, *others[_UNRECORDED:]]

    def __iter__(self) -> Iterator[Fact]:
        """Four about each name, which is then used up, so that a fact has distractors of its entity and attribute."""
        while self.names:
            name = self.names.pop()
            yield from (self.about(name, each) for each in self._chance.sample(self.recorded, _PER_NAME))

    def about(self, name: str, attribute: Json, value: str | None = None) -> Fact:
        value = value or self._chance.choice(self.values(attribute))
        texts = (self._chance.choice(attribute[form]) for form in ("statements", "questions", "paraphrases"))
        return Fact(name, attribute, value, *(text.format(e=name, v=value) for text in texts))

    def values(self, attribute: Json) -> list[str]:
        return self.people if attribute["values"] == "people" else attribute["values"]

    def changed(self, fact: Fact) -> Fact:
        """Another value, in a wording drawn afresh."""
        others = [value for value in self.values(fact.attribute) if value != fact.value]
        return self.about(fact.entity, fact.attribute, self._chance.choice(others))
