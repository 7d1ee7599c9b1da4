"""How much of a question each text's words cover: exactly, by related words, side by side, or early on."""

from dataclasses import dataclass

import numpy as np

from slm_mcp.retrieval.arrays import Floats, Rows, distinct, run_starts
from slm_mcp.text.manner import hashed
from slm_mcp.text.related import related

Words = np.typing.NDArray[np.uint32]  # hashed

_UNRELATED = 0.3  # the likeness of words that have nothing to do with each other
_WINDOW = 12  # content terms; two windows are about two sentences
_SIEVE = 1 << 16


@dataclass(frozen=True)
class Coverage:
    """Each array has a row for each text, and a last row of zeros for a text that is missing."""

    terms: Floats  # [texts, query terms]: 1 where the text holds the term, less for a related word
    lead: Floats  # the same for the text's opening
    densest: Floats  # the weight of the terms in its best two neighbouring windows
    pairs: Floats  # the weight of the query's neighbouring terms that are neighbours in the text too
    phrase: Floats  # the weight of the longest run of such neighbours
    share: Floats  # the part of its words that match


def cover(terms: list[str], weights: Floats, texts: list[bytes], softly: bool = True) -> Coverage:
    """`texts` are hashed words in order, and `weights` says how much each of `terms` matters."""
    size = len(texts) + 1
    whole, lead = np.zeros((2, size, len(terms)), np.float32)
    densest, pairs, phrase, share = np.zeros((4, size))
    if not terms:
        return Coverage(whole, lead, densest, pairs, phrase, share)
    vocabulary, likeness = _vocabulary(terms, softly)
    words = np.frombuffer(b"".join(texts), "<u4")
    lengths = np.array([len(text) // 4 for text in texts])
    ends = lengths.cumsum()

    places, entries = occurrences(vocabulary, words)
    owners = np.searchsorted(ends, places, side="right")
    windows = (places - (ends - lengths)[owners]) // _WINDOW

    starts = run_starts(owners * _SIEVE + windows)
    by_window, holders = np.maximum.reduceat(likeness[entries], starts), owners[starts]
    firsts = run_starts(holders)
    whole[holders[firsts]] = np.maximum.reduceat(by_window, firsts)
    opening = windows[starts] == 0
    lead[holders[opening]] = by_window[opening]
    adjoins = np.diff(holders * _SIEVE + windows[starts]) == 1
    by_window[:-1] = np.maximum(by_window[:-1], by_window[1:] * adjoins[:, None])
    np.maximum.at(densest, holders, by_window @ weights)

    term, strength = likeness.argmax(axis=1)[entries], likeness.max(axis=1)[entries]
    share[:-1] = np.bincount(owners, strength, len(texts)) / (lengths + 4)
    exact = strength == 1
    term, places, owners = term[exact], places[exact], owners[exact]
    paired = (np.diff(places) <= 2) & (np.diff(term) == 1) & (np.diff(owners) == 0)
    seen = np.zeros((size, len(terms)), np.float32)
    seen[owners[1:][paired], term[1:][paired]] = seen[owners[1:][paired], term[:-1][paired]] = 1
    if len(term):
        runs = np.flatnonzero(np.concatenate([[True], ~paired]))
        np.maximum.at(phrase, owners[runs], np.add.reduceat(weights[term], runs))
    return Coverage(whole, lead, densest, seen @ weights, phrase, share)


def occurrences(vocabulary: Words, words: Words) -> tuple[Rows, Rows]:
    """The places in `words` of those in the ascending `vocabulary`, and which of its entries each is."""
    sieve = np.zeros(_SIEVE, bool)
    sieve[vocabulary.astype(np.uint16)] = True
    places = sieve.take(words.astype(np.uint16)).nonzero()[0]
    found = words[places]
    entries = vocabulary[:-1].searchsorted(found)
    real = vocabulary[entries] == found
    return places[real], entries[real]


def holds_any(terms: list[str], texts: list[bytes]) -> Floats:
    """1 for each text that holds one of the terms."""
    found = np.zeros(len(texts), np.float32)
    if terms:
        places = occurrences(np.sort(hashed(terms)), np.frombuffer(b"".join(texts), "<u4"))[0]
        found[np.cumsum([len(text) // 4 for text in texts]).searchsorted(places, side="right")] = 1
    return found


def _vocabulary(terms: list[str], softly: bool) -> tuple[Words, Floats]:
    """The hashed words that count, ascending, and how far each stands for each term."""
    own = hashed(terms)
    others, cosines = related(own)
    which, place = np.nonzero(cosines * softly)
    vocabulary = distinct(words := np.concatenate([others[which, place], own]))
    entries = vocabulary.searchsorted(words)
    likeness = np.zeros((len(vocabulary), len(terms)), np.float32)
    likeness[entries[: len(which)], which] = (cosines[which, place] - _UNRELATED) / (1.05 - _UNRELATED)
    likeness[entries[len(which) :], np.arange(len(terms))] = 1
    return vocabulary, likeness
