"""The text of a fix note. It names files, settings and symbols, but no changed value: any could be a secret."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from slm_mcp.text import commands, edits
from slm_mcp.text.redact import redact

_MOST_NAMES = 4
_LONGEST_COMMAND = 100
_SHORTEST_VALUE = 4  # characters: anything shorter is in an error by chance

_NOTE = re.compile(
    r"\A`(?P<command>.{0,300}?)` failed with: (?P<error>.*+)\nIt passed after (?P<remedies>.*)"
)
_REMEDY_END = r"(?=; (?:editing|running) |\.?$)"
_QUOTED_EDIT = re.compile(
    r"\bediting (?P<paths>(?:(?!; editing )[^`\n]){1,2000}?) "
    rf"\((?>adding |`(?P<before>.{{0,300}}?)` to (?=`))`(?P<after>.{{0,300}}?)`\){_REMEDY_END}",
    re.MULTILINE,
)
_QUOTED_RUN = re.compile(
    rf"running (?P<again>it as )?`(?P<command>.{{0,300}}?)`(?= \(changed: `|{_REMEDY_END})"
)


class Edit(NamedTuple):
    paths: str
    before: str = ""
    after: str = ""


class Run(NamedTuple):
    command: str
    is_retry: bool = False  # the command that failed, given another way


class _Told(NamedTuple):
    text: str
    withheld: set[str]


def written(command: str, error: str, remedies: Sequence[Edit | Run]) -> str:
    """The note for a command that failed with `error`, and passed after the remedies."""
    withheld = {value for remedy in remedies for value in _withheld(remedy, command)}
    command = _failed(command, withheld)
    told = dict.fromkeys(_told(remedy, command).text for remedy in remedies)
    return f"`{command}` failed with: {_without(error, withheld)}\nIt passed after {'; '.join(told)}."


def without_values(text: str) -> str:
    """A stored fix without the values that earlier releases quoted in it. Any other text is returned as it is.

    >>> without_values("editing db.yml (`pw: one` to `pw: two`)")
    'editing db.yml (changed: `pw`)'
    """
    withheld: set[str] = set()

    def edited(found: re.Match[str]) -> str:
        told = _told(Edit(found["paths"], found["before"] or "", found["after"]), "")
        withheld.update(told.withheld)
        return told.text

    return _NOTE.sub(lambda note: _rewritten(note, withheld), _QUOTED_EDIT.sub(edited, text))


def _rewritten(note: re.Match[str], withheld: set[str]) -> str:
    for found in _QUOTED_RUN.finditer(note["remedies"]):
        withheld = withheld | _withheld(_run(found), note["command"])
    command = commands.without_variables(_without(note["command"], withheld))
    remedies = _QUOTED_RUN.sub(lambda found: _told(_run(found), command).text, note["remedies"])
    return f"`{command}` failed with: {_without(note['error'], withheld)}\nIt passed after {remedies}"


def _run(found: re.Match[str]) -> Run:
    return Run(found["command"], bool(found["again"]))


def _withheld(remedy: Edit | Run, failed: str) -> set[str]:
    """A retry repeats the failed command's values, which have therefore not changed."""
    values = _told(remedy, failed).withheld
    return values - commands.outline(failed).values if isinstance(remedy, Run) and remedy.is_retry else values


def _failed(command: str, withheld: set[str]) -> str:
    """It passed later with the same words, so only what is set around it can have changed."""
    line = commands.without_variables(_without(" ".join(redact(command).text.split()), withheld))
    if len(line) > _LONGEST_COMMAND:
        line = commands.without_variables(line[: _LONGEST_COMMAND - 1].rstrip() + commands.GAP)
    return line


def _told(remedy: Edit | Run, failed: str) -> _Told:
    """The words of the `failed` command are in the note already, and so may be repeated."""
    if isinstance(remedy, Edit):
        names = edits.names_in(*remedy)
        return _Told(f"editing {remedy.paths}{_details(names.changed, names.used)}", names.values)
    outline = commands.outline(remedy.command, set(failed.split()))
    substituted = [edits.names_in("", *sides) for sides in outline.substitutions]
    changed = _details([name for names in substituted for name in names.changed], [])
    return _Told(
        f"running {'it as ' * remedy.is_retry}`{outline.text}`{changed}",
        outline.values.union(*(names.values for names in substituted)),
    )


def _details(changed: list[str], used: list[str]) -> str:
    parts = [
        f"{label}: {', '.join(f'`{name}`' for name in names[:_MOST_NAMES])}"
        for label, names in (("changed", changed), ("now uses", used))
        if names
    ]
    return f" ({'; '.join(parts)})" if parts else ""


def _without(text: str, values: Iterable[str]) -> str:
    """An error often repeats the value that was wrong."""
    for value in sorted((value for value in values if value in text), key=lambda value: (-len(value), value)):
        if len(value) >= _SHORTEST_VALUE and any(map(str.isalnum, value)):
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", commands.GAP, text)
    return text
