"""Recognise an error when it comes back, and notice what made it go away."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from slm_mcp.sessions.quoting import shorten
from slm_mcp.sessions.transcripts.events import Action, Step
from slm_mcp.text import fix_notes
from slm_mcp.text.commands import without_variables
from slm_mcp.text.redact import redact

_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")
_EXCEPTION = re.compile(r"\b[\w.]{0,80}(?:Error|Exception)\b(?: \[\w+\])?: \S")
_COMPLAINT = re.compile(
    r"\b(?:error|fatal|panic|panicked|err!|failed|failure|cannot|can't|could not|couldn't|unable to|not found"
    r"|no such|no module|denied|refused|undefined|unknown|unrecognized|invalid|missing|timed out"
    r"|already in use)"
    r"(?!\w)|错误|失败|找不到|无法",
    re.IGNORECASE,
)
# Tallies and sign-offs, which end the output of quite different errors.
_GENERIC = re.compile(
    r"\d+ (?:\w+ )?(?:errors?|failed|failures?|problems?)\b|could not compile|aborting due to|complete log"
    r"|exit (?:code|status)|^make(?:\[\d+\])?: \*\*\* \[|(?:build|command|tests?) failed\W*$|^\W*warn"
    r"|err(?:or|!) code",
    re.IGNORECASE,
)
_FOLDERS = re.compile(r"(?<![\w@.-])(?:[A-Za-z]:)?[/\\](?:[^/\\:'\"\n]{1,60}[/\\])++")
_VOLATILE = re.compile(
    r"0x[0-9a-f]+|\b[0-9a-f-]{12,}\b|(?<=[a-z])[:(]\d+(?:[:,]\d+)?|\b(?:line|pid|column) \d+"
    r"|\b\d+(?:\.\d+)? ?m?s\b|\b\d\d:\d\d:[\d.,]+|\b\d{4}-\d\d-\d\dt?"
)
_LOOKS_ONLY = re.compile(
    r"(?:cat|ls|ll|dir|head|tail|less|grep|rg|find|fd|tree|pwd|cd|echo|which|type|wc|stat|file|diff|nl|ps"
    r"|lsof"
    r"|sleep|env|printenv|sort|uniq|true|sed -n|git (?:status|diff|log|show|branch|blame|grep|add|commit)"
    r"|\S+ (?:list|show|--version|--help))(?:\s|$)"
)
_DECORATION = re.compile(r"^cd \S+ && |^(?:[A-Z_]+=\S* )+|^sudo | 2>&1| \| (?:head|tail)(?: -?\w+){0,2}$")
# Past these, the cause of a success is anyone's guess.
_MAX_CHANGES = 8
_MAX_STEPS = 40


class Failure(NamedTuple):
    line: str
    signature: str  # the same wherever and whenever the error recurs; a digest, so it holds no text


class Fix(NamedTuple):
    failure: Failure
    text: str


def failure_in(output: str) -> Failure | None:
    """The line of `output` that names what went wrong, if one does."""
    lines = _COLOUR.sub("", redact(output).text).splitlines()
    telling = [line.strip()[:400] for line in (*lines[:200], *lines[200:][-200:])]
    telling = [line for line in telling if len(line.split()) > 1 and not _GENERIC.search(line)]
    # A traceback ends with its cause, whereas a compiler starts with it.
    raised = (line[found.start() :] for line in reversed(telling) if (found := _EXCEPTION.search(line)))
    line = next(raised, None) or next(filter(_COMPLAINT.search, telling), None)
    if not line:
        return None
    steady = " ".join(_VOLATILE.sub("", _FOLDERS.sub("", line).lower()).split())
    return Failure(shorten(line, 200), hashlib.sha256(steady.encode(errors="replace")).hexdigest()[:20])


def only_looks(command: str) -> bool:
    parts = re.split(r"&&|\|\|?|[;\n]", command)
    writes = re.search(r"(?<![2&])>(?!&| ?/dev/null)", command)
    return not writes and all(_LOOKS_ONLY.match(part.strip()) for part in parts if part.strip())


@dataclass
class _Attempt:
    command: str
    failure: Failure
    offset: int
    changes: list[Action] = field(default_factory=list)
    steps: int = 0


class FixFinder:
    """Follows a conversation's steps for a command that fails and, after some change, succeeds."""

    def __init__(self) -> None:
        self._open: dict[str, _Attempt] = {}

    @property
    def offset(self) -> int | None:
        """Where the oldest unfixed failure starts, so that a later reading can take it up again."""
        return min((attempt.offset for attempt in self._open.values()), default=None)

    @property
    def failing(self) -> list[str]:
        return [_code(without_variables(attempt.command)) for attempt in self._open.values()]

    def see(self, step: Step, offset: int) -> Fix | None:
        action, result = step.action, step.result
        for attempt in self._open.values():
            attempt.steps += 1
        self._open = {key: a for key, a in self._open.items() if a.steps <= _MAX_STEPS}
        if action.kind == "read" or (action.kind == "run" and only_looks(action.command)):
            return None
        key = _plain(action.command)
        # A pipe into head or tail hides the exit code.
        if action.kind == "run" and (result.failed or "|" in action.command):
            failure = failure_in(result.output)
            if failure:
                # Whatever was tried since an earlier failure of this command did not fix it.
                self._open[key] = _Attempt(action.command, failure, offset)
                return None
        if result.failed:
            return None
        fixed = self._take(key) if action.kind == "run" else None
        for attempt in self._open.values():
            attempt.changes.append(action)
        return _fix(fixed, action) if fixed else None

    def _take(self, command: str) -> _Attempt | None:
        """The failed attempt that `command` repeats, perhaps with options or a runner added."""
        words = command.split()
        for key in reversed(self._open):
            tried = key.split()
            added = [word for word in words if word not in tried]
            if set(tried) <= set(words) and (not added or _adjusts(tried, words, added)):
                return self._open.pop(key)
        return None


def _adjusts(tried: list[str], words: list[str], added: list[str]) -> bool:
    """Options that pick fewer tests, or ask for help, avoid an error without fixing it."""
    narrows = {"-k", "-t", "--deselect", "--ignore", "--help", "-h", "--version", "--collect-only", "||"}
    return words[-len(tried) :] == tried or (added[0].startswith("-") and not narrows & set(added))


def _plain(command: str) -> str:
    return " ".join(_DECORATION.sub("", command[:2000].strip()).split())


def _fix(attempt: _Attempt, success: Action) -> Fix | None:
    remedies = list(dict.fromkeys(map(_remedy, attempt.changes)))
    if not remedies and _invocation(success.command) != _invocation(attempt.command):
        remedies = [fix_notes.Run(success.command, is_retry=True)]
    if not 0 < len(remedies) <= _MAX_CHANGES:
        return None
    return Fix(attempt.failure, fix_notes.written(attempt.command, attempt.failure.line, remedies))


def _invocation(command: str) -> str:
    return command.partition("|")[0].replace("2>&1", "").strip()


def _remedy(change: Action) -> fix_notes.Edit | fix_notes.Run:
    if change.kind == "run":
        return fix_notes.Run(change.command)
    return fix_notes.Edit(", ".join(change.paths[:4]), change.before, change.after)


def _code(text: str) -> str:
    return f"`{shorten(redact(text).text, 100)}`"
