"""Describe a candidate to the model: what the value is like, and what stands near it."""

import re

from slm_mcp.text.secret_candidates import Candidate
from slm_mcp.text.secret_names import MASK, Cue, cues
from slm_mcp.text.secret_statistics import (
    NUMBERED,
    WORD,
    cross_entropies,
    frequency,
    is_common_password,
    is_everyday,
    words_of,
)
from slm_mcp.text.secret_values import LETTERS

_READ = 64  # characters of a value
_LEFT, _RIGHT = 100, 40

_FORM = re.compile(
    r"(?P<number>\d+)|(?P<uuid>(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}))|(?P<hex>(?:0x)?(?:[\da-f]+|[\dA-F]+))"
    r"|(?P<version>[v^~]?\d+(?:\.[\dx]+)+[\w+.-]*)|(?P<date>\d{4}-\d\d-\d\d.*)|(?P<quantity>\d+-?[a-zA-Z]{1,7})"
    r"|(?P<email>[\w.+-]+@[a-z\d.-]+\.[a-z]{2,})|(?P<path>(?:~|\.{0,2})/[\w.@/-]*|[A-Z]:\\.*|[a-z_.-]+/[a-z\d_./-]*)"
    r"|(?P<word>[^\W\d_A-Z]+)|(?P<title>[A-Z][^\W\d_A-Z]+)|(?P<constant>[A-Z_]+\d?[A-Z_]*)"
    r"|(?P<camel>[a-zA-Z][a-z]*(?:[A-Z]{1,4}[a-z]{2,})+)|(?P<snake>[a-z_]+)|(?P<kebab>[a-z-]+)"
    r"|(?P<dotted>[A-Za-z_][\w-]*(?:\??\.[A-Za-z_][\w-]*)+)|(?P<phrase>.* .*)|(?P<numbered>[A-Za-z]+\d+)"
    r"|(?P<alphanumeric>[A-Za-z\d]+)|(?P<joined>[\w-]+)|(?P<base64>[A-Za-z\d+/]+={0,2})",
    re.DOTALL,
)
_CLASS_OF = bytes(
    ord("a" if c.islower() else "A" if c.isupper() else "0" if c.isdigit() else c)
    if c.isascii()
    else ord("a")
    for c in map(chr, range(256))
)
_DIGITS = re.compile(r"[0-9]+")
_LEET = str.maketrans("013457@$!", "oieastasi")
_REPEATS = re.compile(r"(.)\1+")
_ODD_WORD = re.compile(r"\b(?=[A-Za-z]*+\d)[A-Za-z\d]{7,}+|\[redacted\]")
_WORDS = re.compile(rf"(?:[^\W_]|[{LETTERS}])++")
_SPACES = re.compile(r"[ \t\r]+")
_PUNCTUATION = re.compile(r"[\W_]*+")
_CONTINUED = re.compile(r" [\\`^]\r?\n")
# "Is" in many languages, as one feature, so that what is learnt of one language carries to the others.
_COPULA = re.compile(
    r"(?:\b(?:is|was|ist|lautet|est|es|é|è|e|är|er|on|je|to|este|ni|ay|yra|là|adalah"
    r"|είναι|это|היא|هي) |[是为為は는은]|คือ)\s?\Z"
)
_CLAUSE_END = re.compile(r"[.,;!]?(?:\n|\r|\Z)|[.,;!] |[，。]")
_COMMAND = re.compile(r"(?:.*(?:\n|&&|\| |; |`|: ))?\W*+(?:sudo )?([\w.-]*+)", re.DOTALL)


