"""Checking that the results speak to each part of a question."""

import re
from collections.abc import Sequence

from slm_mcp.retrieval.query import Hit
from slm_mcp.text.terms import query_terms, terms

MOST_RETRIES = 3
_BREAK = re.compile(
    r"[?？;；]|\b(?:and|or) (?=(?:what|which|who|where|when|why|how|is|are|do|does|did|the|our|my)\b)"
    r"|\b(?:as well as|versus|compared (?:to|with))\b|以及|另外|还有",
    re.IGNORECASE,
)
_COVERED = 0.6  # the share of a part's terms that one result must hold
_READ = 2000


def uncovered(question: str, hits: Sequence[Hit]) -> list[str]:
    """The parts of a compound question that none of `hits` covers."""
    parts = {part.strip(" ,，"): set(query_terms(part)) for part in _BREAK.split(question[:_READ])}
    parts = {part: wanted for part, wanted in parts.items() if wanted}
    if len(parts) < 2:
        return []
    held = [set(terms(hit.record.text[hit.offset :][:_READ])) for hit in hits]
    return [
        part
        for part, wanted in parts.items()
        if all(len(wanted & own) < _COVERED * len(wanted) for own in held)
    ]
