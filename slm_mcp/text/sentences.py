"""Splitting text into sentences, and cutting some of them out."""

import re
import unicodedata
from collections.abc import Container

from slm_mcp.text.terms import UNSPACED

CUT = "[forgotten]"
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")

_PIECES = re.compile(f"({SENTENCE_END.pattern}|{re.escape(CUT)})")
_TRUE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n(?=[ \t\r]*+(?:\n|[-*+#|]+ |\d+[.)] ))")
_CUTS = re.compile(rf"{re.escape(CUT)}(?:\s*{re.escape(CUT)})+")
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")


def sentences(text: str) -> list[str]:
    """The sentences and lines of `text`, without the marks of earlier cuts."""
    return [piece.strip() for piece in _PIECES.split(text)[::2] if piece.strip()]


def unwrapped(text: str) -> list[list[str]]:
    """The `sentences` of `text` that run on over line breaks, each as its lines."""
    return [lines for part in _TRUE_END.split(text) if "\n" in part and len(lines := sentences(part)) > 1]


def without(text: str, unwanted: Container[str]) -> str:
    """`text` with a mark in place of each run of those of its `sentences` that are unwanted."""
    pieces = _PIECES.split(text)
    pieces[::2] = [
        piece.replace(piece.strip(), CUT) if piece.strip() in unwanted else piece for piece in pieces[::2]
    ]
    return _CUTS.sub(CUT, "".join(pieces))


def words(text: str) -> list[str]:
    """The words of `text`, whatever its case, spacing, punctuation and Markdown."""
    return _WORD.findall(unicodedata.normalize("NFKC", text.replace(CUT, " ")).casefold())
