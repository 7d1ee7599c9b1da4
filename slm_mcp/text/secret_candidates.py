"""Nominate the spans of a text that could be a secret. This is generous: the model turns most of them down."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from slm_mcp.text.secret_columns import cells_under
from slm_mcp.text.secret_forms import is_placeholder
from slm_mcp.text.secret_names import MASK, Cue, Span, cues
from slm_mcp.text.secret_statistics import MOST_FREQUENT, frequency, is_common_password, words_of
from slm_mcp.text.secret_values import LONGEST, chunk_start, phrases, value_character, values

_REACH_BEFORE, _REACH_AFTER = 60, 120  # characters from a cue
_NEAR = 60
_COMMON = 5  # the frequency from which a word is too ordinary to be nominated for itself

# A digit beside a letter or a sign, a sign inside a word, or capitals scattered through one. The pattern
# begins with a character class, which the regex engine scans for quickly.
_ODD = re.compile(
    r"[\d!@#$%^&A-Z](?:(?<=[A-Za-z!@#$%&*_.-]\d)(?<!\d\.\d)|(?<=\d)[A-Za-z!@#$%&*]|(?<=[A-Za-z][!@#$%^&])\w"
    rf"|(?<=[a-z][A-Z])[A-Z]?[a-z]{{0,2}}[A-Z]{{1,3}}[a-z]{{1,2}}[A-Z]){value_character(',;')}{{0,{LONGEST}}}+",
    re.ASCII,
)
_MIXED = re.compile(r"(?=.*[A-Za-z])(?:.*\d|.*[A-Za-z][!@#$%^&*+]|(?:.*?[a-z][A-Z]){4})")
_HASH = re.compile(r"\W*+[\da-fA-F-]{7,}+\W*+$")  # or a UUID
_PATH = re.compile(r"[^=@]*?[a-z\d]{2}([/\\.])[\w-]{3,}+[\w.-]*?\1[a-z_.]{3}[^=@]*+$")  # or a dotted name
# What is worth judging with no cue near: a digit among both cases or beside a sign, or a long run that is not hex.
_STRIKING = re.compile(
    r"(?:(?<![\w/.\\!@#$%^&*+-])|(?<=[a-z]\.)(?=[\w-]{30}))(?=[^\s/.]{0,40}?\d)"
    r"(?=[^\s/.]{0,40}?(?:[A-Z][a-z]|[a-z][A-Z]|\w[!@#$%^&*])|(?=[^\W_]{16})[\da-fA-F]*+[g-zG-Z])"
    rf"[A-Za-z\d][\w!@#$%^&*+-]{{6,{LONGEST}}}+(?![/(\\]|\.\w)",
    re.ASCII,
)
_BASE64 = re.compile(
    r"(?<![\w/+.-])(?=[a-z\d+/]*+[A-Z])(?![\w+/]*?[a-z]{8})[A-Za-z\d][A-Za-z\d+/]{31,180}+=?=?(?![\w.-])"
)
_NUMBERED_NAME = re.compile(
    r"[a-z]*+(?:[A-Z]{1,3}[a-z]{2,}+|[A-Z]?\d{1,3}+(?!\d)[A-Z]?(?![a-z]))++"
)  # S3Client, Http404
# What stands just before a value, and what leads from a cue to its value.
_LINKED = re.compile(r"(?:[=:>,(|：是为\"'`“「«/]|\s--?[\w-]{1,30}|:-|\bis|\bto)[ \t]{0,8}\Z")
_ASSIGNED = re.compile(
    r"[\w.-]{0,30}+[\"'`\]*)]{0,3}+"
    r"(?:\s{0,30}+(?:[:?]?=>?|[:：>(]|, ?(?=[\"'])|value[:=])(?: ?\w{3,9} =| [|>]-?\n|\*\*)?|[ \t]{1,8}+(?=[\"'`])"
    r"|(?: \w{1,12}+){0,3}?(?:[:：]| is )|(?P<space> )\\?)\s{0,30}+[\"'`]?"
)
_VALUE_FIELD = re.compile(r"[Vv]alue\"? ?[:= ] ?[\"']?")
_NUMBER_OR_LONG_WORD = re.compile(r"(?<![\w./-])(?:\d{4,}+|[A-Za-z]{16,}+)(?![\w(]|\.\w)", re.ASCII)
_QUOTED_ARGUMENT = re.compile(r"(?:, ?|\(b?)[\"']([^\s\"']{8,100}+)[\"'](?=[,)])")
_SECOND_OF_PAIR = re.compile(r"(?<![\w/.-])[\w.@-]++(?: / |[/:]|[\"'], ?[\"'])(?=\w{4}[^\s/]*+(?!/))")
_OPTION = re.compile(r"-(?<=\s-)(?:[pP]|[atwuUkNAX](?= ))[ \\\r\n]{0,30}+[\"']?(?:[\w.@-]{1,40}+[:%,])?")
_PIPED = re.compile(r"\|(?<= \|) (?:sudo|docker|passwd|chpasswd|kinit|gpg|crypt|base64|gh )")
_BEFORE_HOST = re.compile(r"[:/]([^\s:/]{3,60}?)@(?:tcp\(|//|[\w.-]++(?![\w@])(?<!@v\d))")


class Candidate(NamedTuple):
    start: int
    end: int
    before: Cue | None  # the nearest cue on each side, if one is within reach
    after: Cue | None
    column: str  # the name of its column, if it is a cell of a table


def candidates(text: str) -> list[Candidate]:
    """The spans to judge, by their start and with the longer first. They may overlap."""
    found = list(cues(text))
    hints = [cue for cue in found if cue.kind != "login"]
    columns = _columns(text, hints)
    spans = {*_odd_values(text, found), *_near_passwords(text, hints), *_command_values(text)}
    for cue in found:
        arguments = _QUOTED_ARGUMENT.finditer(text, cue.end, _line_end(text, cue.end))
        spans.update(argument.span(1) for argument in arguments)
        if cue.kind != "login":
            spans.update(_given_to(text, cue))
        if cue.kind == "login" or text[cue.start : cue.end].lower().startswith(("cred", "auth")):
            spans.update(_paired_with_user(text, cue))
    spans.update(
        span for span, column in columns.items() if 2 < span[1] - span[0] <= LONGEST and any(cues(column))
    )
    starts, ends = [cue.start for cue in hints], [cue.end for cue in hints]
    chosen = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if is_placeholder(text[start:end]) or text.startswith(MASK, start - 1):
            continue
        left, right = bisect_right(ends, start) - 1, bisect_left(starts, end)
        before = hints[left] if left >= 0 and start - ends[left] <= _REACH_AFTER else None
        after = hints[right] if right < len(hints) and starts[right] - end <= _REACH_BEFORE else None
        chosen.append(Candidate(start, end, before, after, columns.get((start, end), "")))
    return chosen


def _odd_values(text: str, found: list[Cue]) -> Iterator[Span]:
    """Values that are no words: any near a cue, and elsewhere the most striking."""
    strong = [cue.start for cue in found if cue.kind != "login"]
    weak = [cue.start for cue in found if cue.kind == "login"]
    end = 0
    for odd in _ODD.finditer(text):
        start, end = chunk_start(text, end, odd.start()), odd.end()
        if end - start < 6:
            continue
        is_near = _any_within(strong, start - _REACH_AFTER, end + _REACH_BEFORE) or (
            _any_within(weak, start - _NEAR, end + 20) and not _HASH.match(text, start, end)
        )
        if is_near and not _PATH.match(text, start, end):
            for first, last in values(text, start, end):
                if last - first >= 6 and " " not in text[first:last] and _MIXED.match(text, first, last):
                    yield first, last
        else:
            striking = _STRIKING.finditer(text, start, end)
            yield from (value.span() for value in striking if not _NUMBERED_NAME.fullmatch(value[0]))
            yield from (value.span() for value in _BASE64.finditer(text, start, end))


def _any_within(positions: list[int], start: int, end: int) -> bool:
    return bisect_left(positions, start) < bisect_left(positions, end)


def _near_passwords(text: str, found: list[Cue]) -> Iterator[Span]:
    """Plain words and phrases near a word for "password". No stretch of text is read twice."""
    words_done = phrases_done = 0
    for kind, start, end in found:
        line_end = _line_end(text, end)
        # An abbreviation that ends its line is mostly Python's `pass`.
        if kind == "password" or (kind == "abbreviation" and line_end > end + 1):
            reach = _REACH_AFTER if kind == "password" else _NEAR // 2
            for span in values(text, max(words_done, start - _NEAR // 2), end + reach):
                if _stands_out(text, span, is_in_sentence=end <= span[0] < line_end):
                    yield span
            last = min(line_end + 4, end + reach // 2)
            yield from (
                span for span in phrases(text, max(phrases_done, end), last) if _is_unusual_phrase(text, span)
            )
            words_done, phrases_done = end + reach, min(line_end, last)


def _given_to(text: str, cue: Cue) -> Iterator[Span]:
    """The value assigned to a cue or put in the next `value` field, and a number or long word soon after it."""
    if assigned := _ASSIGNED.match(text, cue.end):
        shortest = 6 if cue.kind == "key" else 3
        for start, end in values(text, assigned.end(), assigned.end() + 1):
            if end - start >= shortest and (not assigned["space"] or _is_unusual(text[start:end])):
                yield start, end
    if field := _VALUE_FIELD.search(text, cue.end, cue.end + _REACH_AFTER):
        yield from values(text, field.end(), field.end() + 1)
    words = _NUMBER_OR_LONG_WORD.finditer(text, cue.end, _line_end(text, cue.end))
    yield from (word.span() for word in words if word.start() < cue.end + _NEAR // 2)


def _paired_with_user(text: str, cue: Cue) -> Iterator[Span]:
    """The second half of `admin / value`, `admin:value` or `"admin", "value"`."""
    for pair in _SECOND_OF_PAIR.finditer(text, cue.start, min(_line_end(text, cue.end), cue.end + _NEAR)):
        seconds = values(text, pair.end(), pair.end() + 1)
        yield from ((start, end) for start, end in seconds if _is_unusual(text[start:end]))


def _line_end(text: str, at: int) -> int:
    """Where the next line starts, or the end of a cue's reach if that comes first."""
    return text.find("\n", at, at + _REACH_AFTER) + 1 or at + _REACH_AFTER


