"""Deep recall with the model: what its answer rests on goes first, and the ranker keeps the rest."""

from dataclasses import replace

import numpy as np

from slm_mcp.llm import evidence
from slm_mcp.llm.inquiry import Inquiry
from slm_mcp.llm.support import words
from slm_mcp.retrieval.ranking import feature_names
from slm_mcp.retrieval.search import Found, Hit
from slm_mcp.store.memories import LLM, Record

_OPEN_SHARE = 0.2  # of a full list, at its end, that the model's own finds may take


def deepened(inquiry: Inquiry, found: Found) -> Found:
    """The model may be weak, so it can reorder the ranker's results but hardly displace them."""
    if not (finding := inquiry.answer()):
        return found
    cited = _verbatim(inquiry, finding.cited, words(finding.answer) - words(inquiry.query.text))
    listed = {hit.record.num: hit for hit in found.hits}
    limit = inquiry.query.limit or len(listed) + len(cited)
    room = max(limit - len(listed), int(limit * _OPEN_SHARE)) if inquiry.is_checked else 0
    admitted = [record for record in cited if record.num not in listed][:room]
    top = found.hits[0].score if found.hits else 0.0
    unranked = np.zeros(len(feature_names()), np.float32)
    first = [
        replace(listed[record.num], score=top)
        if record.num in listed
        else Hit(record, top, unranked, lambda: {"llm": 1})
        for record in cited
        if record.num in listed or record in admitted
    ]
    rest = [hit for hit in found.hits if hit.record not in cited]
    return replace(found, hits=(first + rest)[:limit])


def _verbatim(inquiry: Inquiry, cited: list[Record], answer: set[str]) -> list[Record]:
    """Those that hold some of the answer, with each of the model's summaries giving way to its closest turn."""
    found = []
    with inquiry.store.read() as db:
        for record in cited:
            turns = evidence.origins(db, record) if record.source == LLM else [record]
            usable = [turn for turn in turns if turn.source != LLM and inquiry.allows(turn)]
            best = max(usable, key=lambda turn: len(words(turn.text) & answer), default=None)
            if best and words(evidence.line(best, inquiry.query.now.tzinfo)) & answer:
                found.append(best)
    return list(dict.fromkeys(found))
