"""Edits to JSON text, with or without comments, that leave every other character where it was.

Comments are blanked out with spaces, so the standard decoder finds each value at its true offset.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Keys = Sequence[str | int]

# Closing marks are optional so that unclosed strings and comments are scanned once, not once per opening.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)\*/)|/\*(?s:.*)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])")
_SPACE = re.compile(r"\s*")
_INDENT = re.compile(r"[ \t]*")
_FIRST_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    """A member of an object or an element of an array."""

    key: str | int
    start: int
    value: int
    end: int
    comma: int | None


class _Container(NamedTuple):
    opening: int
    items: list[_Item]
    closing: int

    def find(self, key: str | int) -> _Item | None:
        return {item.key: item for item in self.items}.get(key)  # the last duplicate wins, as in a parser


@dataclass(frozen=True)
class Json:
    """One dialect of JSON. A file that its editor would reject is rejected here too."""

    comments: bool = False
    trailing_commas: bool = False

    def parse(self, text: str) -> Any:
        code = self._code(text)
        if self.trailing_commas:
            code = _blank(_TRAILING_COMMA, code)
        return json.loads(code) if code.strip() else {}

    def put(self, text: str, keys: Keys, value: Any) -> str:
        """Replace or add the value at `keys`, whose parent exists."""
        if not self._code(text).strip():
            text += "{}\n" if text.endswith("\n") or not text else "\n{}\n"
        parent = _locate(self._code(text), keys[:-1])
        if item := parent.find(keys[-1]):
            rendered = _render(value, text, _indent_at(text, item.start))
            return text[: item.value] + rendered + text[item.end :]
        label = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
        return _append(text, parent, label, value)

    def delete(self, text: str, keys: Keys) -> str:
        """Remove the value at `keys`, with its comma and its line, keeping the comments around it."""
        parent = _locate(self._code(text), keys[:-1])
        item = parent.find(keys[-1])
        assert item is not None
        if item.comma is not None:
            text = text[: item.comma] + text[item.comma + 1 :]
        before, after = text[: item.start], text[item.end :]
        if not _starts_line(text, item.start):
            before = before.rstrip(" ")
        elif after.lstrip(" \t\r").startswith("\n"):
            before, after = before.rstrip(" \t"), after.partition("\n")[2]
        if len(parent.items) == 1:
            if before.rstrip() == text[: parent.opening + 1] and after.lstrip()[0] in "]}":
                return before.rstrip() + after.lstrip()
        elif item.comma is None:
            comma = parent.items[-2].comma
            assert comma is not None
            before = before[:comma] + before[comma + 1 :]
        return before + after

    def has_comments(self, text: str, keys: Keys) -> bool:
        """Whether deleting the container at `keys` would take a comment with it."""
        code = self._code(text)
        if not keys:
            return code != text
        start, _, end = _locate(code, keys)
        return code[start:end] != text[start:end]

    def _code(self, text: str) -> str:
        return _blank(_COMMENT, text) if self.comments else text


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Turn what the pattern's group matches into spaces, keeping offsets and line numbers."""
    return pattern.sub(lambda match: re.sub(r"[^\n]", " ", match[1]) if match[1] else match[0], text)


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _locate(code: str, keys: Keys) -> _Container:
    values = _blank(_TRAILING_COMMA, code)
    container = _scan(code, values, _skip(_SPACE, code, 0))
    for key in keys:
        item = container.find(key)
        assert item is not None
        container = _scan(code, values, item.value)
    return container


def _scan(code: str, values: str, opening: int) -> _Container:
    """List a container's items. `values` is `code` without the trailing commas that stop the decoder."""
    items: list[_Item] = []
    at = _skip(_SPACE, code, opening + 1)
    while code[at] not in "]}":
        start = at
        key: str | int = len(items)
        if code[opening] == "{":
            key, at = _DECODER.raw_decode(values, at)
            at = _skip(_SPACE, code, code.index(":", at) + 1)
        value, end = at, _DECODER.raw_decode(values, at)[1]
        at = _skip(_SPACE, code, end)
        comma = at if code[at] == "," else None
        items.append(_Item(key, start, value, end, comma))
        if comma is not None:
            at = _skip(_SPACE, code, at + 1)
    return _Container(opening, items, at)


def _append(text: str, parent: _Container, label: str, value: Any) -> str:
    """Add a last item in the style of the one before it, after any comments that follow that one."""
    last = parent.items[-1] if parent.items else None
    head = text[: parent.closing].rstrip()
    gap = text[len(head) : parent.closing]
    if last and not _starts_line(text, last.start) and "\n" not in text[last.end : parent.closing]:
        entry = " " + label + json.dumps(value, ensure_ascii=False)
    else:
        outer = _indent_at(text, parent.opening)
        indent = _indent_at(text, last.start) if last else outer + _indent_unit(text)
        entry = "\n" + indent + label + _render(value, text, indent)
        if not last and "\n" not in gap:
            gap = "\n" + outer
        elif "\n" in gap:  # spaces that end the previous line stay on it
            spaces, _, rest = gap.partition("\n")
            head, gap = head + spaces, "\n" + rest
    if last and last.comma is None:
        head = head[: last.end] + "," + head[last.end :]
    elif last:
        entry += ","
    return head + entry + gap + text[parent.closing :]


def _render(value: Any, text: str, indent: str) -> str:
    return json.dumps(value, indent=_indent_unit(text), ensure_ascii=False).replace("\n", "\n" + indent)


def _indent_unit(text: str) -> str:
    match = _FIRST_INDENT.search(text)
    return match[1] if match else "  "


def _indent_at(text: str, at: int) -> str:
    line = text.rfind("\n", 0, at) + 1
    return text[line : _skip(_INDENT, text, line)]


def _starts_line(text: str, at: int) -> bool:
    return _skip(_INDENT, text, text.rfind("\n", 0, at) + 1) == at
