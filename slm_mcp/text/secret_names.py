"""Find values that are secret because of what they are called: `DB_PASSWORD=...`, "the token is ..."."""

import re
from collections.abc import Iterator

from slm_mcp.text.passphrases import ORDINARY, passphrase_end

Span = tuple[int, int]
MASK = "[redacted]"

_CUES = ("pass", "pwd", "secret", "token", "key", "credential", "auth", "密", "口令", "令牌", "秘钥", "私钥")
_KEY_KINDS = (
    "api|access|secret|private|signing|encryption|master|license|licence|account|app|auth|client|admin"
    "|service|session|subscription|deploy|role"
)
_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd)|密码|密碼|口令"
_OTHER = rf"secret|token|credentials?|(?:{_KEY_KINDS})[ _.-]?key|(?<![a-z])auth|密钥|密鑰|秘钥|私钥|令牌"
# Only these may follow the word: `token_count` and `password_file` name no secret.
_QUALIFIER = r"(?:[_-]?(?:base|value|prod|production|dev|staging|test|live|old|new|data|\d{1,2})){0,2}"
_NAME = re.compile(
    rf"(?:(?P<password>{_PASSWORD})|{_OTHER}|(?-i:(?<=[A-Z]_)KEY)){_QUALIFIER}"
    r"(?:(?![a-z0-9_])|(?<![ -~]))",
    re.I | re.ASCII,
)
_ASSIGNS = re.compile(
    r"""(?:\\?["'`]\]?|\*\*)?[ \t]{0,40}(?::[ ]?(?:str|string|String)[ ]?=|:=|=>|=(?!=)|:(?!:)|：)"""
    r"(?:\*\*(?= ))?[ \t]{0,40}"
)
_SAYS = re.compile(
    r"(?: (?:for|of|on|to|in)(?: [\w.@'-]{1,40}){1,4}?)?"
    r"(?: (?:is|was|will be|should be)(?: now| still| just| set to)?| (?:changed |set )?to|'s):? "
    r"| ?(?:就是|是|为|為|[改换设][成为]|设置[成为])[:： ]{0,2}",
    re.I,
)
_CHANGES = re.compile(r"\b(?:chang|updat|switch|(?:re)?set)\w{0,4}(?: [\w'-]{1,20}){0,4} \Z", re.I)
_FLAG = re.compile(r"(?<![\w-])--?[\w-]{0,40}\Z")
_QUOTED = re.compile(
    r"""[bru]?(?:\\"([^"\n]{1,4000}?)\\"|"((?:[^"\\\n]|\\.){1,4000}+)"|'([^'\n]{1,4000}+)'"""
    r"|`([^`\n]{1,4000}+)`|“([^“”\n]{1,200}+)”|「([^「」\n]{1,200}+)」)"
)
_BARE = re.compile(r"""["']?((?:(?!&\w{1,40}=|;\w[\w ]{0,30}=|\\[n"])[^\s"'`\u2e80-\uffef])++)""")
_PLACEHOLDER = re.compile(
    r"\$\{|\$\(|\$[A-Z_][A-Z0-9_]*+(?![a-z])|\$[a-z_]++$|\{\{|\{[\w.]*+\}|<[\w -]++>?$|%s|%\(|%\w++%"
    r"|(?i:your[_ -]|[*x.…•_-]++$|[\w-]{0,12}(?:\.\.\.|…)$)"
)
_CODE = re.compile(
    r"[A-Za-z_][\w.:?>-]*+[(\[<]|[A-Za-z_]++\d?(?:\??\.[A-Za-z_]\w*+)++!?$|[(\[{&*][A-Za-z_(\[{]*+$"
)
_PATH = re.compile(r"(?:~|\.{1,2})[/\\]|/[a-z.][a-z0-9_.-]*+/|[A-Za-z]:\\|\w{2,10}://|[\w./-]+\.[a-z]{2,4}$")
# Generated tokens begin with a hyphen too, one time in 64.
_OPTION = re.compile(r"--[a-z0-9-]*+(?:=|$)|-[a-z-]++(?:=|$)|-.{0,6}$|-[\d.]++$")
_BASE_64 = re.compile(r"[A-Za-z0-9+/_=-]{28,}")
_IDENTIFIER = re.compile(r"[A-Za-z]*+(?:_++[A-Za-z]++\d{0,3})++$")
_TECHNICAL = re.compile(
    r"(?:sha|md|aes|rsa|[hre]s|base|utf|argon|pbkdf|oauth|ed|u?int|v|x)-?\d{1,5}[a-z]{0,2}$"
    r"|\d{1,4}-?[a-z]{1,10}$",
    re.I,
)
_ENDS_CLAUSE = re.compile(r"[.,;!]?[ \t]{0,40}(?:[\r\n#，。]|\Z)|[.,;!] | and ")
# How much of a value is judged. Reading all of each would make `token=token=...` quadratic.
_JUDGED = 120


def is_placeholder(value: str) -> bool:
    """Whether `value` stands in for a secret, as `$TOKEN`, `<key>` and our own mask do."""
    return value.startswith(MASK[:-1]) or bool(_PLACEHOLDER.match(value))


