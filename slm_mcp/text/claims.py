"""Entity, attribute and value, read from a short note that plainly states one. Anything less certain gives none."""

import re
import unicodedata
from typing import NamedTuple

from slm_mcp.text.english import STOP_WORDS
from slm_mcp.text.rivals import choice
from slm_mcp.text.terms import HAN, terms

MAX_LENGTH = 300
_UNIT_WORDS = 3


class Claim(NamedTuple):
    entity: str
    attribute: str
    value: str
    denied: bool = False  # "do not use tabs"
    is_change: bool = False  # the note itself says that it used to be otherwise

    @property
    def subject(self) -> str:
        """Equal for "staging's port is 1" and "staging uses port 2", whatever the order of the words."""
        words = _PARTICLES.sub(" ", f"{self.entity} {self.attribute}").split()
        # One letter may be a name ("plan A"), though it is also a stop word.
        named = [word for word in words if word.lower() not in _FILLER or word == "A"]
        return " ".join(sorted({term for word in named for term in terms(word)}))


_FILLER = frozenset("the a an of for on in at to as our we i it its this now currently current new".split())  # noqa: SIM905
_PARTICLES = re.compile("我们|现在|目前|当前|已经|[的已了]")
_LABEL = re.compile(r"^(?:(?:update|correction|note|decision|actually|fyi|更新|更正|注意|备注)[:,] ?)", re.I)
# Words that make a rule firmer without changing what it is about.
_EMPHASIS = re.compile(
    r"^(?:from now on,? |please |以后|今后|请|一律)+"
    r"| (?:in|for) (?:this|our|the) (?:repo|repository|project|codebase)\b",
    re.I,
)
_REASON = re.compile(
    r" (?:because|since|so that|instead of|rather than) |,? not (?=\S+$)|, (?:and )?never (?=(?:use )?\S+$)"
    r"|,?(?:因为|而不是|不再)"
)
_SENTENCE_END = re.compile(r"[.!;](?: |$)|[。\n]")
_UNSURE = re.compile(
    r"\?|\b(?:if|when|unless|maybe|might|may|could|would|will|was|were|also|too|and|or|but|used to|sometimes"
    r"|another|one of|either|both)\b|如果|可能|也许|曾经|以前|之前|或者|之一|[也还吗和]",
    re.I,
)
_CHANGE = re.compile(r"\b(?:now|no longer|anymore|update|correction|actually)\b|现在|更新|更正|不再", re.I)
_FORMER = re.compile(rf" from \S+(?: \S+)?(?= to )|从 ?[^ {HAN}]+ ?(?=[改换迁切调升])", re.I)
_STATEMENT = re.compile(
    r"(?P<left>.*?)(?:(?:^| )(?:(?:has|have|is|are|been|now|currently|always|should|must) )*"
    r"(?P<denied>(?:do not|don't|does not|doesn't|never|no longer) )?"
    r"(?:(?P<moves>(?:moved|switched|changed|migrated|upgraded|raised|lowered|bumped) to)"
    r"|(?P<uses>uses?|using|prefers?|runs on|runs|listens on|lives in)|set to|is now|are now|is|are|=) "
    r"|(?:现在|目前|已经|已)*(?P<denied_zh>不要|不再|禁止|别)?"
    r"(?:(?P<moves_zh>(?:改|换|迁移|切换|调整|升级|变更)[为成到用])|(?P<uses_zh>使用|采用|运行在|监听|(?<![应费调作信通])用(?![户例于途量]))"
    r"|设置为|设为|(?<![不但于])是)了? ?)(?P<right>.+)",
    re.I,
)
# Verbs that name an attribute, each with the plain statement that says the same.
_NOW = r"(?:(?:now|currently) )?"
_VERBS = [
    (re.compile(form, re.I), plain)
    for form, plain in {
        rf"(.+?) is {_NOW}owned by (.+)": r"the owner of \1 is \2",
        rf"(.+?) is {_NOW}(maintain|manag)ed by (.+)": r"the \2er of \1 is \3",
        rf"(.+?) is {_NOW}led by (.+)": r"the lead of \1 is \2",
        rf"(.+?) {_NOW}times out after (.+)": r"the timeout of \1 is \2",
        rf"(.+?) is {_NOW}(?:hosted|deployed|located) in (region|zone) (\S+)": r"the \2 of \1 is \3",
        rf"(.+?) {_NOW}has an? (.+?) of (\d.*)": r"the \2 of \1 is \3",
        r"(.+?)(?:现在|目前)?改?由(.{2,12})负责了?": r"\1的负责人是\2",
        r"(.+?)在?(\d+ ?.{1,2})后超时": r"\1的超时时间是\2",
    }.items()
]
_WORD = re.compile(rf"[{HAN}]+|[^\s{HAN}]+")
_LITERAL = re.compile(
    r"(?=.*\d)[\w.:/@%+-]+|\w+://\S+|[\w.-]+@[\w.-]+|(?:mon|tues|wednes|thurs|fri|satur|sun)days?", re.I
)
_UNIT = re.compile(
    r"ms|(?:milli)?seconds?|minutes?|hours?|days?|weeks?|[kmgt]i?b|percent|毫?秒|分钟|小时|[天周个次]", re.I
)
# Things of which an entity has one at a time, so that a second value is a rival and not an addition.
_SINGLE = frozenset(
    terms(
        "port version owner lead maintainer manager name address url host hostname domain region zone branch timeout "
        "limit size deadline email phone editor shell theme language database license licence path directory folder "
        "bucket colour color city birthday timezone codename id prefix format level day time"
    )
)
_SINGLE_ZH = re.compile(
    "(?:端口号?|版本号?|负责人|名字|名称|地址|域名|区域|分支|时间|上限|大小|日期|邮箱|电话|编辑器|语言|数据库|路径|目录|颜色|城市|生日|时区|代号)$"
)


