"""A query that is a passage of some memory, such as a pasted error, finds it however long or faded it is."""

import numpy as np

from slm_mcp.retrieval.arrays import NO_ROWS, Rows
from slm_mcp.retrieval.channels.keyword import Matches
from slm_mcp.retrieval.index import Index
from slm_mcp.store import keywords, memories
from slm_mcp.store.database import Connection
from slm_mcp.text.budget import tokens
from slm_mcp.text.terms import MAX_QUERY_TERMS, terms

_LEAST_TOKENS = 6  # less is a keyword or two, which the ranker weighs better
_MOST_READ = 200
_MOST_HOLDERS = 5  # a phrase in more memories than this picks out none of them


def quoted(index: Index, db: Connection, text: str, matches: Matches) -> Rows:
    """The rows whose text holds the query word for word. An earlier asking of the same question is no answer."""
    phrase = _plain(text).strip('"“”')
    is_marked = phrase != _plain(text)
    if not is_marked and (tokens(phrase) < _LEAST_TOKENS or phrase.endswith(("?", "？"))):
        return NO_ROWS
    if not len(matches.rows) or not matches.holders.all():
        return NO_ROWS
    rows, counts = np.unique(matches.rows, return_counts=True)
    read = index["num"][rows[counts == len(matches.holders)]].tolist()
    if len(read) > _MOST_READ:  # its few telling words are common, so the small ones must tell too
        holders = keywords.holding_all(db, index.projects, terms(text)[:MAX_QUERY_TERMS], len(index))
        read = sorted(set(holders).intersection(read))[-_MOST_READ:]
    found = [record.num for record in memories.by_nums(db, read) if phrase in _plain(record.text)]
    return index.locate(np.array(found, np.int64))[0] if len(found) <= _MOST_HOLDERS else NO_ROWS


def _plain(text: str) -> str:
    return " ".join(text.lower().split())
