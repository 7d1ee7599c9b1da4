"""Mask secrets and `<private>` passages before text is stored."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from slm_mcp.text.secret_names import MASK, Span, is_placeholder, named_secrets


class Redacted(NamedTuple):
    text: str
    masked: int


class _Shape(NamedTuple):
    """A secret known by its form. Group 1 of the pattern is what gets masked."""

    cues: tuple[str, ...]  # lower case; without one in the text, the pattern is not run
    pattern: re.Pattern[str]


def _shape(cues: str, pattern: str) -> _Shape:
    return _Shape(tuple(cues.split("|")), re.compile(pattern, re.ASCII))


# A token starts a word, though in JSON and URLs it may follow an escape such as \n or %3D.
_START = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%3[Dd]))"
# Tells a random tail from hyphenated words such as sk-learn-compatible-estimator.
_RANDOM = r"(?=[\w-]{0,40}[A-Z0-9])"


def _token(cues: str, pattern: str) -> _Shape:
    return _shape(cues, rf"{_START}((?:{pattern})[\w-]*+)")


_ARGUMENT = r"""("[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s"'`]++)"""
_SHAPES = (
    _token("sk-", rf"sk-{_RANDOM}[\w-]{{20}}"),
    _token("k_live_|k_test_|whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16}"),
    _token("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{22}"),
    _token("glpat-|glrt-|gldt-|glptt-", r"gl(?:pat|rt|dt|ptt)-[\w-]{20}"),
    _token("xox|xapp-", r"(?:xox[a-z]|xapp)-[\w-]{10}"),
    _token("akia|asia|ltai|akid", r"A[KS]IA[A-Z0-9]{16}|LTAI[A-Za-z0-9]{12}|AKID[A-Za-z0-9]{28}"),
    _token("aiza|ya29.|gocspx-", r"AIza[\w-]{30}|ya29\.[\w-]{20}|GOCSPX-[\w-]{20}"),
    _token("hf_|npm_|gsk_|r8_|ntn_", r"(?:hf|npm|gsk|r8|ntn)_[A-Za-z0-9]{30}"),
    _token("xai-|pplx-|tvly-|nvapi-|pypi-", rf"(?:xai|pplx|tvly|nvapi|pypi)-{_RANDOM}[\w-]{{32}}"),
    _token("_v1_|shpat_|shpss_|dapi|sbp_", r"(?:do[opr]_v1_|shp(?:at|ss)_|dapi|sbp_)[a-f0-9]{32}"),
    _token("dckr_pat_|lin_api_|sb_secret_|glsa_", r"(?:dckr_pat|lin_api|sb_secret|glsa)_[\w-]{20}"),
    _token("sntrys_|sntryu_|atatt|hvs.", r"(?:sntry[su]_|ATATT|hvs\.)[\w=+/-]{24,}+"),
    _token("age-secret-key-", r"AGE-SECRET-KEY-1\w{40}"),
    _token("sg.", r"SG\.[\w-]{16,}+\.[\w-]{16}"),
    _shape(":aa", r"(?<!\d)(\d{8,10}:AA[\w-]{30,}+)"),
    _token("eyj", r"eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]++){1,3}"),
    _shape("hooks.slack.com", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/-]{20,}+)"),
    _shape("/api/webhooks/", r"/api/webhooks/\d++/([\w-]{30,}+)"),
    _shape("sig=|signature=", r"(?i)[?&](?:sig|x-amz-signature|x-goog-signature)=([\w%+/=-]{16,}+)"),
    # The password runs to the last @ before the path, since people leave @ unescaped in it.
    _shape("://", r"://[^\s:/@\[]{0,200}+:(?!\d{1,5}[/?,\"'])([^\s/\"]{1,500}|[^\s@\":]{1,200})@[\w\[]"),
    _shape("://", r"https?://([A-Za-z0-9]{32,}+)@"),
    _shape(
        "authorization",
        r"(?i)authorization\\?[\"']?\]?[ \t]{0,4}[:=,][ \t]{0,4}\\?[\"']?"
        r"(?:bearer|basic|token|apikey|bot)[ \t]{1,4}(?!(?-i:[a-z]{1,14})\b[^\w=+/-])([\w.~+/=-]{6,}+)",
    ),
    _shape("bearer ", r"(?i)\bbearer (?=[\w.~+/-]{0,40}\d)([\w.~+/=-]{16,}+)"),
    _shape("cookie:", r"(?i)\bcookie: ?([\w.-]{1,80}=[^\s;\"']++(?:; ?[\w.-]{1,80}=[^\s;\"']++)*+)"),
    _shape("curl", r"\bcurl\b[^\n]{0,300}? (?:-u ?|--user[ =])[\"']?[^\s:]{1,100}:([^\s\"'`]++)"),
    _shape("mysql|mariadb", rf"\b(?:mysql|mariadb)\w{{0,8}} (?:[^\n|;&]{{0,200}}? )?-p{_ARGUMENT}"),
    _shape("sshpass|login", rf"\b(?:sshpass|(?:docker|podman|az) login[^\n|;&]{{0,200}}?) -p ?{_ARGUMENT}"),
    _shape("redis-cli", rf"\bredis-cli[^\n|;&]{{0,200}}? -a {_ARGUMENT}"),
    _shape(
        "creds|credentials|login",
        r"(?i)\b(?:creds|credentials|login)(?: are| is|:) [\w.@-]{1,60} / (?=\S{0,40}[\d!@#$%^&*])(\S{4,}+)",
    ),
    _shape("identified by", r"(?i)\bidentified by '([^'\n]{1,200})'"),
    _shape("</", r"(?i)<(?:password|passphrase|secret|api_?key)>([^<\n]{1,500})</"),
)

