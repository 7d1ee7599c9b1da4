"""What the ranker knows of each candidate. Most values lie between 0 and 1, whatever the store's size."""

from typing import Any, NamedTuple

import numpy as np

from slm_mcp.retrieval.arrays import TINY, Floats, Mask, Rows, distinct, middle, of_peak, softmax, take
from slm_mcp.retrieval.channels import semantic, temporal
from slm_mcp.retrieval.gathering import Pool
from slm_mcp.retrieval.index import Index
from slm_mcp.retrieval.question import ROLES, Question
from slm_mcp.retrieval.wording import Coverage, cover, holds_any
from slm_mcp.store import traits
from slm_mcp.store.database import Connection
from slm_mcp.text.manner import MANNERS

Columns = dict[str, Any]  # each an array with a value for every candidate, or one value for all

_NO_WORDING = (bytes(len(MANNERS)), b"")
_ASKS, _ENDS_ASKING, _CHANGE = (MANNERS.index(name) for name in ("asks", "ends_asking", "change"))


class Description(NamedTuple):
    columns: Columns
    alike: Floats  # the cosine of each candidate with each other
    held: Floats  # [candidates, query terms]: 1 where it holds the term, less for a related word
    words: list[bytes]  # each one's hashed words, in order


def describe(
    index: Index, db: Connection, question: Question, pool: Pool, without: frozenset[str] = frozenset()
) -> Description:
    rows = pool.rows
    before, after = index["previous"][rows], index["next"][rows]
    if "context" in without:
        before = after = np.full(len(rows), -1)
    read = distinct(np.concatenate([rows, before, after]))
    read = read[read >= 0]
    nums = index["num"][read].tolist()
    stored = traits.wording(db, nums)
    manners, texts = zip(*(stored.get(num, _NO_WORDING) for num in nums), strict=True)
    manner = np.frombuffer(b"".join([*manners, _NO_WORDING[0]]), np.uint8).reshape(-1, len(MANNERS))
    own, earlier, later = (np.where(r >= 0, read.searchsorted(r), -1) for r in (rows, before, after))

    weights = pool.matches.rarities / max(float(pool.matches.rarities.sum()), TINY)
    coverage = cover(question.terms[: len(weights)], weights, list(texts), "related words" not in without)
    passages, first_cosine, mean_cosine = semantic.best_passages(index, pool.nearness, rows)
    vectors = index.space.centred(passages) if len(pool.nearness.passages) else np.zeros((len(rows), 1))
    alike = vectors @ vectors.T
    np.fill_diagonal(alike, 0)

    columns = _query(question, pool) | _channels(index, pool)
    columns |= {"first_cosine": first_cosine, "mean_cosine": mean_cosine}
    into = (passages - index["first_passage"][rows]) * (passages >= 0)
    columns["passage_place"] = into / np.maximum(index["passages"][rows], 1)
    columns |= _words(pool, coverage, weights, own, earlier, later)
    columns |= _topic(question, coverage.terms[own], weights, ~index["is_turn"][rows])
    words = [texts[place] for place in own.tolist()]
    columns["has_expected"] = holds_any(question.expected, words)
    columns["lacks_expected"] = bool(question.expected) * (1 - columns["has_expected"])
    columns |= _neighbours(index, pool, before, after)
    columns |= _manner(index, rows, before, manner[own], manner[earlier], columns["fused_before"])
    columns |= temporal.features(index, [] if "temporal" in without else question.periods, rows)
    columns |= _company(index, pool, alike, manner[own, _CHANGE] > 0)
    for name in ("newer_rival", "older_rival"):  # a question about some day wants what held then
        columns[name] *= not question.periods
    columns["note_of_period"] = columns["in_period"] * ~columns["is_turn"]
    for role in ROLES:
        columns[f"by_{role}"] = index["speaker"][rows] == index.speakers.get(role, -1)
    for name in (
        "has_expected",
        "phrase_of_best",
        "nearest_related",
    ):  # a note is short, so each says more of it
        columns[f"note_{name}"] = columns[name] * ~columns["is_turn"]
    columns["note_of_another"] = (columns["named"].max() - columns["named"]) * ~columns["is_turn"]
    columns["by_other_speaker"] = bool(question.speakers) * (1 - columns["spoken"]) * columns["is_turn"]
    columns["own_words"] = columns["by_user"] * question.cues["own"] * (not question.cues["yours"])
    columns["dated_for_when"] = np.minimum(columns["time_words"], 1) * question.cues["when"]
    columns["number_for_amount"] = np.minimum(columns["numbers"], 1) * question.cues["amount"]
    return Description(columns, alike, coverage.terms[own], words)


