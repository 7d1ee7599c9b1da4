"""Where a value may begin and end, in text of unknown syntax."""

import re
import string
from collections.abc import Iterator

from slm_mcp.text.secret_names import Span

LONGEST = 200
"""How much of a value is read. Reading all of each would make `token=token=...` quadratic."""

# Chinese, Japanese, Korean and Thai put no space before a value, so their letters end one. They are named by
# what they are not, since a character class takes milliseconds to compile for each 10,000 code points.
LETTERS = "\xc0-\u0dff\u10d0-\u10ff\u1e00-\u1fff"
"""The ranges of the other scripts' letters, beyond ASCII."""
UNSPACED_LETTER = r"[^\W\x00-\u0dff\u10d0-\u10ff\u1e00-\u1fff]"


def value_character(but: str = "") -> str:
    """A pattern for one character that an unquoted value may hold, other than those in `but`."""
    signs = "".join(sign for sign in string.punctuation + "£§°€…•" if sign not in "\"'`" + but)
    return rf"[A-Za-z0-9{re.escape(signs)}{LETTERS}]"


_CLOSING_QUOTE = dict(zip("\"'`“‘„«「『", "\"'`”’“»」』", strict=True))
_START = re.compile(
    rf"(?:(?<!{value_character('=:,;>()[{|/%')})|(?<=\s-[pP])|(?<=:-|\\n|\*\*))(?!(?<=:)-|-[pP]){value_character()}"
)
_ATOM = re.compile(value_character("=:,;&|<>()[]{}/\\") + rf"{{1,{LONGEST}}}+(?:==?(?![^\s\"',;)]))?")
# A run holds any punctuation, up to the next setting of a query or connection string, a closing tag or a mask.
_RUN = re.compile(
    rf"(?:(?!&\w{{2,40}}=|[;,]\w[\w ]{{1,30}}=|\\[nr\"]|</|\[redacted){value_character()}){{1,{LONGEST}}}+"
)
_CHUNK = re.compile(value_character() + "*+")
_CODE = re.compile(
    r"[$@]?[A-Za-z_.-]{2,}+(?:=[^=]|[(\[](?!.*\d[\w!#]*+[;.]?$)|://|::|->|[:=]$)|\W++[a-z_]*+\W*+$|--?[a-z-]++$"
)

_LETTER = rf"[A-Za-z0-9{LETTERS}]"
_NEXT_CLAUSE = (
    "and|but|or|so|if|unless|because|since|for|until|when|which|then|as|please|btw|thanks|now|und|et|y|и"
)
_PHRASE = re.compile(
    rf"(?<!{_LETTER})(?<![_'’./$-])"
    rf"(?=((?:{_LETTER}{{1,24}}+(?:(?:['’-]| (?!(?:{_NEXT_CLAUSE})\b))(?={_LETTER}))?+){{2,24}}+)"
    r"(?![#-&(*+/:<-@\[-_{-~-]))"
)
_HAN = r"[^\W\x00-\u4dff]"
_HAN_PHRASE = re.compile(
    rf"(?<=[是为為成:：=“「\"' ])(?=((?:{_HAN}{{2,20}}+(?: (?={_HAN}))?+){{1,12}}+\d{{0,8}}+)(?!\w))"
)


def values(text: str, start: int, end: int) -> Iterator[Span]:
    """Each way to read a value that starts in this range: to its closing quote, to punctuation, or to a space."""
    for first in _START.finditer(text, start, end):
        at = first.start()
        ends = {_quoted_end(text, at)}
        for pattern in (_ATOM, _RUN):
            if (found := pattern.match(text, at)) and not _is_code(found):
                ends.add(at + len(_trimmed(found[0])))
        yield from ((at, stop) for stop in ends if stop - at > 2)


def _quoted_end(text: str, at: int) -> int:
    """Where the quotation that opens just before `at` closes; `at` if there is none."""
    closing = _CLOSING_QUOTE.get(text[at - 1 : at])
    close = text.find(closing, at, at + LONGEST) if closing else -1
    if close < 0 or "\n" in text[at:close] or re.match(r"[A-Za-z\d]", text[close + 1 : close + 2]):
        return at
    if closing == "`" and _CODE.match(text, at, close):
        return at
    return close - (text[close - 1] == "\\")


def _is_code(found: re.Match[str]) -> bool:
    """Whether the match is a call, an assignment, an option or mere punctuation."""
    is_called = found.string.startswith("(", found.end())
    return is_called or _CODE.match(found[0]) is not None


def _trimmed(value: str) -> str:
    """`value` without the punctuation of the sentence or the Markdown around it."""
    return (
        value if value.endswith("...") else value.removesuffix("]]>").rstrip(".,;:)]}?\\।").removesuffix("**")
    )


def phrases(text: str, start: int, end: int) -> Iterator[Span]:
    """The runs of words that start in this range, each to the end of its clause."""
    for pattern in (_PHRASE,) if text.isascii() else (_PHRASE, _HAN_PHRASE):
        for phrase in pattern.finditer(text, start, end + LONGEST):
            if phrase.start() >= end:
                break
            if " " in phrase[1] or pattern is _HAN_PHRASE:
                yield phrase.span(1)


def chunk_start(text: str, earliest: int, at: int) -> int:
    """Where the unbroken characters before `at` begin."""
    backwards = _CHUNK.match(text[max(earliest, at - LONGEST) : at][::-1])
    return at - (backwards.end() if backwards else 0)


def true_end(text: str, start: int, end: int) -> int:
    """Where a value really ends: a very long one is read, and judged, by its beginning."""
    while end - start > LONGEST - 4 and (rest := _RUN.match(text, end)):
        start, end = rest.span()
    return end
