"""Events, summaries and gists that match as a whole, leading to their members."""

import numpy as np

from slm_mcp.retrieval.arrays import Floats, best, of_peak
from slm_mcp.retrieval.index import Index
from slm_mcp.store import gists, links
from slm_mcp.store.database import Connection

_SUMMARIES = 3
_GIST = 0.7  # the share of a good hit's score that the others in its gist get


def members(index: Index, db: Connection, event_keyword: Floats, meaning: Floats, fused: Floats) -> Floats:
    """For each memory, how well its event matches, or a summary that was made from it."""
    events = index["event"]
    # Dividing by the root favours an event that stays on the topic over a single lucky turn.
    together = np.bincount(events, meaning, len(index)).astype(np.float32) / index.event_roots()
    scores: Floats = (of_peak(event_keyword) + of_peak(together)).take(events) / 2
    if index["is_summary"].any():
        for row in best(fused * index["is_summary"], _SUMMARIES):
            sources = links.targets(db, [int(index["num"][row])], links.DERIVED)
            rows, _ = index.locate(np.array(sources, np.int64))
            scores[rows] = np.maximum(scores[rows], fused[row])
    for gist in gists.around(db, index["num"][best(fused, _SUMMARIES)].tolist()):
        rows, _ = index.locate(np.array(gist, np.int64))
        scores[rows] = np.maximum(scores[rows], _GIST * fused[rows].max(initial=0))
    return scores
