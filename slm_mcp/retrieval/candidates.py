"""From a query to its candidates and their features: all of a search that needs no learned weights."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from slm_mcp.models.embedder import Embedder
from slm_mcp.retrieval import phrases
from slm_mcp.retrieval.arrays import Floats, Mask, Rows
from slm_mcp.retrieval.channels import temporal
from slm_mcp.retrieval.features import Columns, describe
from slm_mcp.retrieval.gathering import CANDIDATES, Pool, gather
from slm_mcp.retrieval.index import Index
from slm_mcp.retrieval.query import Query
from slm_mcp.retrieval.question import Question, read
from slm_mcp.store import claims
from slm_mcp.store.database import Connection

_MOST_YEARS = 6  # that a date without a year may stand for
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Candidates:
    question: Question
    pool: Pool
    searched: int  # the memories that the filters let through
    nums: NDArray[np.int64]
    columns: Columns  # this and the next three are a `Description`
    alike: Floats
    held: Floats
    words: list[bytes]
    overruled: dict[int, int]  # by place, the place of the note that a rule knows to prevail
    quoted: list[int]  # the places of those that hold the query word for word


def find(
    index: Index, db: Connection, embedder: Embedder | None, query: Query, hops: int = 1
) -> Candidates | None:
    allowed = _allowed(index, query)
    if not allowed.any():
        return None
    first, last = ((_EPOCH + timedelta(seconds=at)).year for at in (index["at"].min(), index["at"].max()))
    question = read(query.text, query.now, index.speakers, range(first, last + 1)[-_MOST_YEARS:])
    if question.only_asks_what_happened:  # then the date is no guess to boost by, but all that was asked
        allowed = allowed & temporal.dated(index, question.periods, slack=0)
    size = max(CANDIDATES, 2 * (query.limit or 0))
    pool = gather(index, db, embedder, question, allowed, size=size, hops=hops, without=query.without)
    if not len(pool.rows):
        return None
    quoted = phrases.quoted(index, db, query.text, pool.matches)
    pool, overruled = _with_winners(index, db, _including(pool, quoted), allowed)
    described = describe(index, db, question, pool, query.without)
    places = np.flatnonzero(np.isin(pool.rows, quoted)).tolist() if len(quoted) else []
    searched, nums = int(np.count_nonzero(allowed)), index["num"][pool.rows]
    return Candidates(question, pool, searched, nums, *described, overruled, places)


def _including(pool: Pool, rows: Rows) -> Pool:
    if not len(rows):
        return pool
    added = np.setdiff1d(rows, pool.rows)
    return replace(pool, rows=np.append(pool.rows, added), rrf=np.pad(pool.rrf, (0, len(added))))


def _with_winners(index: Index, db: Connection, pool: Pool, allowed: Mask) -> tuple[Pool, dict[int, int]]:
    """The note that prevails over a candidate is one too, however many rivals have crowded it out."""
    notes = index["num"][pool.rows[~index["is_turn"][pool.rows]]].tolist()
    if not (conflicts := claims.overruled(db, notes) if notes else {}):
        return pool, {}
    winners, _ = index.locate(np.array([winner.num for winner in conflicts.values()]))
    pool = _including(pool, winners[allowed[winners]])
    places = {num: place for place, num in enumerate(index["num"][pool.rows].tolist())}
    return pool, {places[num]: places[other.num] for num, other in conflicts.items() if other.num in places}


def _allowed(index: Index, query: Query) -> Mask:
    """Filters apply before any ranking, so that what they leave is never crowded out."""
    allowed: Mask = index["active"]
    if query.as_of is not None:
        allowed = (allowed | (index["superseded_at"] > query.as_of)) & (index["at"] <= query.as_of)
    if query.since is not None:
        allowed = allowed & (index["at"] >= query.since)
    if query.until is not None:
        allowed = allowed & (index["at"] <= query.until)
    if query.hidden:
        allowed = allowed & ~np.isin(index["num"], list(query.hidden))
    return allowed
