"""Chains of two notes: "Marta owns ledger_sync" leads a question about Marta's job to "ledger_sync runs at three"."""

from collections.abc import Iterator, Mapping

import numpy as np

from slm_mcp.retrieval.arrays import TINY, Floats, best
from slm_mcp.retrieval.candidates import Candidates
from slm_mcp.retrieval.wording import holds_any
from slm_mcp.store.memories import Record
from slm_mcp.text.entities import possible_names

_COVERED = 0.9  # of the question's terms; a first hit that holds as many needs no second
_GAIN = 0.1  # what each note must hold of them that the other does not
_NEAR_ENDS = 5
_SHORT = 500  # characters
_COMMON = 4  # a name in more candidates than this links nothing in particular


def chain(candidates: Candidates, leading: Mapping[int, Record]) -> list[int]:
    """The places of two notes that share a rare name and between them hold more of the question than the first hit.

    Failing that, the place of one that the first hit leads to.
    """
    first = next(iter(leading))
    if candidates.columns["is_turn"][first] or candidates.columns["covered"][first] >= _COVERED:
        return []
    matches = candidates.pool.matches
    weights = matches.rarities * (matches.holders > 0)
    weights /= max(float(weights.sum()), TINY)
    found = _chains(candidates, leading, weights)
    covered, near, far = max(found, key=lambda chain: chain[0], default=(0, 0, 0))
    if covered >= candidates.held[first] @ weights + _GAIN:
        return [near, far]
    # The far end may share no word with the question, and is then known only by the hop that reached it.
    columns = candidates.columns
    hopped = columns["hopped"] * ~columns["is_turn"] * (columns["named"] == 0) * columns["named"][first]
    names = _offered(candidates, leading[first]) if hopped.any() else []
    return [int(place) for place in best(hopped * holds_any(names, candidates.words), 1)]


def _offered(candidates: Candidates, record: Record) -> list[str]:
    """The names in a note that the question does not have."""
    return list(possible_names(record.text[:_SHORT]) - set(candidates.question.terms))


def _chains(
    candidates: Candidates, leading: Mapping[int, Record], weights: Floats
) -> Iterator[tuple[float, int, int]]:
    columns, alone = candidates.columns, candidates.held @ weights
    on_subject = columns["note_of_another"] + columns["note_off_topic"] == 0
    for near, record in list(leading.items())[:_NEAR_ENDS]:
        if columns["is_turn"][near] or len(record.text) > _SHORT or not on_subject[near]:
            continue
        together = np.maximum(candidates.held, candidates.held[near]) @ weights
        adds = np.minimum(together - alone, together - alone[near]) >= _GAIN
        if (adds := adds & ~columns["is_turn"]).any():
            for name in _offered(candidates, record):
                if (holders := holds_any([name], candidates.words)).sum() <= _COMMON:
                    yield from ((together[far], near, far) for far in np.flatnonzero(holders * adds).tolist())
