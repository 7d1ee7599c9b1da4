"""Count the table that slm_mcp/text/secret_statistics.py reads."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from slm_mcp.text.secret_statistics import (
    EVERYDAY_BIT,
    NUMBERED,
    PASSWORD_BIT,
    STEPS_PER_BIT,
    SYMBOLS,
    TRIGRAMS,
    trigrams,
    word_key,
    words_of,
)

WORDS_KEPT = 60_000
# Fewer than the generator draws from, so that the model also meets weak passwords that are on no list.
PASSWORDS_KEPT = 8_000


def word_counts(corpora: list[list[str]]) -> Counter[str]:
    """For each word, the sum over corpora of the square root of the number of passages that hold it."""
    # The root keeps one repository's jargon from ruling.
    total: Counter[str] = Counter()
    for passages in corpora:
        counts = Counter(word for passage in passages for word in _words_in(passage))
        for word, count in sorted(counts.items()):
            total[word] += math.sqrt(count)
    return total


def _words_in(passage: str) -> set[str]:
    chunks = [chunk for chunk in passage.split() if len(chunk) < 60]
    return {word for chunk in chunks for word in (*words_of(chunk), *NUMBERED.findall(chunk.lower()))}


def table(counts: Counter[str], tokens: Iterable[str], passwords: list[str], everyday: list[str]) -> bytes:
    """The table's bytes. `passwords` has the commonest first."""
    entries: dict[int, int] = {}
    for word, count in reversed(counts.most_common(WORDS_KEPT)):
        entries[word_key(word)] = min(7, max(1, int(math.log2(count))))
    for flag, listed in ((PASSWORD_BIT, passwords[:PASSWORDS_KEPT]), (EVERYDAY_BIT, everyday)):
        for key in map(word_key, listed):
            entries[key] = entries.get(key, 0) | flag
    words = np.array(sorted(key | entry for key, entry in entries.items()), "<u4")
    return _trigram_costs(tokens) + _trigram_costs(passwords) + words.tobytes()


def _trigram_costs(values: Iterable[str]) -> bytes:
    """-log2 P(third | first two), with the bigram and unigram estimates as Dirichlet priors."""
    indexes = np.fromiter((index for value in values for index in trigrams(value)), np.int64)
    counts = np.bincount(indexes, minlength=TRIGRAMS).reshape(SYMBOLS, SYMBOLS, SYMBOLS)
    probability = np.full(SYMBOLS, 1 / SYMBOLS)
    for order in (counts.sum((0, 1)), counts.sum(0), counts):
        probability = (order + 10 * probability) / (order.sum(-1, keepdims=True) + 10)
    return np.minimum(255, np.round(-np.log2(probability) * STEPS_PER_BIT)).astype(np.uint8).tobytes()
