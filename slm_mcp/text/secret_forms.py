"""Secrets known by their form alone: vendors' tokens, private keys, URL credentials, `<private>` passages."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from slm_mcp.text.secret_names import MASK, Span

_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Z_][A-Z0-9_]*+(?:$|[/:.])|\$[a-z_]++$|\$env:|\{\{|[#%]?\{[\w.\[\]'\"]*+\}"
    r"|<[\w .-]++>?$|%s$|%\(|%\w++%$"
    r"|(?i:your[_ -]|[*x.…•_-]++$|[\w-]{0,14}(?:\.\.\.|…|x{8,}+|\*{4,}+)$|\w{2,4}[_-]your)"
)
# What manuals write in a URL where the password goes.
_SAMPLE_WORDS = frozenset(["password", "pass", "passwd", "pwd", "pw", "token", "[password]"])


class _Form(NamedTuple):
    """A secret known by its form. Group 1 of the pattern is what gets masked."""

    cues: tuple[str, ...]  # lower case; without one in the text, the pattern is not run
    pattern: re.Pattern[str]


def _form(cues: str, pattern: str) -> _Form:
    return _Form(tuple(cues.split("|")), re.compile(pattern, re.ASCII))


# A token starts a word, though in JSON and URLs it may follow an escape such as \n or %3D.
_START = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%3[Dd]))"
# Tells a random tail from hyphenated words such as sk-learn-compatible-estimator.
_RANDOM = r"(?=[\w-]{0,40}[A-Z0-9])(?![a-z]++(?:-(?:[a-z]{1,12}+|\d{1,4}+)){3,}+(?![\w-]))"


def _token(cues: str, pattern: str) -> _Form:
    return _form(cues, rf"{_START}((?:{pattern})[\w-]*+)")


_FORMS = (
    _token("sk-", rf"sk-{_RANDOM}[\w-]{{20}}"),
    _token("k_live_|k_test_|whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16}"),
    _token("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{22}"),
    _token("glpat-|glrt-|gldt-|glptt-", r"gl(?:pat|rt|dt|ptt)-[\w-]{20}"),
    _token("xox|xapp-", r"(?:xox[a-z]|xapp)-[\w-]{10}"),
    _token("akia|asia|ltai|akid", r"A[KS]IA[A-Z0-9]{16}|LTAI[A-Za-z0-9]{12}|AKID[A-Za-z0-9]{28}"),
    _token("aiza|ya29.|gocspx-", r"AIza[\w-]{30}|ya29\.[\w-]{20}|GOCSPX-[\w-]{20}"),
    _token("hf_|npm_|gsk_|r8_|ntn_", r"(?:hf|npm|gsk|r8|ntn)_[A-Za-z0-9]{30}"),
    _token(
        "xai-|pplx-|tvly-|nvapi-|pypi-|tskey-", rf"(?:xai|pplx|tvly|nvapi|pypi|tskey)-{_RANDOM}[\w-]{{32}}"
    ),
    _token("_v1_|shpat_|shpss_|dapi|sbp_", r"(?:do[opr]_v1_|shp(?:at|ss)_|dapi|sbp_)[a-f0-9]{32}"),
    _token("dckr_pat_|lin_api_|sb_secret_|glsa_", r"(?:dckr_pat|lin_api|sb_secret|glsa)_[\w-]{20}"),
    _token("sntrys_|sntryu_|atatt|hvs.", r"(?:sntry[su]_|ATATT|hvs\.)[\w=+/-]{24,}+"),
    _token("age-secret-key-", r"AGE-SECRET-KEY-1\w{40}"),
    _token("sg.", r"SG\.[\w-]{16,}+\.[\w-]{16}"),
    _form(":aa", r"(?<!\d)(\d{8,10}:AA[\w-]{30,}+)"),
    _token("eyj", r"eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]++){1,3}"),
    _form("hooks.slack.com", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/-]{20,}+)"),
    _form("/incomingwebhook/", r"/IncomingWebhook/([\w/-]{30,}+)"),
    _form("sessionid=|sessid=|.sid=", r"\b(?:sessionid|JSESSIONID|PHPSESSID|connect\.sid)=([\w%.+/-]{16,}+)"),
    _form(
        "private-lines:", r"Private-Lines: \d++\s++([A-Za-z0-9+/=]{16,}+(?:\r?\n[A-Za-z0-9+/=]++(?![ -]))*+)"
    ),
    _form("/api/webhooks/", r"/api/webhooks/\d++/([\w-]{30,}+)"),
    _form("sig=|signature=", r"(?i)[?&](?:sig|x-amz-signature|x-goog-signature)=([\w%+/=-]{16,}+)"),
    # The password runs to the last @ before the path, since people leave @ unescaped in it.
    _form("://", r"://[^\s:/@\[]{0,200}+:(?!\d{1,5}[/?,\"'])([^\s/\"]{1,500}|[^\s@\":]{1,200})@[\w\[]"),
    _form("://", r"https?://([A-Za-z0-9]{32,}+)@"),
)
_SHORTEST_TOKEN = 12
_COOKIE = re.compile(
    r"(?ai)\bcookie: ?(?=[^\n]{0,300}=[\w%.+/-]{8})([\w.-]{1,80}=[^\s;\"']++(?:; ?[\w.-]{1,80}=[^\s;\"']++)*+)"
)
_BY_CUE = [(cue, form.pattern) for form in _FORMS for cue in form.cues]

_KEY_START = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_END = re.compile(r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_BODY = re.compile(r"(?:(?:\s|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): \S++))*+")
# A tag between backticks is someone writing about the tag.
_PRIVATE_TAG = re.compile(r"(?<!`)</?private>|</?private>(?!`)", re.IGNORECASE)
_NAMED_ONLY = re.compile(
    r"(?:(?<=\w)|(?<=::))<Private>|(?:(?<=\b[Tt]he )|(?<=\b[Aa] ))<\w+> (?:tag|element)\b", re.ASCII
)


def is_placeholder(value: str) -> bool:
    """Whether `value` stands in for a secret, as `$TOKEN`, `<key>` and our own mask do."""
    return MASK[:-1] in value or bool(_PLACEHOLDER.match(value))


def known_forms(text: str) -> Iterator[Span]:
    """The spans of `text` that are secret whatever stands near them. They may overlap."""
    lowered = text.lower()
    if "<private>" in lowered:
        yield from _private_passages(text)
    if "private key" in lowered:
        yield from _private_keys(text)
    for pattern in _cued_patterns(lowered):
        for found in pattern.finditer(text):
            if not is_placeholder(found[1]) and found[1].lower() not in _SAMPLE_WORDS:
                yield found.span(1)


def _cued_patterns(lowered: str) -> list[re.Pattern[str]]:
    """The patterns whose cue is in the text. A token is long, so its cue is sought in the long words alone."""
    long_words = " ".join([word for word in lowered.split() if len(word) >= _SHORTEST_TOKEN])
    cued = [pattern for cue, pattern in _BY_CUE if cue in long_words] if long_words else []
    return [*dict.fromkeys(cued), *([_COOKIE] if "cookie:" in lowered else [])]


def _private_passages(text: str) -> Iterator[Span]:
    """Each outermost passage. One that is never closed runs to the end of the text."""
    tags = list(_PRIVATE_TAG.finditer(text))
    closings_left = sum("/" in tag[0] for tag in tags)
    depth = start = 0
    for index, tag in enumerate(tags):
        if "/" in tag[0]:
            closings_left -= 1
            if depth == 1:
                yield start, tag.end()
            depth = max(0, depth - 1)
            continue
        is_closed = closings_left > depth and "/" in tags[index + 1][0]
        if is_closed or not _is_named_only(tag):
            start = start if depth else tag.start()
            depth += 1
    if depth:
        yield start, len(text)


def _is_named_only(tag: re.Match[str]) -> bool:
    """Whether the tag is a type's argument, as in `List<Private>`, or is spoken of as "the <private> tag"."""
    return _NAMED_ONLY.match(tag.string, tag.start()) is not None


def _private_keys(text: str) -> Iterator[Span]:
    """Each key up to its closing line or, if it was cut short, as far as it looks like a key."""
    openings = list(_KEY_START.finditer(text))
    limits = [*(opening.start() for opening in openings[1:]), len(text)]
    for opening, limit in zip(openings, limits, strict=False):
        ending = _KEY_END.search(text, opening.end(), limit) or _KEY_BODY.match(text, opening.end(), limit)
        if ending and ending[0]:
            yield opening.start(), ending.end()