def features(text: str, candidate: Candidate) -> list[str]:
    """The names of the features that `candidate` has. The first letter of each says which group it is in."""
    start, end, before, after, column = candidate
    value = text[start:end]
    if column:
        # A cell reads as "column: value", wherever in the table it is.
        text, start = f"{column}: {value}\n", len(column) + 2
        end, after = start + len(value), None
        before = max((cue for cue in cues(column) if cue.kind != "login"), default=None)
    left = _CONTINUED.sub(" ", text[max(0, start - _LEFT) : start])
    words = words_of(value[:_READ])
    form = _form(value)
    place = f"{bool(_COPULA.search(left[-12:]))} {bool(_CLAUSE_END.match(text, end))}"
    return [
        "bias",
        f"p place {place}",
        f"table {bool(column)}",
        *_of_value(value, form, words),
        *_of_left(left, words),
        f"x {form} {place} {before and before.kind}",
        *_of_right(text[end : end + _RIGHT]),
        *_of_cue("c", text, before, text[before.end : start] if before else ""),
        *_of_cue("d", text, after, text[end : after.start] if after else ""),
    ]


def _step(number: int) -> int:
    """`number` up to 8, and beyond that rounded down to three leading bits."""
    spare = max(0, number.bit_length() - 3)
    return number >> spare << spare


def _form(value: str) -> str:
    found = _FORM.fullmatch(value[:_READ])
    return (found and found.lastgroup) or "other"


def _of_value(whole: str, form: str, words: list[str]) -> list[str]:
    value = whole[:_READ]
    classes = value.encode(errors="replace").translate(_CLASS_OF).decode()
    shape = _REPEATS.sub(lambda run: run[1], classes)
    ordinary, password = cross_entropies(value[:32])
    frequencies = [frequency(word) for word in words[:10]] or [0]
    in_words = sum(
        len(word) for word, level in zip(words, frequencies, strict=False) if level > 1 and len(word) > 2
    )
    found_features = [
        f"v form {form}",
        f"v length {_step(len(whole))}",
        f"v form length {form} {len(whole) if form in ('hex', 'number') else _step(len(whole))}",
        f"v shape {shape[:7]}",
        f"v begins {shape[:2]}",
        f"v ends {shape[-2:]}",
        f"v changes {6 * len(shape) // len(classes)}",
        f"v variety {min(len(set(value)), 24) // 3}",
        f"v script {ord(max(value)) >> 7 if max(value) < chr(0x600) else max(value) >= '一'}",
        f"v ordinary {int(2 * ordinary)}",
        f"v password {int(2 * password)}",
        f"v ratio {round(2 * (ordinary - password))}",
        f"v common {is_common_password(value)} {is_common_password(max(words, key=len, default=''))}",
        f"v words {_step(len(words))}",
        f"v rarest {min(frequencies)}",
        f"v form rarest {form} {min(frequencies)}",
        f"v mean {2 * sum(frequencies) // len(frequencies)}",
        f"v first last {frequencies[0]} {frequencies[-1]}",
        f"v rare {min(4, sum(level < 4 for level in frequencies))} {min(3, frequencies.count(7))}",
        f"v passwords {min(3, sum(map(is_common_password, words[:6])))} {len(words) > 1}",
        f"v everyday {min(3, sum(map(is_everyday, words[:8])))} {min(len(words), 4)}",
        f"v in words {5 * in_words // len(value)}",
        *[f"v has {symbol}" for symbol in set(classes)],
    ]
    if numbers := _DIGITS.findall(value):
        found_features += _of_digits(value, numbers)
    if words:
        # A rare word is not named, or the model would learn by heart the samples of public code.
        named = [word if level > 2 else "" for word, level in zip(words, frequencies, strict=False)]
        found_features += [f"w first {named[0]}", f"w last {named[-1]}", *[f"w {word}" for word in named]]
        if max(value) >= "一":
            found_features += [f"w {character}" for character in value[:12]]
        if form in ("word", "title", "phrase") and len(words[0]) > 4:
            found_features += [f"w ending {words[0][-2:]}", f"w ending {words[0][-3:]}", f"w end {value[-1]}"]
    return found_features


