"""Tell a passphrase from a remark about one: "the password is purple monkey dishwasher", but not "is too short".

Either is plain words, so the words of remarks are listed, and a run of others is taken for a passphrase.
"""

import re
from itertools import takewhile

from slm_mcp.text.english import BASE_FORMS, STOP_WORDS

ORDINARY = re.compile(
    r"\w+(?:ed|ing|ly|ble|ive|less|tion|ory|al|ent)|none|null|nil|true|false|undefined|str|string|bytes|int|any"
    r"|bool|boolean|text|varchar|yes|no|not|ok|okay|fine|good|bad|wrong|right|(?:in)?correct|(?:in)?valid|empty"
    r"|blank|weak|strong|long|short|set|unset|reset|same|there|here|gone|lost|hidden|shown|known|unknown|old"
    r"|new|(?:in)?secure|(?:un)?safe|plain|plaintext|public|private|random|stale|unique|simple|below|above"
    r"|bcrypt|scrypt|necessary|temporary|broken|forgotten|what|it|this|that|input|value|data|todo|default",
    re.I,
)
"""Words that describe a secret and are not one."""

_REMARKS = re.compile(
    r"(?:pass(?:word|phrase|code)|secret|token|key|hash|salt|char(?:acter)?|digit|letter|symbol|number|byte|bit"
    r"|word|length|case|field|form|prompt|arg(?:ument)?|param(?:eter)?|option|flag|variable|var|env|config|file"
    r"|user(?:name)?|admin|account|login|auth|server|client|side|database|db|vault|manager|keychain|error|check"
    r"|test|policy|rule|minimum|maximum|min|max|part|type|name|time|day|week|month|year|use|need|return|raise"
    r"|fail|match|enter|see|ask|work|read|write|put|clear|hard|easy|fast|slow|far|way|pretty|super|quite|bug|\d+"
    r"|specific|responsibility|owner|team|job|problem|issue|protection|security|storage|entry|prefix|suffix"
    r"|one|two|three|four|five|six|seven|eight|nine|ten|twelve|(?:argon|sha|md|pbkdf|base|utf|aes)-?\d+\w*)(?:e?s)?",
    re.I,
)
_GRAMMAR = STOP_WORDS | frozenset(
    """
    always never now still already often sometimes usually either neither every another several less least
    inside outside within without under over via per using behind between across against like unlike near
    somewhere elsewhere something nothing anything whatever enough almost rather even ever maybe perhaps yet
    must may should today tomorrow yesterday up down out off
    """.split()  # noqa: SIM905
)
_NEXT_CLAUSE = "and|but|or|so|if|unless|because|since|for|until|when|which|then|as|please|btw|thanks"
_WORD = r"[^\W_⺀-\uffef][^\W⺀-\uffef]{0,30}+(?:['’-][^\W⺀-\uffef]{1,30}+){0,5}+"
_WORDS = re.compile(rf"{_WORD}(?: {{1,2}}(?!(?:{_NEXT_CLAUSE})\b){_WORD}){{1,24}}+", re.I)
_ENDS_CLAUSE = re.compile(r"[.,;!)\"'”]*+(?:\s|\Z)|[⺀-\uffef]")
_SUPPOSES = re.compile(r"\b(?:if|when|whether|unless|once|until)(?: \w{1,20}){0,4} \Z", re.I)

_HAN = re.compile(r"[一-鿿]{1,40}+(?: [一-鿿]{1,40}+){0,12}+(?=[，。；！、,.;!）)]|\s|\Z)")
_HAN_REMARK = re.compile(
    "^(?:[否不没在用由从被把和与跟按经以对为给要会能可很最太这那哪他她它你空请]|通过|一[个种样串组次]|我们)"
    "|[的了吗呢吧啊么时位项中里后前错]$|什么|多少|怎么|如何"
    "|密[码钥文]|口令|明文|加密|解密|哈希|散列|随机|默认|初始|必[填须需选]|可选|[有无]效|正确|错误|安全|敏感|机密"
    "|字[符母段]|数字|长度|大小写|组[合成]|格式|规则|参数|变量|配置|文件|数据|环境|系统|服务|用户|账[号户]|管理"
    "|登[录陆]|验证|认证|校验|输入|存[储放]|保[存护密]|生成|设置|修改|重置|找回|过期|临时|动态|固定|唯一|相同|一致"
    "|简单|复杂|信息|问题|凭[证据]|生日|手机|身份|[学工]号|至少|位[数以及]|以[上下内]|需要|使用|提供|发送|运维|统一|核心|重要"
)


def passphrase_end(text: str, name: int, start: int) -> int | None:
    """Where the passphrase at `start` ends, if it is one. `name` is where the word "password" stands."""
    if han := _HAN.match(text, start):
        return han.end() if len(han[0]) >= 4 and not _HAN_REMARK.search(han[0]) else None
    phrase = _WORDS.match(text, start)
    if not phrase or not _ENDS_CLAUSE.match(text, phrase.end()):
        return None
    opening = takewhile(lambda word: word.replace("'", "") not in _GRAMMAR, phrase[0].lower().split())
    is_odd = [not _is_remark(word) for word in opening]
    if is_odd and is_odd[0]:
        return phrase.end() if sum(is_odd) >= 2 else None
    # "is correct horse battery staple", but not "if the password is correct open the door"
    return phrase.end() if sum(is_odd) >= 3 and not _SUPPOSES.search(text, max(0, name - 60), name) else None


def _is_remark(word: str) -> bool:
    """An ending such as -ed says little of a word as short as "red"."""
    describes = ORDINARY.fullmatch(word) and word not in ("red", "bed", "king", "ring", "fly")
    return bool(describes or word in BASE_FORMS or _REMARKS.fullmatch(word) or "_" in word)
