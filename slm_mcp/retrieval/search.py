"""Keyword and semantic scores, fused."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from slm_mcp.models.embedder import Embedder
from slm_mcp.retrieval.index import Index, Indexes
from slm_mcp.store import memories
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record
from slm_mcp.store.vectors import Vectors
from slm_mcp.text.terms import query_terms

Depth = Literal["auto", "light", "deep"]


@dataclass(frozen=True)
class Query:
    text: str
    projects: Sequence[int]
    now: datetime  # in the user's zone
    limit: int | None = None
    depth: Depth = "auto"
    since: float | None = None
    until: float | None = None


@dataclass(frozen=True)
class Hit:
    record: Record
    score: float


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    confidence: float
    depth: Literal["light", "deep"] = "light"


def _keyword(index: Index, db: Connection, text: str) -> Vectors:
    length = index.rows.view["length"]
    scores = np.zeros(len(length), np.float32)
    for term in query_terms(text):
        rows, counts = index.postings(db, term)
        rarity = np.log1p((len(length) - len(rows) + 0.5) / (len(rows) + 0.5))
        scores[rows] += (
            rarity * counts * 2.2 / (counts + 1.2 * (0.25 + 0.75 * length[rows] / max(length.mean(), 1)))
        )
    return scores / max(float(scores.max()), 1e-6)


def _semantic(index: Index, vector: Vectors | None) -> Vectors:
    scores = np.zeros(len(index.rows.view) + 1, np.float32)
    if vector is not None and len(index.owners.view):
        np.maximum.at(scores, index.owners.view, index.passages.view @ vector)
    return scores[:-1]


def search(indexes: Indexes, embedder: Embedder | None, query: Query) -> Found:
    vector = embedder.query(query.text) if embedder else None
    with indexes.use(query.projects, embedder.id if embedder else None) as (index, db):
        rows = index.rows.view
        if not len(rows):
            return Found([], 0.0)
        semantic = _semantic(index, vector)
        scores = _keyword(index, db, query.text) + semantic / max(6 * float(semantic.std()), 0.1)
        allowed = (
            rows["active"]
            & (rows["at"] >= (query.since or -np.inf))
            & (rows["at"] <= (query.until or np.inf))
        )
        candidates = np.flatnonzero(allowed & (scores > 0))
        best = candidates[np.argsort(-scores[candidates], kind="stable")[: query.limit or 5]]
        score_of = dict(zip(rows["num"][best].tolist(), scores[best].tolist(), strict=True))
        hits = [Hit(record, score_of[record.num]) for record in memories.by_nums(db, list(score_of))]
    return Found(hits, float(semantic[best].max(initial=0)))


def relevant(indexes: Indexes, embedder: Embedder | None, query: Query) -> list[Hit]:
    """Only the memories worth showing unasked, beside a prompt. Usually none."""
    found = search(indexes, embedder, query)
    return found.hits[:1] if found.confidence > 0.85 else []


def similar(
    indexes: Indexes, embedder: Embedder, record: Record, vectors: Vectors, projects: Sequence[int]
) -> list[Record]:
    """The few other active notes that say nearly the same as `record`, and so may repeat or contradict it."""
    with indexes.use(projects, embedder.id) as (index, db):
        scores = _semantic(index, vectors[0]) * index.rows.view["active"]
        near = np.flatnonzero(scores > 0.9)
        nums = index.rows.view["num"][near[np.argsort(-scores[near])[:10]]].tolist()
        return [
            other
            for other in memories.by_nums(db, nums)
            if other.num != record.num and other.kind != "episode"
        ][:3]
