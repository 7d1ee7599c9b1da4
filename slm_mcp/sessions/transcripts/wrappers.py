"""Find the blocks that clients and hooks put into a message. A tag that someone merely names is none."""

import re
from collections import defaultdict

from slm_mcp.sessions.quoting import TAG

_NAME = (
    rf"{TAG}|hook_context|system-reminder|system[_-]instruction|persisted-output|ide_\w+|task-notification"
    r"|(?:local-)?command-\w+|bash-\w+|user-prompt-submit-hook|teammate-message|session_context"
    r"|environment_context|user_instructions|user_shell_command|turn_aborted|subagent_notification"
    r"|state_snapshot|untrusted_context|skill"
)
_TAG = re.compile(rf"<(?P<closes>/?)(?P<name>{_NAME})(?: [^<>\n]{{0,200}})?>")
_TAG_OR_FENCE = re.compile(rf"{_TAG.pattern}|^ {{0,3}}(?P<fence>`{{3,}}+(?![^\n`]*`)|~{{3,}}+)", re.MULTILINE)
_LINE_END = re.compile(r"[ \t\r]*+(?:\n|\Z)")
_LOOK_BACK = 40  # characters before a tag that tell where it stands
_STARTS_LINE = re.compile(r"\n {0,3}\Z")
_FOLLOWS_WRAPPER = re.compile(rf"</(?:{_NAME})>\s*\Z")
_GLUED = re.compile(r"[\w.?!。？！]\Z")
_CUT_OFF = re.compile(r"[.?!]<[^>]*>[A-Za-z]")

# Our own block is known by its quotations, wherever it stands and however it was pasted.
_OWN_TAG = re.compile(rf"(?:<|&lt;)(/?){TAG}(?:>|&gt;)")
_OWN_ENTRY = re.compile(r"- \[[\w.:-]{6,40}\] ")
_OWN_UNCLOSED = re.compile(rf"[^\n]*+\n(?:(?:[^\n]++\n){{0,2}}?[> \t]*+{_OWN_ENTRY.pattern}[^\n]*+\n?)++")


def unwrapped(text: str) -> str:
    """`text` without the blocks that clients and hooks add.

    >>> unwrapped("Why `<skill>`?\\n<system-reminder>Be brief</system-reminder>")
    'Why `<skill>`?'
    """
    text = _without_own_blocks(text)
    ends = _closings(text)
    kept, start, position = [], 0, 0
    unclosed_fences: set[str] = set()
    while found := _TAG_OR_FENCE.search(text, position):
        position = found.end()
        if found["fence"]:
            position = _after_fence(text, found, unclosed_fences)
        elif not found["closes"] and (end := _wrapper_end(text, found, ends.get(found.start()), start)):
            kept.append(text[start : found.start()])
            start = position = end
    return "".join([*kept, text[start:]]).strip()


def _without_own_blocks(text: str) -> str:
    tags = list(_OWN_TAG.finditer(text))
    kept, start = [], 0
    for tag, following in zip(tags, [*tags[1:], None], strict=False):
        limit = following.start() if following else len(text)
        if tag[1] or not _OWN_ENTRY.search(text, tag.end(), limit):
            continue
        if last := following if following and following[1] else _OWN_UNCLOSED.match(text, tag.end(), limit):
            kept.append(text[start : tag.start()])
            start = last.end()
    return "".join([*kept, text[start:]])


def _before(text: str, tag: re.Match[str]) -> str:
    return (
        f"\n{text[: tag.start()]}"
        if tag.start() < _LOOK_BACK
        else text[tag.start() - _LOOK_BACK : tag.start()]
    )


def _ends_line(text: str, position: int) -> bool:
    return _LINE_END.match(text, position) is not None


def _closings(text: str) -> dict[int, int]:
    """Where each element ends, by where it starts. One that opens within a sentence must close on that line."""
    ends: dict[int, int] = {}
    opened: dict[str, list[tuple[int, bool]]] = defaultdict(
        list
    )  # the start, and whether it is in a sentence
    line_start = scanned = 0
    for tag in _TAG.finditer(text):
        line_start, scanned = max(line_start, text.rfind("\n", scanned, tag.start())), tag.start()
        before, stack = _before(text, tag), opened[tag["name"]]
        if before.endswith("`") and text.startswith("`", tag.end()):
            continue
        while stack and stack[-1][1] and stack[-1][0] < line_start:
            stack.pop()
        if not tag["closes"]:
            stands_apart = any(form.search(before) for form in (_STARTS_LINE, _FOLLOWS_WRAPPER, _GLUED))
            stack.append((tag.start(), not stands_apart and not _ends_line(text, tag.end())))
        elif stack:
            ends[stack.pop()[0]] = tag.end()
    return ends


def _wrapper_end(text: str, tag: re.Match[str], end: int | None, previous_end: int) -> int | None:
    """Where the block ends, if the tag stands as a client would put it: around what was said, not within it."""
    opens_text = tag.start() - previous_end < _LOOK_BACK and not text[previous_end : tag.start()].strip()
    has_own_line = _ends_line(text, tag.end())
    if end is None:
        is_cut_off = (tag.start() == 0 and has_own_line) or (
            tag.start() and _CUT_OFF.match(text, tag.start() - 1)
        )
        return len(text) if is_cut_off else None
    before = _before(text, tag)
    starts_apart = has_own_line or _STARTS_LINE.search(before) or _GLUED.search(before)
    ends_apart = _ends_line(text, end) or _TAG.match(text, end)
    return end if opens_text or (starts_apart and ends_apart) else None


def _after_fence(text: str, opening: re.Match[str], unclosed: set[str]) -> int:
    """The end of a fenced block of code. A fence that is left open does not reach into what the client appends."""
    mark = opening["fence"]
    if mark not in unclosed:
        closing = re.compile(rf"\n {{0,3}}{mark}{mark[0]}*+[ \t\r]*+$", re.MULTILINE).search(
            text, opening.end()
        )
        if closing:
            return closing.end()
        unclosed.add(mark)
    return opening.end()
