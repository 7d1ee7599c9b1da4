"""Fitting text into a number of tokens. No assistant's tokeniser is public, so the count is an estimate."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def tokens(text: str) -> int:
    """About four ASCII characters to a token, and one of any other character."""
    ascii_length = len(text.encode("ascii", "ignore"))
    return (ascii_length + 3) // 4 + len(text) - ascii_length


def clip(text: str, budget: int) -> str:
    """The start of `text` within `budget` tokens, with a mark if it was cut."""
    kept = text[: max(budget, 0) * 4]
    while kept and tokens(kept) > budget:
        kept = kept[: len(kept) * budget // tokens(kept)]
    return text if kept == text else kept[:-4].rstrip() + "…"


def shares(sizes: list[int], budget: int) -> list[int]:
    """Split a budget so that short items stay whole and the long ones share the rest evenly."""
    given = [0] * len(sizes)
    for done, item in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        given[item] = min(sizes[item], max(budget, 0) // (len(sizes) - done))
        budget -= given[item]
    return given


def printable(text: str) -> str:
    """Without the characters by which stored text could drive a terminal or reorder what is shown."""
    return _CONTROL.sub("", text)