def matrix(columns: Columns, names: list[str], size: int) -> Floats:
    """[candidates, features], in the order of `names`."""
    values = np.empty((len(names), size), np.float32)
    for row, name in zip(values, names, strict=True):
        row[:] = columns[name]
    return values.T


def _query(question: Question, pool: Pool) -> Columns:
    return {f"query_{cue}": found for cue, found in question.cues.items()} | {
        "query_terms": np.log1p(len(question.terms)) / 3,
        "query_dated": bool(question.periods),
        "query_trust": pool.trust,
    }


def _channels(index: Index, pool: Pool) -> Columns:
    rows, signals = pool.rows, pool.signals
    keyword, cosine = signals["keyword"][rows], pool.nearness.rows[rows]
    columns = {name: signals[name][rows] for name in signals.keys() - {"keyword", "event", "thread"}}
    for name in ("semantic", "keyword"):
        columns[f"{name}_rank"] = pool.ranks(name, 200) ** -0.5
    for grouping in ("event", "thread"):
        columns[f"{grouping}_keyword"] = of_peak(signals[grouping][index[grouping][rows]])
    return columns | {
        "rrf": of_peak(pool.rrf),
        "keyword": of_peak(keyword),
        "keyword_of_ideal": keyword / max(float(pool.matches.rarities.sum()), TINY),
        "cosine": cosine,
        "cosine_trusted": of_peak(cosine) * pool.trust,
        "cosine_deviations": cosine / pool.nearness.spread / 4,
        "cosine_behind": (cosine.max() - cosine) / pool.nearness.spread / 4,
    }


def _words(pool: Pool, coverage: Coverage, weights: Floats, own: Rows, earlier: Rows, later: Rows) -> Columns:
    here, before, after = coverage.terms[own], coverage.terms[earlier], coverage.terms[later]
    exact = here == 1
    # A term that most candidates hold says what the topic is, and the others say what is asked about it.
    telling = weights * (1.05 - here[:30].mean(axis=0))
    telling /= max(telling.sum(), TINY)
    with_before = np.maximum(here, before)
    return {
        "covered": exact @ weights,
        "covered_softly": here @ weights,
        "covered_of_best": of_peak(here @ weights),
        "covered_evenly": here.sum(axis=1) / max(len(weights), 1),
        "covered_telling": of_peak(here @ telling),
        "covered_by_related": (here * ~exact) @ weights,
        "covered_before": before @ weights,
        "covered_after": after @ weights,
        "covered_with_before": of_peak(with_before @ weights),
        "covered_around": of_peak(np.maximum(with_before, after) @ weights),
        "covered_anew": np.maximum(here - before, 0) @ weights,
        "covered_in_lead": coverage.lead[own] @ weights,
        "covered_densely": of_peak(coverage.densest[own]),
        "rarest_missed": ((exact.any(axis=0) & ~exact) * weights).max(axis=1, initial=0) * len(weights) / 3,
        "rarest_covered": (exact * of_peak(weights)).max(axis=1, initial=0),
        "nearest_related": (here * ~exact).max(axis=1, initial=0),
        "pairs": coverage.pairs[own],
        "phrase": coverage.phrase[own],
        "phrase_of_best": of_peak(coverage.phrase[own]),
        "on_topic": coverage.share[own],
    }