def named_secrets(text: str, lowered: str) -> Iterator[Span]:
    if not any(cue in lowered for cue in _CUES):
        return
    position = 0
    while name := _NAME.search(text, position):
        span = _value_of(name, text)
        if span:
            yield span
        position = span[1] if span else name.end()


def _value_of(name: re.Match[str], text: str) -> Span | None:
    link = _ASSIGNS.match(text, name.end()) or _SAYS.match(text, name.end())
    start = link.end() if link else name.end() + text.startswith(" ", name.end())
    if not link and start == name.end() and name[0].isascii():
        return None
    assigned = link is not None and link.re is _ASSIGNS
    flag = _FLAG.search(text, max(0, name.start() - 42), name.start()) is not None
    # "pass" is mostly a verb, and a bare PWD is the shell's working folder.
    if name[0].lower() in ("pass", "auth") and not (assigned or flag):
        return None
    if quoted := _QUOTED.match(text, start):
        group = quoted.lastindex or 0
        value = quoted[group]
        literal = assigned or flag or not (_is_reference(value) or quoted[0][0] == "`")
        plausible = bool(name["password"]) or (len(value) >= 8 and " " not in value)
        secret = _looks_random(value, name) or (literal and plausible and not _IDENTIFIER.match(value))
        secret = secret or (assigned and bool(name["password"]) and quoted[0][0] != "`")
        return quoted.span(group) if secret and not is_placeholder(value) and value == value.strip() else None
    if link and _states_a_password(name, link) and (end := passphrase_end(text, name.start(), start)):
        return start, end
    head = _BARE.match(text, start, start + _JUDGED)
    if not head or is_placeholder(value := _trimmed(head[1])) or not value:
        return None
    setting = flag or (link is not None and link[0] == "=" and _is_setting(name, text))
    ends_clause = link is not None and _ENDS_CLAUSE.match(text, head.start(1) + len(value)) is not None
    if not _is_secret(value, name, setting=setting, ends_clause=ends_clause):
        return None
    whole = _BARE.match(text, start) or head
    return whole.start(1), whole.start(1) + len(_trimmed(whole[1]))


def _states_a_password(name: re.Match[str], link: re.Match[str]) -> bool:
    """Whether words may follow as its value. They do not in "add a password to the form" or in a line of code."""
    if not name["password"] or name[0].lower() == "pass" or "=" in link[0] or link[0].endswith("'s "):
        return False
    if link[0].endswith(" to ") and not link[0].endswith((" set to ", " changed to ")):
        return _CHANGES.search(name.string, max(0, name.start() - 60), name.start()) is not None
    return True


def _is_setting(name: re.Match[str], text: str) -> bool:
    """An environment variable, or part of a query or connection string, as against a line of code."""
    return name[0].isupper() or text[name.start() - 1 : name.start()] in ("?", "&", ";")


def _trimmed(value: str) -> str:
    return value.rstrip(".,;:)]}?") if not value.endswith("...") else value


def _is_secret(value: str, name: re.Match[str], *, setting: bool, ends_clause: bool) -> bool:
    if _is_generated(value):
        return True
    if _PATH.match(value) or _OPTION.match(value) or _TECHNICAL.match(value):
        return False
    if _CODE.match(value) and not (setting and any(map(str.isdigit, value))):
        return False
    if _looks_random(value, name):
        return True
    if ORDINARY.fullmatch(value) or len(value) < 4:
        return False
    if setting:
        return not (value.isupper() and _is_reference(value)) and (
            bool(name["password"]) or (len(value) >= 8 and not value.isdigit())
        )
    if not ends_clause or _is_reference(value) or _NAME.search(value):
        return False
    return (bool(name["password"]) and name[0].lower() != "pass") or len(value) >= 20


def _is_reference(value: str) -> bool:
    return bool(_IDENTIFIER.match(value) or _CODE.match(value[:_JUDGED]) or _PATH.match(value[:_JUDGED]))


def _is_generated(value: str) -> bool:
    """Base 64 can pass for a path or an identifier, but has far more capitals among its small letters."""
    upper, lower = sum(map(str.isupper, value[:_JUDGED])), sum(map(str.islower, value[:_JUDGED]))
    is_mixed = 3 * min(upper, lower) >= max(upper, lower) > 0
    return is_mixed and _BASE_64.fullmatch(value[:_JUDGED]) is not None


def _looks_random(value: str, name: re.Match[str]) -> bool:
    """Whether `value` is too unlike a word to be part of the sentence around it."""
    if _is_generated(value):
        return True
    if " " in value or _TECHNICAL.match(value) or _PATH.match(value[:_JUDGED]):
        return False
    digits = any(map(str.isdigit, value))
    if name["password"]:
        return len(value) >= 5 and (digits or any(sign in value.rstrip("!") for sign in "!@#$%^&*+"))
    return len(value) >= 8 and digits and (any(map(str.isalpha, value)) or len(value) >= 16)
