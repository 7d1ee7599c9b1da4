"""Made-up facts about made-up services, in English and Chinese. Targets and distractors are worded alike."""

import random
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

Language = Literal["en", "zh"]


class Wording(NamedTuple):
    statements: tuple[str, str]
    question: str
    paraphrase: str  # it avoids the words by which the statements name the attribute


class Attribute(NamedTuple):
    value: Callable[[random.Random, Language], str]
    en: Wording
    zh: Wording


def _word(chance: random.Random) -> str:
    return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3)).title()


def _person(chance: random.Random, language: Language) -> str:
    if language == "en":
        return _word(chance)
    return chance.choice("王李张刘陈杨黄赵吴周") + "".join(
        chance.sample("伟芳娜敏静磊洋艳勇杰娟涛超霞刚平辉玲", 2)
    )


def _number(low: int, high: int) -> Callable[[random.Random, Language], str]:
    return lambda chance, _: str(chance.randint(low, high))


ATTRIBUTES = (
    Attribute(
        _person,
        Wording(
            ("The owner of {e} is {v}.", "{e} is owned by {v}."), "Who owns {e}?", "Who is in charge of {e}?"
        ),
        Wording(("{e}的负责人是{v}。", "{e}由{v}负责。"), "{e}的负责人是谁？", "{e}归谁管？"),
    ),
    Attribute(
        _number(1024, 9999),
        Wording(
            ("{e} listens on port {v}.", "The port of {e} is {v}."),
            "Which port does {e} use?",
            "Which TCP number do I connect to for {e}?",
        ),
        Wording(("{e}监听端口{v}。", "{e}的端口是{v}。"), "{e}用哪个端口？", "连接{e}时冒号后面填几？"),
    ),
    Attribute(
        _number(100, 999),
        Wording(
            ("The timeout of {e} is {v} seconds.", "{e} times out after {v} seconds."),
            "What is the timeout of {e}?",
            "How long does {e} wait before giving up?",
        ),
        Wording(
            ("{e}的超时时间是{v}秒。", "{e}在{v}秒后超时。"), "{e}的超时时间是多少？", "{e}最多等多久就放弃？"
        ),
    ),
    Attribute(
        lambda chance, _: ".".join(str(chance.randint(1, 30)) for _ in range(3)),
        Wording(
            ("{e} runs version {v}.", "The version of {e} is {v}."),
            "Which version of {e} do we run?",
            "Which release of {e} is installed?",
        ),
        Wording(("{e}的版本是{v}。", "{e}使用版本{v}。"), "{e}是什么版本？", "{e}装的是哪一版？"),
    ),
    Attribute(
        lambda chance, _: (
            f"{chance.choice(['eu', 'us', 'ap'])}-{_word(chance).lower()}-{chance.randint(1, 9)}"
        ),
        Wording(
            ("The region of {e} is {v}.", "{e} is hosted in region {v}."),
            "Which region is {e} in?",
            "Where in the world do the servers of {e} stand?",
        ),
        Wording(
            ("{e}的部署区域是{v}。", "{e}部署在{v}区域。"), "{e}部署在哪个区域？", "{e}的机器放在什么地方？"
        ),
    ),
    Attribute(
        _number(100, 999),
        Wording(
            ("The upload limit of {e} is {v} MB.", "{e} has an upload limit of {v} MB."),
            "What is the upload limit of {e}?",
            "How big a file can I send to {e}?",
        ),
        Wording(
            ("{e}的上传上限是{v}MB。", "{e}的上传上限设为{v}MB。"),
            "{e}的上传上限是多少？",
            "{e}最大能传多大的文件？",
        ),
    ),
)
OWNER = ATTRIBUTES[0]
UNRECORDED = {
    "en": ("Which licence covers {e}?", "What does {e} cost each month?", "What is my blood type?"),
    "zh": ("{e}采用什么许可证？", "{e}每月花多少钱？", "我的血型是什么？"),
}
DESK = {
    "en": ("{e} sits in room {v}.", "Which room does the owner of {e} sit in?"),
    "zh": ("{e}的工位在{v}房间。", "{e}的负责人的工位在哪个房间？"),
}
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


class Fact(NamedTuple):
    entity: str
    attribute: Attribute
    value: str
    text: str
    question: str
    paraphrase: str


def entity(chance: random.Random, language: Language) -> str:
    if language == "en":
        return _word(chance)
    return "".join(chance.sample("青松白鹭赤霄星河云杉海棠玄武金桂流萤丹枫苍岚碧泉银杏晨曦紫藤", 3)) + "服务"


def fact(chance: random.Random, language: Language, name: str, attribute: Attribute) -> Fact:
    wording, value = attribute.en if language == "en" else attribute.zh, attribute.value(chance, language)
    texts = (chance.choice(wording.statements), wording.question, wording.paraphrase)
    return Fact(name, attribute, value, *(text.format(e=name, v=value) for text in texts))


def facts(chance: random.Random, language: Language) -> Iterator[Fact]:
    """Four about each service, so that every fact has distractors of its entity and of its attribute."""
    seen = set()
    while True:
        if (name := entity(chance, language)) not in seen:
            seen.add(name)
            yield from (fact(chance, language, name, attribute) for attribute in chance.sample(ATTRIBUTES, 4))
