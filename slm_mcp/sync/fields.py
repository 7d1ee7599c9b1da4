"""Merging two copies of one memory, part by part, against what they last had in common."""

import itertools
from collections.abc import Callable
from typing import Any

from slm_mcp.ingest.lines import Line
from slm_mcp.ingest.saving import MAX_TAGS
from slm_mcp.store.memories import Record, fingerprint
from slm_mcp.store.synced import State
from slm_mcp.text.moments import seconds
from slm_mcp.text.sentences import CUT

Values = tuple[Any, ...]

_FINALITY = ("active", "quarantined", "retracted", "superseded")


def _more_final(own: Values, theirs: Values) -> Values:
    return max(own, theirs, key=lambda value: (_FINALITY.index(value[0]), -(value[1] or 0)))


def _greater(own: Values, theirs: Values) -> Values:
    return max(own, theirs, key=lambda value: [part or 0 for part in value])


def _united(own: Values, theirs: Values) -> Values:
    return (tuple(dict.fromkeys(own[0] + theirs[0]))[:MAX_TAGS],)


def _own(own: Values, theirs: Values) -> Values:
    return own if own[0] is not None else theirs


_PARTS: dict[tuple[str, ...], Callable[[Values, Values], Values]] = {
    ("status", "ended"): _more_final,
    ("confirmations", "confirmed"): _greater,
    ("pinned",): _greater,
    ("importance",): _greater,
    ("tags",): _united,
    ("kind",): _own,
    ("key",): _own,
    ("replaces",): _own,
}
"""The columns that change together, and what holds when both sides have changed them."""


def _values(line: Line, names: tuple[str, ...]) -> Values:
    return tuple(
        seconds(getattr(line, name)) if name in ("ended", "confirmed") else getattr(line, name)
        for name in names
    )


def _mark(values: Values) -> int:
    return fingerprint(repr(values))


def state(line: Line) -> State:
    marks: State = {names[0]: _mark(_values(line, names)) for names in _PARTS}
    return marks | {"text": fingerprint(line.text), "replaced": list(line.replaced)}


def is_ahead(own: State, base: State) -> bool:
    """Whether there is anything to send. Links only ever grow, and may lead to what this machine lacks."""
    return own | {"replaced": None} != base | {"replaced": None} or not set(own["replaced"]) <= set(
        base["replaced"]
    )


def changes(own: Line, theirs: Line, arrived: Record, base: State) -> dict[str, Any]:
    """The columns to change. `arrived` holds the values of `theirs` as they may be stored."""
    changed: dict[str, Any] = {}
    for names, settle in _PARTS.items():
        mine, other = _values(own, names), tuple(getattr(arrived, name) for name in names)
        if mine == other or _mark(_values(theirs, names)) == base.get(names[0]):
            continue
        merged = other if _mark(mine) == base.get(names[0]) else settle(mine, other)
        if merged != mine:
            changed.update(zip(names, merged, strict=True))
    return changed


def merged_text(own: str, theirs: str) -> str:
    """A text changes in place only when `forget` cuts a quote from it. What either side has cut stays cut."""
    if _is_cut_from(own, theirs):
        return own
    if CUT not in own or _is_cut_from(theirs, own):
        return theirs
    start = _common_start(own, theirs)
    end = _common_start(own[len(start) :][::-1], theirs[len(start) :][::-1])[::-1]
    return start + CUT + end


def _common_start(one: str, other: str) -> str:
    return one[: sum(itertools.takewhile(bool, map(str.__eq__, one, other, strict=False)))]


def _is_cut_from(text: str, whole: str) -> bool:
    if CUT not in text:
        return text == whole
    position = 0
    for piece in text.split(CUT):
        if (found := whole.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return True
