"""How usual a word or a spelling is, in technical text and among passwords.

The table is counted by benchmarks/secrets/train.py. It holds hashes and counts, and no text.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from slm_mcp.text.secret_values import LETTERS, UNSPACED_LETTER

TABLE = Path(__file__).with_name("secret_statistics.bin")
SYMBOLS = 32
TRIGRAMS = SYMBOLS**3
STEPS_PER_BIT = 16
# A word's entry is the top 27 bits of its hash, two flags, and 3 bits of frequency.
EVERYDAY_BIT, PASSWORD_BIT, MOST_FREQUENT = 16, 8, 7
_DETAILS = EVERYDAY_BIT | PASSWORD_BIT | MOST_FREQUENT

WORD = re.compile(rf"[A-Z]+(?![a-z])|[A-Z]?[a-z{LETTERS}]+|{UNSPACED_LETTER}")
"""A word of prose or of an identifier, or one character of a script without spaces."""

NUMBERED = re.compile(r"(?<![a-z\d])[a-z]{1,12}+\d{1,4}+[a-z]{0,8}+\d?+(?![a-z\d])")
"""A name such as sha256 or log4j2, in lower case. These are counted beside the words."""

_UNSPACED_PAIR = re.compile(rf"(?=({UNSPACED_LETTER}{{2}}))")


class _Table(NamedTuple):
    ordinary: bytes  # -log2 P(third symbol | first two), in 1/16 bit
    passwords: bytes
    words: memoryview  # sorted, little-endian


@cache
def table() -> _Table:
    data = TABLE.read_bytes()
    return _Table(data[:TRIGRAMS], data[TRIGRAMS : 2 * TRIGRAMS], memoryview(data)[2 * TRIGRAMS :].cast("I"))


def words_of(value: str) -> list[str]:
    """The words of `value` in lower case; for Chinese and the like, its pairs of characters."""
    pairs = [] if value.isascii() else _UNSPACED_PAIR.findall(value)
    return pairs or [word.lower() for word in WORD.findall(value)]


def word_key(word: str) -> int:
    return crc32(word.encode(errors="replace")) & ~_DETAILS


def _entry(word: str) -> int:
    words, key = table().words, word_key(word)
    row = bisect_left(words, key)
    return words[row] & _DETAILS if row < len(words) and words[row] & ~_DETAILS == key else 0


def frequency(word: str) -> int:
    """How common a lower-case word is in technical text, from 0 (unseen) to 7, on a log scale."""
    return _entry(word) & MOST_FREQUENT


def is_everyday(word: str) -> bool:
    """Whether a lower-case word is common in English speech but not in technical text, as "monkey" is."""
    entry = _entry(word)
    return bool(entry & EVERYDAY_BIT) and entry & MOST_FREQUENT < 5


def is_common_password(value: str) -> bool:
    return bool(_entry(value.lower()) & PASSWORD_BIT)


def _symbol(character: str) -> int:
    if "a" <= character <= "z":
        return ord(character) - ord("a") + 1
    groups = ("0", "1", "23456789", " _-./")
    return next((27 + index for index, group in enumerate(groups) if character in group), 31)


_SYMBOL_OF = bytes(_symbol(chr(byte)) for byte in range(256))


def trigrams(value: str) -> Iterator[int]:
    """The index of each trigram of `value`, with symbol 0 before its start and after its end."""
    index = 0
    for symbol in value.lower().encode("ascii", "replace").translate(_SYMBOL_OF) + b"\0":
        index = (index * SYMBOLS + symbol) % TRIGRAMS
        yield index


def cross_entropies(value: str) -> tuple[float, float]:
    """The bits per character that `value` takes as a piece of technical text, and as a password."""
    ordinary, passwords, _ = table()
    indexes = list(trigrams(value))
    steps = STEPS_PER_BIT * len(indexes)
    return sum(map(ordinary.__getitem__, indexes)) / steps, sum(map(passwords.__getitem__, indexes)) / steps