def _topic(question: Question, held: Floats, weights: Floats, is_note: Mask) -> Columns:
    """A note that says the same of something else is no answer, however like the question it is."""
    in_topic = np.array([term in question.topic for term in question.terms[: len(weights)]], bool)
    own, rest = weights * in_topic, weights * ~in_topic
    covered = (held == 1) @ own / max(own.sum(), TINY)
    asked = held @ rest / max(rest.sum(), TINY)
    return {
        "topic_covered": covered,
        "note_off_topic": (covered.max() - covered) * is_note,
        "asked_covered": asked,
        "asked_of_topic": of_peak(asked * (covered >= covered.max())) * is_note,
    }


def _neighbours(index: Index, pool: Pool, before: Rows, after: Rows) -> Columns:
    places = {"before": before, "after": after}
    places |= {"two_before": take(index["previous"], before, -1), "two_after": take(index["next"], after, -1)}
    peak = max(float(pool.nearness.rows[pool.rows].max()), TINY)
    columns = {f"fused_{name}": take(pool.signals["fused"], rows) for name, rows in places.items()}
    return columns | {
        f"cosine_{side}": take(pool.nearness.rows, places[side]) / peak for side in ("before", "after")
    }


def _manner(index: Index, rows: Rows, before: Rows, own: Any, earlier: Any, fused_before: Floats) -> Columns:
    length = index["length"][rows]
    counts = np.log1p(own.astype(np.float32))
    return dict(zip(MANNERS, counts.T, strict=True)) | {
        "length": np.log1p(length) / 5,
        "relative_length": np.log((length + 3) / (middle(length) + 3)),
        "first_person_share": own[:, MANNERS.index("first_person")] / (np.minimum(length, 300) + 5) * 10,
        "follows_question": earlier[:, _ASKS] > 0,
        "answers_match": (earlier[:, _ASKS] > 0) * fused_before**2,
        "is_turn": index["is_turn"][rows],
        "opens_thread": (before < 0) & index["is_turn"][rows],
        "early_in_thread": index["is_turn"][rows] / np.sqrt(1 + rows - index["thread"][rows]),
    }


def _company(index: Index, pool: Pool, alike: Floats, tells_change: Any) -> Columns:
    """How each candidate stands among the others: in its conversation, in time, and in meaning."""
    rows = pool.rows
    fused, at = pool.signals["fused"][rows], index["at"][rows]
    attention = softmax(8 * fused)
    columns: Columns = {}
    for grouping in ("event", "thread"):
        together = index[grouping][rows] == index[grouping][rows][:, None]
        columns[f"best_of_{grouping}"] = (together * fused).max(axis=1)
        columns[f"mass_of_{grouping}"] = np.sqrt(together @ attention - attention + TINY)
    apart = (at - at[:, None]) / temporal.DAY  # positive where the other is later
    is_note = ~index["is_turn"][rows]
    rival = alike * np.minimum(fused / np.maximum(fused[:, None], TINY), 1) * is_note * is_note[:, None]
    return columns | {
        "mass_of_days": np.sqrt(np.maximum(np.exp(-np.abs(apart) / 2) @ attention - attention, 0)),
        "mass_later": (apart > 0) @ attention - (apart < 0) @ attention,
        "like_the_best": alike @ attention,
        "like_the_rest": alike.mean(axis=1),
        "like_an_earlier": (alike * (rows < rows[:, None])).max(axis=1),
        "like_a_later": (alike * (rows > rows[:, None])).max(axis=1),
        "newer_rival": (rival * (apart > 1) * (0.6 + 0.4 * tells_change)).max(axis=1),
        "older_rival": (rival * (apart < -1)).max(axis=1) * (0.6 + 0.4 * tells_change),
    }
