"""What two notes have in common, from which a judge tells a correction from a sibling."""

import numpy as np

from slm_mcp.retrieval.arrays import TINY, Floats, Rows
from slm_mcp.retrieval.features import Columns
from slm_mcp.retrieval.ranking import Ranking
from slm_mcp.retrieval.wording import Words

_COMPARED = 12
_WORDS = 80  # of each note
_SHARED = 0.15  # of the shorter note's words; with less, only a like meaning makes a pair
_ALIKE = 0.3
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
    leading = ranking.order[:_COMPARED].tolist()
    notes = np.array(
        [place for place in leading if records[place].kind not in ("episode", "summary")], np.intp
    )
    if len(notes) < 2:
        return notes[:0], notes[:0], {}
    words = [np.frombuffer(candidates.words[place], "<u4")[:_WORDS] for place in notes.tolist()]
    common, rare, early = _overlaps(words)
    alike, trust = candidates.alike[notes][:, notes], candidates.pool.trust
    at = np.array([records[place].at for place in notes.tolist()])
    related = (np.maximum(common, common.T) > _SHARED) | (alike * trust > _ALIKE)
    named = candidates.columns["named"][
        notes
    ]  # what is asked about is not replaced by a note that leaves it out
    one, other = np.nonzero((at > at[:, None]) & related & (named >= named[:, None]))
    older, newer = notes[one], notes[other]
    if not len(older):
        return older, newer, {}
    joined = _overlaps([each[:-1] * np.uint32(31) + each[1:] for each in words])[1]
    rarities = candidates.pool.matches.rarities
    differs = (candidates.held[older] - candidates.held[newer]) * rarities / max(rarities.sum(), TINY)
    known = candidates.held[:, candidates.pool.matches.holders > 0]
    answers = (known == 1).all(axis=1) & (
        known.shape[1] > 1
    )  # it holds every word asked that any memory does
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
    for name in _OF_EACH:
        columns |= {
            f"older_{name}": candidates.columns[name][older],
            f"newer_{name}": candidates.columns[name][newer],
        }
    return older, newer, columns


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
