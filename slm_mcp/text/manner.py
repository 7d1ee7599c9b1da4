"""How a text speaks, apart from what it is about."""

import re
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

# A word counts for the first cue that it fits.
_CUES = {
    "asks": r"[?？]",
    "first_person": r"\b(?:i|my|me|we|our)\b|我",
    "second_person": r"\b(?:you|your)\b|[你您]",
    "time_words": r"\b(?:yesterday|today|tonight|tomorrow|ago|last|next|recently|just|since|week|weekend|month"
    r"|years?|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b|[昨今明][天日晚年]|[上下本]周|最近",
    "numbers": r"\d+|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice)\b",
    "change": r"\b(?:now|no longer|any ?more|instead|switched|moved|changed|updated|replace[ds]|migrated"
    r"|raised|lowered|increased|reduced|dropped|actually|correction)\b|改为|改成|不再|现在|换成|更正",
    "past": r"\b(?:\w{2,20}ed|was|were|went|got|had|took|made|did)\b|了",
    "standing": r"\b(?:always|never|prefers?|must|favou?rite)\b|总是|必须|不要|喜欢|习惯",
    "code": r"```",
}
MANNERS = (*_CUES, "ends_asking", "capitals")
_CUE = re.compile("|".join(f"(?P<{name}>{cue})" for name, cue in _CUES.items()), re.ASCII)
_CAPITAL = re.compile(r"[a-z] [\"']?[A-Z]")
_READ = 1500  # characters


def manner(text: str) -> bytes:
    """One count for each of `MANNERS`."""
    counts = dict.fromkeys(MANNERS, 0)
    for cue in _CUE.finditer(text[:_READ].lower()):
        counts[cue.lastgroup or ""] += 1
    counts["ends_asking"] = int(text.endswith(("?", "？")))
    counts["capitals"] = len(_CAPITAL.findall(text[:_READ]))
    return bytes(min(count, 255) for count in counts.values())


def hashed(terms: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(term.encode()) for term in terms], "<u4")
