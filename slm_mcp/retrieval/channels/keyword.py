"""BM25 over the project's own statistics, for single memories and for groups of them."""

from dataclasses import dataclass

import numpy as np

from slm_mcp.retrieval.arrays import NO_ROWS, Floats, Mask, Rows, run_starts
from slm_mcp.retrieval.index import Grouping, Index
from slm_mcp.store.database import Connection

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.6  # k1 and b


@dataclass(frozen=True)
class Matches:
    """Every pair of a query term and a memory that holds it, ordered by term."""

    terms: Rows
    rows: Rows
    counts: Floats
    holders: Rows  # for each term, how many memories hold it
    rarities: Floats  # for each term, its inverse document frequency


def rarity(holders: Rows, total: int) -> Floats:
    # A few imagined other memories keep a word from looking common in a store of two notes.
    rarities: Floats = np.log1p((total + 4 - holders + 0.5) / (holders + 0.5))
    return rarities


def match(index: Index, db: Connection, terms: list[str], allowed: Mask) -> Matches:
    found = [index.postings(db, term) for term in terms]
    rows = np.concatenate([NO_ROWS, *(rows for rows, _ in found)])
    counts = np.concatenate([NO_ROWS, *(counts for _, counts in found)]).astype(np.float32)
    which = np.repeat(np.arange(len(terms)), [len(rows) for rows, _ in found])
    kept = allowed[rows]
    holders = np.bincount(which[kept], minlength=len(terms))
    return Matches(
        which[kept], rows[kept], counts[kept], holders, rarity(holders, int(np.count_nonzero(allowed)))
    )


def scores(index: Index, matches: Matches) -> Floats:
    relative = index["length"][matches.rows] / max(float(index["length"].mean()), 1)
    return _bm25(matches.rows, matches.rarities[matches.terms], matches.counts, relative, len(index))


def group_scores(index: Index, matches: Matches, grouping: Grouping) -> Floats:
    """Each event or thread scored as one text, at the row that stands for it."""
    lengths, groups = index.group_lengths(grouping)
    keys = matches.terms * len(index) + index[grouping][matches.rows]
    order = np.argsort(keys, kind="stable")
    starts = run_starts(keys[order])
    terms, rows = np.divmod(keys[order][starts], len(index))
    rarities = rarity(np.bincount(terms, minlength=len(matches.holders)), groups)
    relative = lengths[rows] * groups / max(float(lengths.sum()), 1)
    return _bm25(rows, rarities[terms], np.add.reduceat(matches.counts[order], starts), relative, len(index))


def _bm25(rows: Rows, rarities: Floats, counts: Floats, relative_lengths: Floats, size: int) -> Floats:
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * relative_lengths)
    return np.bincount(rows, rarities * counts * (_SATURATION + 1) / (counts + damping), size).astype(
        np.float32
    )