_KEY_START = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_END = re.compile(r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_BODY = re.compile(r"(?:(?:\s|\\[nr])*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): \S++))*+")
# A tag between backticks is someone writing about the tag.
_PRIVATE_TAG = re.compile(r"(?<!`)<(/?)private>|<(/?)private>(?!`)", re.IGNORECASE)


def redact(text: str) -> Redacted:
    """Replace each secret in `text` with a mask, and count them."""
    masked = 0
    # A mask can expose a neighbour, by giving it a word boundary that it lacked.
    while spans := _merged(_secrets(text)):
        starts = [0, *(end for _, end in spans)]
        ends = [*(start for start, _ in spans), len(text)]
        hidden = MASK.join(text[start:end] for start, end in zip(starts, ends, strict=True))
        if hidden == text:
            break
        text = hidden
        masked += len(spans)
    return Redacted(text, masked)


def _secrets(text: str) -> Iterator[Span]:
    lowered = text.lower()
    if "<private>" in lowered:
        yield from _private_passages(text)
    if "private key" in lowered:
        yield from _private_keys(text)
    for pattern in dict.fromkeys(pattern for cue, pattern in _BY_CUE if cue in lowered):
        yield from (found.span(1) for found in pattern.finditer(text) if not is_placeholder(found[1]))
    yield from named_secrets(text, lowered)


_BY_CUE = [(cue, shape.pattern) for shape in _SHAPES for cue in shape.cues]


def _private_passages(text: str) -> Iterator[Span]:
    depth = start = 0
    for tag in _PRIVATE_TAG.finditer(text):
        if "/" not in tag[0]:
            start = start if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
    if depth:
        yield start, len(text)


def _private_keys(text: str) -> Iterator[Span]:
    """A key runs to its closing line or, if it was cut short, as far as it looks like a key."""
    openings = list(_KEY_START.finditer(text))
    limits = [*(opening.start() for opening in openings[1:]), len(text)]
    for opening, limit in zip(openings, limits, strict=False):
        ending = _KEY_END.search(text, opening.end(), limit) or _KEY_BODY.match(text, opening.end(), limit)
        if ending and ending[0]:
            yield opening.start(), ending.end()


def _merged(spans: Iterator[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