def _of_digits(value: str, numbers: list[str]) -> list[str]:
    """What tells Summer2024 and p4ssw0rd from Sha256 and utf8mb4."""
    names = NUMBERED.findall(value.lower())[:4]
    unleeted = words_of(value.rstrip("0123456789!").lower().translate(_LEET))[:4]
    hidden = max((len(word) for word in unleeted if word not in value.lower() and _is_known(word)), default=0)
    return [
        f"v number {numbers[-1][:4]}",
        f"v numbers {min(len(numbers), 4)} {min(len(numbers[-1]), 7)} {numbers[-1][:2] in ('19', '20')}",
        f"v known name {min(map(frequency, names), default=-1)}",
        f"v leet {min(hidden, 6)}",
    ]


def _is_known(word: str) -> bool:
    return frequency(word) > 0 or is_common_password(word)


def _context_words(text: str) -> list[str]:
    return " ".join(WORD.findall(_ODD_WORD.sub(" X ", text))).lower().split()


def _link(text: str) -> str:
    """The punctuation that `text` begins with, with each run of spaces as one."""
    found = _PUNCTUATION.match(text)
    return _SPACES.sub(" ", found[0] if found else "")


def _of_left(left: str, value_words: list[str]) -> list[str]:
    earlier, _, line = left.rpartition("\n")
    on_line = _context_words(line)[-12:]
    above = _context_words(earlier)[-6:]
    fourth, third, second, first = ["", "", "", "", *above, *on_line][-4:]
    link = _link(left[::-1])[:5]
    chunk = "".join(line.split()[-1:])
    name = _REPEATS.sub(lambda run: run[1], line[-16:].encode(errors="replace").translate(_CLASS_OF).decode())
    command = _COMMAND.match(left)
    found = [
        f"p link {link}",
        f"p touch {link[:1]}",
        f"p mark {link.strip()[:2]}",
        f"p name {name[-len(link) - 2 :]}",
        f"p on line {min(len(on_line), 6)}",
        f"p echo {first in value_words} {all(word in on_line for word in value_words)}",
        f"p masked {MASK in line}",
        f"l 1 {first}",
        f"l 2 {second}",
        f"l 3 {third}",
        f"l 12 {second} {first}",
        f"l 1 link {first} {link[:3]}",
        *[f"l near {word}" for word in (first, second, third, fourth)],
        *[f"l line {word}" for word in on_line],
        *[f"l above {word}" for word in above],
    ]
    if chunk.startswith("-"):
        found += [
            f"p option {chunk[:3] if len(chunk) < 4 else '--'}",
            f"l command {command and command[1]} {chunk}",
        ]
    return found


def _of_right(right: str) -> list[str]:
    link = _link(right)[:3] + ("" if right else "\n")
    words = _context_words(right.partition("\n")[0])[:5]
    return [
        f"p then {link}",
        f"p then touch {link[:1]}",
        f"p words after {min(len(words), 3)}",
        f"r 1 {words[0] if words else ''}",
        *[f"r {word}" for word in words],
    ]


def _of_cue(side: str, text: str, cue: Cue | None, gap: str) -> list[str]:
    """The cue, and the outline of what lies between it and the value. The outline is alike in any language."""
    if not cue:
        return [f"{side} none"]
    between = _context_words(gap)
    outline = _SPACES.sub(" ", _WORDS.sub("w", _ODD_WORD.sub("\1", gap)))
    marks = outline.replace("w", "").replace(" ", "")
    found = [
        f"{side} kind {cue.kind}",
        f"{side} word {text[cue.start : cue.end].lower()}",
        f"{side} distance {cue.kind} {_step(len(between))}",
        f"{side} outline {outline[:12]}",
        f"{side} marks {marks[:5]}",
        f"{side} lines {min(gap.count(chr(10)), 3)} {chr(1) in marks}",
    ]
    if side == "c":
        previous = _context_words(text[max(0, cue.start - 20) : cue.start])[-1:]
        found += [
            f"c case {text[cue.start : cue.end].isupper()} {text[max(0, cue.start - 1) : cue.start] in '_.-'}",
            f"c joined {outline[:1]}",
            f"m previous {previous}",
            f"m next {between[:1]}",
            *[f"c between {mark}" for mark in set(marks)],
            *[f"m {word}" for word in between[:6]],
        ]
    return found