def _stands_out(text: str, span: Span, *, is_in_sentence: bool) -> bool:
    """Whether a value near a password's name stands where a setting's would, or is unusual for its sentence."""
    value = text[span[0] : span[1]]
    if _LINKED.search(text, max(0, span[0] - 34), span[0]):
        return _is_unusual(value) or (is_in_sentence and frequency(value.lower()) < MOST_FREQUENT)
    return is_in_sentence and _is_unusual(value)


def _is_unusual(value: str) -> bool:
    """Whether `value` is a common password, or holds a word that is rare in technical text."""
    if is_common_password(value):
        return value.lower() != "password"
    return len(value) > 3 and min(map(frequency, words_of(value)), default=0) < _COMMON


def _is_unusual_phrase(text: str, span: Span) -> bool:
    frequencies = [frequency(word) for word in words_of(text[span[0] : span[1]])[:6]] or [0]
    is_linked = _LINKED.search(text, max(0, span[0] - 12), span[0]) is not None
    begins_with_particle = frequencies[0] == MOST_FREQUENT and " " in text[span[0] : span[0] + 4]
    return min(frequencies) <= _COMMON and (is_linked or not begins_with_particle)


def _command_values(text: str) -> Iterator[Span]:
    """What follows a short option that some command uses for a password, is piped to one, or precedes a host."""
    for option in _OPTION.finditer(text):
        yield from values(text, option.start() + 2, option.end() + 1)
    for pipe in _PIPED.finditer(text):
        yield from values(text, chunk_start(text, 0, max(0, pipe.start() - 3)), pipe.start())
    if "@" in text:
        yield from (
            found.span(1) for found in _BEFORE_HOST.finditer(text) if text[found.start() - 1].isalnum()
        )


def _columns(text: str, hints: list[Cue]) -> dict[Span, str]:
    """The column of each cell, in the tables that have a cue in their header."""
    columns: dict[Span, str] = {}
    done = 0
    for cue in hints:
        if cue.start >= done and (cells := cells_under(text, cue.start)):
            # A cell under "value" is named by its row.
            columns.update(((start, end), name) for start, end, name in cells if name.lower() != "value")
            done = cells[-1].end
    return columns
