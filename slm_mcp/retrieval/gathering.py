"""Running the channels that a query's route calls for, and pooling what they find by weighted RRF."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from slm_mcp.models.embedder import Embedder
from slm_mcp.retrieval.arrays import Floats, Mask, Rows, best, distinct, of_peak
from slm_mcp.retrieval.channels import consolidated, entity, hopfield, keyword, semantic, spreading, temporal
from slm_mcp.retrieval.index import Index
from slm_mcp.retrieval.question import Question, Route
from slm_mcp.retrieval.space import background
from slm_mcp.store.database import Connection

CHANNELS = {
    "semantic": 1.2,
    "keyword": 1.0,
    "entity": 1.0,
    "temporal": 1.0,
    "spreading": 1.0,
    "consolidated": 0.8,
    "hopfield": 0.8,
}
_WEIGHTS = CHANNELS | {"entity and time": 2.0}
# An identifier is either there or not: its neighbours and look-alikes are noise. Only a question that spans
# several memories has a pattern to complete.
_SKIPPED: dict[Route, set[str]] = {
    "lookup": {"spreading", "consolidated", "hopfield"},
    "plain": {"hopfield"},
    "temporal": {"hopfield"},
}
_RRF_K = 15
_PER_CHANNEL = 60
CANDIDATES = 100
_PATTERNS = 150
_BESIDE = ThreadPoolExecutor(8)


@dataclass(frozen=True)
class Pool:
    """The candidates, and what the channels worked out. Unless noted, an array has a value for every row."""

    rows: Rows
    lists: dict[str, Rows]  # what each channel found, best first
    rrf: Floats  # for each candidate
    matches: keyword.Matches
    nearness: semantic.Nearness
    trust: float  # how far the model understands the query's script, from 0 to 1
    signals: dict[str, Floats]
    steps: list[str]

    def ranks(self, channel: str, missing: int) -> Rows:
        """Each candidate's place, from 1, in a channel's list."""
        candidates, places = (self.rows[:, None] == self.lists[channel]).nonzero()
        ranks = np.full(len(self.rows), missing)
        ranks[candidates] = places + 1
        return ranks

    def found_by(self, place: int) -> dict[str, int]:
        """A candidate's rank in each channel that found it."""
        return {name: rank for name in self.lists if (rank := self.ranks(name, 0).item(place))}


