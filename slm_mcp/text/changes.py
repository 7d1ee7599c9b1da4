"""How a later note's wording bears on an earlier one: it gives something up, or it speaks of something narrower."""

import re

from slm_mcp.text.english import STOP_WORDS
from slm_mcp.text.entities import FUNCTION_CHARACTERS
from slm_mcp.text.terms import HAN, is_stop_term, terms

_READ = 300  # characters
_LEFT = re.compile(
    r"\b(?:from|off|instead of|replac(?:ed|es|ing)|dropped|no longer (?:uses?|on)) (?:the )?([\w.-]+)"
    r"|(?<![\w.-])([\w.-]+) (?:is|was|has been) (?:replaced|retired|dropped|gone|no longer)"
    r"|(?:从|不再使?用|弃用|替换了?|取代了?) ?([\w.-]+)",
    re.I,
)
_OPENING = re.compile(rf"(?:the |our )?([a-z][a-z0-9_-]+|[{HAN}]{{2}})")
_QUALIFIER = re.compile(rf"(?:(?<![\w-])([a-z][\w-]*) |([{HAN}]))$", re.ASCII)
_NOT_QUALIFYING = re.compile(rf"\w+ed|new|now|current\w*|set|cut|[{FUNCTION_CHARACTERS}将新前后]")


def abandoned(text: str) -> list[str]:
    """A term for each thing that a note says has been given up, as in "we switched from X"."""
    names = (terms(name) for found in _LEFT.findall(text[:_READ]) for name in found if name)
    return [max(name[:2], key=len) for name in names if name and not is_stop_term(name[0])]


def narrows(earlier: str, later: str) -> bool:
    """Whether a word stands just before the earlier note's subject, as in "the avatar upload limit"."""
    earlier, later = earlier[:_READ].lower(), later[:_READ].lower()
    opening = _OPENING.match(earlier)
    if not opening or opening[1] in STOP_WORDS:
        return False
    before, found, _ = later.partition(opening[1])
    word = qualifier[1] or qualifier[2] if found and (qualifier := _QUALIFIER.search(before)) else ""
    return bool(word) and not (word in STOP_WORDS or word in earlier or _NOT_QUALIFYING.fullmatch(word))
