"""The names in an edit, apart from its values. Only a word that stands where a name stands is taken for one."""

import keyword
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_SOURCE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|rb|java|kts?|scala|swift|cs|php|[ch](?:pp)?|cc|vue|svelte)$"
)
_KEYWORDS = frozenset(
    [
        *keyword.kwlist,
        "self",
        "cls",
        "this",
        "new",
        "null",
        "nil",
        "true",
        "false",
        "case",
        "default",
        "function",
    ]
)
_MODIFIERS = r"(?:(?:export|default|const|let|var|val|final|static|public|private|pub|async|ENV|ARG)\s+)*+"
_DEFINITION = re.compile(
    rf"\s*{_MODIFIERS}(?:def|class|function|func|fn|fun|struct|enum|interface|trait|impl)\s+(?:\([^()]*\)\s*)?(\w+)"
)
_SETTING = re.compile(
    rf"""[\s{{,-]*+{_MODIFIERS}(?P<quote>["']?)(?P<name>[A-Za-z_][\w.-]*+)(?P=quote)"""
    r"(?P<sign>\s*+(?:[=>~]=(?=\d)|=>|:=|=(?!=)|:(?!:))\s*+|[ \t]++(?=\S++\s*$))(?P<value>.*)"
)
_ELEMENT = re.compile(r"\s*<(?P<name>[\w.-]+)(?P<sign>>)(?P<value>[^<]*)</(?P=name)>")
_IMPORT = re.compile(r"\s*(?:import|from|use|using|require|#include)\b")
_LITERAL = re.compile(r"""(["'`])((?:\\.|(?!\1)[^\\])*+)\1""")
_COMMENT = re.compile(r"(?:#|//|/\*|^\s*\*).*")
_IDENTIFIER = re.compile(r"(?<![\w$])[A-Za-z_]\w*")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TOKEN = re.compile(r"""[^\s"'`=:,;@/<>()\[\]{}]+""")
_LONGEST_LINE = 400


class Names(NamedTuple):
    changed: list[str]  # the definitions and settings that it touches
    used: list[str]  # identifiers that the code did not have before
    values: set[str]  # what it took out or put in, which must not be repeated


def names_in(path: str, before: str, after: str) -> Names:
    """What an edit from `before` to `after` is about. Either may be a mere fragment of a line.

    >>> names_in("db.yml", "port: 5432", "port: 5433").changed
    ['port']
    """
    old, new = ([line[:_LONGEST_LINE] for line in text.splitlines()] for text in (before, after))
    removed, added = _only_in(old, new), _only_in(new, old)
    is_source = _SOURCE.search(path) is not None
    changed = _settings(removed, added)
    used = []
    if is_source:
        changed = [*_definitions(new, added), *_definitions(old, removed), *changed]
        known = {*_IDENTIFIER.findall(before), *changed}
        used = [name for line in added for name in _identifiers(line) if name not in known]
    changed, used = _names(changed), _names(used)
    differing = _values(removed, is_source) ^ _values(added, is_source)
    if not is_source and removed and added:
        differing |= set(_TOKEN.findall("\n".join(removed))) ^ set(_TOKEN.findall("\n".join(added)))
    # From `np.float` to `float`, the latter is no new value.
    return Names(changed, used, {value for value in differing - set(changed) if f".{value}" not in before})


def is_name(word: str) -> bool:
    """Whether it is made of words, as names are and generated secrets are not."""
    pieces, digits = _PIECE.findall(word), sum(map(str.isdigit, word))
    is_numbered = digits > (2 if "_" in word else 0)
    is_choppy = len(pieces) > 2 and sum(map(len, pieces)) < 3 * len(pieces)
    return bool(pieces) and len(word) <= 60 and max(map(len, pieces)) <= 16 and not (is_numbered or is_choppy)


def _names(words: Iterable[str]) -> list[str]:
    return [
        word for word in dict.fromkeys(words) if len(word) > 1 and word not in _KEYWORDS and is_name(word)
    ]


def _only_in(lines: list[str], others: list[str]) -> list[str]:
    known = {line.strip() for line in others}
    return [line for line in lines if line.strip() and line.strip() not in known]


def _setting(line: str) -> re.Match[str] | None:
    return _SETTING.match(line) or _ELEMENT.match(line)


def _settings(removed: list[str], added: list[str]) -> list[str]:
    """A name on both sides is no changed value. One on a single side must be in a form that a value hardly has."""
    old, new = (list(filter(None, map(_setting, lines))) for lines in (removed, added))
    kept = {found["name"] for found in old} & {found["name"] for found in new}
    return [found["name"] for found in (*new, *old) if found["name"] in kept or _is_plainly_set(found)]


def _is_plainly_set(found: re.Match[str]) -> bool:
    sign = found["sign"]
    if sign == "=":
        return bool(found["value"]) and found["name"].isupper()
    return bool(sign.strip()) and (sign != ":" or not found["value"] or bool(found["quote"]))


def _definitions(lines: list[str], changed: list[str]) -> Iterator[str]:
    """The nearest definition at or above each changed line."""
    nearest, wanted = None, set(changed)
    for line in lines:
        nearest = _DEFINITION.match(line) or nearest
        if nearest and line in wanted:
            yield nearest[1]


def _identifiers(line: str) -> list[str]:
    """Those of an import, and those from a call onwards. Other words may be inside a string that began earlier."""
    code = _COMMENT.sub("", _LITERAL.sub("0", line))
    if re.search("[\"'`]", code) or not re.search(r"\s", code):
        return []
    start = _IMPORT.match(code) or re.search(r"(?<![\w.])(?=[\w.]++\()", code)
    return _IDENTIFIER.findall(code, start.end()) if start else []


def _values(lines: list[str], is_source: bool) -> set[str]:
    values = {literal[2] for line in lines if not _IMPORT.match(line) for literal in _LITERAL.finditer(line)}
    for line in lines:
        if not is_source and (found := _setting(line)):
            values |= {found["value"].strip(), *_TOKEN.findall(found["value"])}
        elif is_source and _TOKEN.fullmatch(line):
            values.add(line)
    return values