def claim(text: str) -> Claim | None:
    if len(text) > MAX_LENGTH:
        return None
    plain = unicodedata.normalize("NFKC", text).replace("`", "").replace("’", "'")
    sentence = _SENTENCE_END.split(_LABEL.sub("", plain))[0]
    sentence = _EMPHASIS.sub("", sentence)
    reason = _REASON.search(sentence, 4)
    sentence = re.sub(
        r" (?:now|anymore)$", "", _FORMER.sub("", sentence[: reason.start()] if reason else sentence)
    )
    sentence = next(
        (verb.expand(same) for form, same in _VERBS if (verb := form.fullmatch(sentence))), sentence
    )
    found = None if _UNSURE.search(sentence) else _STATEMENT.fullmatch(sentence.strip(" ,"))
    if not found:
        return None
    moves, uses, denied = (bool(found[name] or found[f"{name}_zh"]) for name in ("moves", "uses", "denied"))
    read = _read(found["left"].strip(), _WORD.findall(found["right"]), uses or moves)
    return read and read._replace(denied=denied, is_change=moves or bool(_CHANGE.search(plain)))


def _read(left: str, right: list[str], chooses: bool) -> Claim | None:
    """`chooses` is set for verbs such as "uses", after which the attribute is named beside the value, if at all."""
    if not right or right[0].lower() in ("not", "no", "never"):
        return None
    chosen = [(place, found) for place, word in enumerate(right) if (found := choice(word))]
    literals = [place for place, word in enumerate(right) if _LITERAL.fullmatch(word)]
    if len(literals) == 1:
        return _measured(left, right, literals[0], chooses)
    if chooses and not literals and len(chosen) == 1:
        place, (family, name) = chosen[0]
        return Claim(" ".join([left, *right[:place], *right[place + 1 :]]).strip(), family, name)
    entity, attribute = _split(left)
    is_name = len(right) <= 3 and not STOP_WORDS.intersection(word.lower() for word in right)
    # "The port is closed" and "the owner is away" describe the thing; they do not say which it is.
    is_state = (
        right[0].islower()
        and right[0].isalpha()
        and not re.search(r"\b(?:favou?rite|default|preferred)\b", left)
    )
    is_state |= (len(right[0]) > 4 and bool(re.match(f"[{HAN}]", right[0]))) or right[-1].endswith("的")
    if entity and is_name and (not is_state or chosen) and _is_single(attribute):
        return Claim(entity, attribute, " ".join(right))
    return None


def _measured(left: str, right: list[str], place: int, chooses: bool) -> Claim | None:
    """A claim whose value is a number, a version, an address or the like."""
    end = place + 1 + bool(right[place + 1 :] and _UNIT.fullmatch(right[place + 1]))
    value, around = " ".join(right[place:end]), " ".join(right[:place] + right[end:])
    if not chooses:
        entity, attribute = _split(left)
        if around and not (place == 0 and len(right) - end <= _UNIT_WORDS and _is_single(attribute)):
            return None
        # "Requests per minute" is part of what is measured: a limit per hour is another fact.
        return Claim(entity, f"{attribute} {around}".strip(), value) if left else None
    if not around and not _is_single(_split(left)[1]) and not value.isdigit():
        return None  # one may use both S3 and EC2
    return Claim(left, around, value) if around else Claim(*_split(left), value)


def _split(phrase: str) -> tuple[str, str]:
    """The entity and the attribute in "the port of staging", "staging's port" and "the staging port"."""
    phrase = re.sub(r"^the ", "", phrase, flags=re.I)
    if found := re.fullmatch(r"(.+?) (?:of|for) (?:the )?(.+)", phrase):
        return found[2], found[1]
    if found := re.fullmatch(r"(.+)(?:'s |的)(.+)", phrase) or re.fullmatch(r"(.+) (\S+)", phrase):
        return found[1].strip(), found[2]
    if found := _SINGLE_ZH.search(phrase):
        return phrase[: found.start()], found[0]
    return phrase, ""


def _is_single(attribute: str) -> bool:
    return bool(_SINGLE.intersection(terms(attribute)[-1:]) or _SINGLE_ZH.search(attribute))
