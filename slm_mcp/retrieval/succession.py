"""What two notes have in common, from which a judge tells a correction from a sibling."""

import numpy as np

from slm_mcp.retrieval.arrays import TINY, Floats, Rows
from slm_mcp.retrieval.features import Columns
from slm_mcp.retrieval.ranking import Ranking
from slm_mcp.retrieval.wording import Words
from slm_mcp.store.memories import Record
from slm_mcp.text.changes import abandoned, narrows
from slm_mcp.text.manner import hashed

_COMPARED = 12
_WORDS = 80  # of each note
_SHARED = 0.15  # of the shorter note's words; with less, only a like meaning makes a pair
_ALIKE = 0.3
_OF_ORDER = ("opens_otherwise", "same_start", "same_end", "drops_first_word", "abandons")
_OF_EACH = (
    "covered",
    "covered_softly",
    "cosine",
    "length",
    "change",
    "numbers",
    "note_of_another",
    "note_off_topic",
    "asked_covered",
    "has_expected",
)


def pairs(ranking: Ranking) -> tuple[Rows, Rows, Columns]:
    """The places of earlier notes, the places of later ones that could replace them, and each pair's features."""
    candidates, records = ranking.candidates, ranking.records
    leading = dict.fromkeys([*ranking.order[:_COMPARED].tolist(), *ranking.sequels])
    notes = np.array(
        [place for place in leading if records[place].kind not in ("episode", "summary")], np.intp
    )
    if len(notes) < 2:
        return notes[:0], notes[:0], {}
    words = [np.frombuffer(candidates.words[place], "<u4")[:_WORDS] for place in notes.tolist()]
    common, rare, early = _overlaps(words)
    alike, trust = candidates.alike[notes][:, notes], candidates.pool.trust
    at = np.array([last_said(records[place]) for place in notes.tolist()])
    related = (np.maximum(common, common.T) > _SHARED) | (alike * trust > _ALIKE)
    related |= np.array([place in ranking.sequels for place in notes.tolist()]) & (common > 0)
    # What is asked about is not replaced by a note that leaves it out.
    named = candidates.columns["named"][notes]
    one, other = np.nonzero((at > at[:, None]) & related & (named >= named[:, None]))
    older, newer = notes[one], notes[other]
    if not len(older):
        return older, newer, {}
    joined = _overlaps([each[:-1] * np.uint32(31) + each[1:] for each in words])[1]
    rarities = candidates.pool.matches.rarities
    differs = (candidates.held[older] - candidates.held[newer]) * rarities / max(rarities.sum(), TINY)
    known = candidates.held[:, candidates.pool.matches.holders > 0]  # the words asked that any memory holds
    answers = (known == 1).all(axis=1) & (known.shape[1] > 1)
    behind = np.minimum(ranking.learned.max() - ranking.learned, 12) / 4
    columns = {
        "alike": alike[one, other],
        "alike_trusted": alike[one, other] * trust,
        "query_trust": trust,
        "only_older_holds": np.maximum(differs, 0).sum(axis=1),
        "only_newer_holds": np.maximum(-differs, 0).sum(axis=1),
        "both_answer": answers[older] & answers[newer],
        "older_behind": behind[older],
        "newer_behind": behind[newer],
        "behind_apart": np.abs(behind[older] - behind[newer]),
    }
    for name, shares in (
        ("words", common),
        ("rare_words", rare),
        ("early_words", early),
        ("word_pairs", joined),
    ):
        columns |= {f"{name}_kept": shares[one, other], f"{name}_repeated": shares[other, one]}
    lists = [each.tolist() for each in words]
    changes = candidates.columns["change"]
    left = [
        hashed(abandoned(records[place].text) if changes[place] else ()).tolist() for place in notes.tolist()
    ]
    orders = [_order(lists[a], lists[b], left[b]) for a, b in zip(one.tolist(), other.tolist(), strict=True)]
    columns |= dict(zip(_OF_ORDER, np.array(orders).T, strict=True))
    texts = ((records[a].text, records[b].text) for a, b in zip(older.tolist(), newer.tolist(), strict=True))
    columns["narrows"] = np.array([narrows(*pair) for pair in texts])
    for name in _OF_EACH:
        columns |= {
            f"older_{name}": candidates.columns[name][older],
            f"newer_{name}": candidates.columns[name][newer],
        }
    return older, newer, columns


def last_said(record: Record) -> float:
    return max(record.at, record.confirmed or record.at)


def _order(older: list[int], newer: list[int], left_behind: list[int]) -> tuple[float, ...]:
    """The features `_OF_ORDER`."""
    shortest = max(min(len(older), len(newer)), 1)
    start, end = (
        next((n for n, (one, other) in enumerate(zip(*sides, strict=False)) if one != other), shortest)
        for sides in ((older, newer), (older[::-1], newer[::-1]))
    )
    drops_first = not set(older[:1]).issubset(newer)
    return start == 0, start / shortest, end / shortest, drops_first, not set(left_behind).isdisjoint(older)


def _overlaps(texts: list[Words]) -> list[Floats]:
    """The share of each text's words that each other holds: evenly, by their rarity, and by how early they come."""
    vocabulary, entries = np.unique(np.concatenate(texts), return_inverse=True)
    holds, early = np.zeros((2, len(texts), len(vocabulary)), np.float32)
    sizes = np.array([len(text) for text in texts])
    owners = np.repeat(np.arange(len(texts)), sizes)
    holds[owners, entries] = 1
    early[owners, entries] = 1 / (1 + np.arange(len(entries)) - (sizes.cumsum() - sizes)[owners])
    shared = np.stack([holds, holds / np.maximum(holds.sum(axis=0) - 1, 1), early]) @ holds.T
    return list(shared / (shared.diagonal(axis1=1, axis2=2)[..., None] + TINY))