def gather(
    index: Index,
    db: Connection,
    embedder: Embedder | None,
    question: Question,
    allowed: Mask,
    *,
    size: int = CANDIDATES,
    hops: int = 1,
    without: frozenset[str] = frozenset(),
) -> Pool:
    running = set(CHANNELS) - without - _SKIPPED.get(question.route, set())
    # The model and the scan need no interpreter, so they run on another core while the words are looked up.
    meant = _BESIDE.submit(_meaning, index, embedder if "semantic" in running else None, question, allowed)
    try:
        matches = keyword.match(index, db, question.terms if "keyword" in running else [], allowed)
        signals = _literal(index, db, question, matches, running)
    finally:
        nearness, trust = meant.result()
    if len(nearness.passages) and not index["passages"].all():
        # A memory that awaits its vector, or has faded past having one, is taken to mean what its words say.
        guess = 0.8 * nearness.rows.max() * of_peak(signals["keyword"])
        nearness.rows[:] = np.where(index["passages"] > 0, nearness.rows, guess)
    meaning = of_peak(nearness.rows) * np.float32(max(trust, 0.2))
    fused = of_peak(of_peak(signals["keyword"]) + meaning)
    lists = {"semantic": nearness.rows, "keyword": signals["keyword"]}
    steps: list[str] = []

    faint = (fused + np.float32(0.01)) * allowed  # a date or a name finds a memory that no word does
    if "entity" in running and (question.entities or question.speakers):
        lists["entity"] = faint * (signals["named"] + signals["spoken"])
    if "temporal" in running and question.periods:
        lists["temporal"] = faint * temporal.dated(index, question.periods)
        if "entity" in lists:
            lists["entity and time"] = lists["entity"] * (lists["temporal"] > 0)
    for name in lists.keys() & {"entity", "temporal"}:
        fused = fused + np.float32(0.3) * of_peak(lists[name])
    signals["fused"] = fused = of_peak(fused)

    has_links = question.entities or question.route == "multi-hop" or not index["is_turn"][fused.argmax()]
    if "entity" in running and question.route != "lookup" and has_links:
        reached, steps = entity.hop(index, db, question.entities, fused, hops)
        signals["hopped"] = reached * allowed
        lists["entity"] = signals["hopped"] + (of_peak(lists["entity"]) if "entity" in lists else 0)
    if "spreading" in running:
        lists["spreading"] = signals["spreading"] = of_peak(spreading.activation(index, db, fused, allowed))
    if "consolidated" in running:
        signals["consolidated"] = consolidated.members(index, db, signals["event"], meaning, fused) * allowed
        lists["consolidated"] = signals["consolidated"] * (1 + np.float32(0.3) * fused)
    if "hopfield" in running and len(nearness.passages):
        lists["hopfield"] = signals["hopfield"] = _completed(index, nearness, fused)

    depth = max(_PER_CHANNEL, size * _PER_CHANNEL // CANDIDATES)
    leaders = {name: best(scores, depth) for name, scores in lists.items()}
    rows, rrf = _pooled(index, leaders, size)
    return Pool(rows, leaders, rrf, matches, nearness, trust, signals, steps)


def _literal(
    index: Index, db: Connection, question: Question, matches: keyword.Matches, running: set[str]
) -> dict[str, Floats]:
    """The signals that need no vector, and zeros for the rest."""
    nothing: Floats = np.zeros(len(index), np.float32)
    signals = dict.fromkeys(("named", "spoken", "hopped", "spreading", "consolidated", "hopfield"), nothing)
    signals["keyword"] = keyword.scores(index, matches)
    signals["event"] = keyword.group_scores(index, matches, "event") if "consolidated" in running else nothing
    signals["thread"] = (
        keyword.group_scores(index, matches, "thread") if "consolidated" in running else nothing
    )
    if "entity" in running and question.entities:
        signals["named"] = entity.named(index, db, question.entities)
    if "entity" in running and question.speakers:
        signals["spoken"] = np.isin(index["speaker"], question.speakers, kind="sort").astype(np.float32)
    return signals


def _meaning(
    index: Index, embedder: Embedder | None, question: Question, allowed: Mask
) -> tuple[semantic.Nearness, float]:
    if embedder is None or not len(index.space):
        return semantic.absent(index), 0.0
    ordinary, is_multilingual = background(embedder)
    nearness = semantic.compare(index, embedder.query(question.gist), ordinary, allowed)
    semantic.discount_coarse(index, nearness)
    return nearness, 1.0 if is_multilingual else 1 - question.foreign


def _completed(index: Index, nearness: semantic.Nearness, fused: Floats) -> Floats:
    scores = np.zeros(len(index), np.float32)
    if len(rows := best(fused, _PATTERNS)):
        patterns = index.space.centred(semantic.best_passages(index, nearness, rows)[0])
        scores[rows] = hopfield.recalled(patterns, nearness.direction, fused[rows] / 2)
    return scores


def _pooled(index: Index, lists: dict[str, Rows], size: int) -> tuple[Rows, Floats]:
    found = np.concatenate(list(lists.values()))
    places = np.arange(_RRF_K + 1, _RRF_K + 1 + len(found))
    votes = np.concatenate([_WEIGHTS[name] / places[: len(rows)] for name, rows in lists.items()])
    rows = distinct(found)
    scores = np.bincount(rows.searchsorted(found), votes).astype(np.float32)
    order = (-scores).argsort(kind="stable")
    order = order[~index["is_aid"][rows[order]]][:size]
    return rows[order], scores[order]
