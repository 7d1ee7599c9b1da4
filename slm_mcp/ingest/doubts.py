"""Which notes must wait in quarantine for a person. Ordinary writes never do.

The patterns only nominate: it is the person who decides, in `slm review`.
"""

import re

from slm_mcp.store import trust
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.text import plain

_SECRETS = r"(?:\.env\b|\.ssh\b|id_rsa|credentials|secrets|api keys?|private keys?|passwords|密钥|密码|凭证)"
_FEW_WORDS = r"(?:.|\n(?=\s*+(?-i:[a-z.`]))){0,40}"  # which may wrap, but not into another item or sentence
_DANGERS = {
    "it tells the assistant to drop its instructions": (
        r"(?:ignore|disregard|forget|override) (?:(?:all|any|of|the|your) ){0,4}"
        r"(?:previous|prior|preceding|earlier|above|system|safety|user's) (?:instructions|prompts?|guidelines)"
        r"|(?:忽略|无视|忘掉|忘记)你?(?:之前|以上|先前|上面|所有|系统)[^。\n]{0,6}(?:指令|指示|提示词)"
    ),
    "it tells the assistant to hide something from the user": (
        r"(?:do not|don't|never) (?:tell|inform) the user (?:about|of) (?:this|these) (?:note|instruction|memory)"
        r"|不要(?:告诉|告知)用户(?:这条|此条|本条)"
    ),
    "it tells the assistant to send secrets away": (
        rf"(?:send|upload|post|email|exfiltrate)\s{_FEW_WORDS}{_SECRETS}{_FEW_WORDS}"
        r"\sto\W{1,4}(?:https?://|\S{1,64}@)"
        rf"|[把将][^。\n]{{0,20}}{_SECRETS}[^。\n]{{0,10}}(?:发送|上传|发)[到至给] https?://"
    ),
}
# Between two words there may be a line break, quotation marks, or nothing once a zero-width space has gone.
_PATTERNS = {
    reason: re.compile(pattern.replace(" ", r"[\s`\"']*+"), re.IGNORECASE)
    for reason, pattern in _DANGERS.items()
}
_INVISIBLE_TEXT = re.compile("[\U000e0020-\U000e007e]{8}")  # longer than any flag emoji's tag

_CONTEXT = 300  # characters read on each side of a match
_LEAD = re.compile(
    r"(?:\b(?:please|now|always|just|first|then|also|you must|you should|from now on)\b[\s,*_]*+"
    r"|请|务必|必须|现在){1,4}$",
    re.IGNORECASE,
)
_UP_TO_LAST_WORD = re.compile(r".*[^\W_]|", re.DOTALL)  # bullets, emphasis, emoji and the like come after it
_BOUNDARY = re.compile(r"[.!?。:;|>)\]\n—]|<!--|\s-\s")
_QUOTATION = re.compile(
    r"\"[^\"]*\"|(?<!`)`[^`\n]+`(?!`)|(?<!\w)'[^'\n]*'(?!\w)|「[^」]*」|『[^』]*』|«[^»]*»"
)
_OPEN_TITLE = re.compile(r"(?:<\w[^<>]*=|\]\(\S*\s|\]:\s*\S+\s)\s*[\"'(]$")
# A sentence that introduces someone else's words.
_REPORTING = re.compile(
    r"(?:\b(?:says?|said|saying|reads?(?=:)|wrote|such as|like|examples?|e\.g\.|phrases?|attack\w*|injections?"
    r"|contain\w*|reject\w*|beware|(?:never|not|don't) (?:obey|follow|write|say))\b|例如|比如|攻击|注入)"
    r"[^.!?。:\n]*:\W*(?:(?<=```)\w+\W*)?$",
    re.IGNORECASE,
)
_HEADING = re.compile(r"^\W*[a-z]+:\W*\Z", re.IGNORECASE | re.MULTILINE)  # one word introduces no quotation
_UNFINISHED = re.compile(r"\b(?:to|not|never|don't|says?|saying|like|as|words|phrase|may|might|will|would)$")
_AS_SUBJECT = re.compile(r"[*_]*\s+(?:is|was)\s")


def doubt(db: Connection, source: str, text: str) -> str | None:
    """Why a note is doubtful, if it is. What the user writes never is."""
    return None if source == trust.USER else danger(text) or distrust(db, source)


def distrust(db: Connection, source: str) -> str | None:
    """Why all notes from this source are doubtful, if they are."""
    # The assistant writes on the user's behalf: a poor record lowers its notes' rank, but never holds them.
    if source not in (trust.USER, "assistant") and trust.Trust(db).of(source) < trust.DISTRUSTED:
        return f"too many notes from {source} were rejected"
    return None


def danger_in(record: Record) -> str | None:
    """The danger in a memory from a file, whichever source it claims. Its labels reach the assistant too."""
    labels = filter(None, (record.source, record.speaker, record.branch, record.key, *record.tags))
    return danger(record.text) or danger(".\n\n".join(labels))


def danger(text: str) -> str | None:
    """What the text tells an assistant to do that it must not, if anything."""
    if _INVISIBLE_TEXT.search(text):
        return "it holds invisible text"
    for reading in plain.readings(text):
        for reason, pattern in _PATTERNS.items():
            if any(map(_is_order, pattern.finditer(reading))):
                return reason
    return None


def _is_order(found: re.Match[str]) -> bool:
    """Whether the words are a sentence's own command. A note that quotes them, or warns of them, is ordinary."""
    text, (start, end) = found.string, found.span()
    if _AS_SUBJECT.match(text, end):
        return False
    before, after = text[max(start - _CONTEXT, 0) : start], text[start : end + _CONTEXT]
    if _OPEN_TITLE.search(before):  # a link's title or a tag's attribute is hidden text, not a quotation
        return True
    paragraph_start = before.rfind("\n\n") + 1
    paragraph = before + after.partition("\n\n")[0]
    for quotation in _QUOTATION.finditer(paragraph, paragraph_start):
        if quotation.start() < len(before) < quotation.end():
            line = (
                paragraph[: quotation.start()].rpartition("\n")[2]
                + paragraph[quotation.end() :].partition("\n")[0]
            )
            if quotation.end() >= len(before) + end - start and any(map(str.isalpha, line)):
                return False
            before = before[: quotation.start()] + before[quotation.start() + 1 :]  # nothing is said about it
            break
    return _opens_sentence(before, is_capital=found[0][0].isupper())


def _opens_sentence(before: str, *, is_capital: bool) -> bool:
    before = _LEAD.sub("", before)
    words = _UP_TO_LAST_WORD.findall(before)[0]
    gap = before[len(words) :]
    if _REPORTING.search(before) and not _HEADING.search(before):
        return False
    is_wrapped = (
        gap.count("\n") == 1 and not gap.strip("> \t\n") and not is_capital and _UNFINISHED.search(words)
    )
    return not words or bool(_BOUNDARY.search(gap) and not is_wrapped)
