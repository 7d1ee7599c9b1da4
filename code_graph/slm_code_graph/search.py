"""Finding symbols by name, by the words in their names, and by meaning."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from slm_code_graph.facts import Flag
from slm_code_graph.sources import read_lines, spaced
from slm_code_graph.view import Symbol, View

Vector = NDArray[np.float32]

CANDIDATES = 50
MAX_WORDS = 24
_RRF_K = 10  # reciprocal rank fusion (Cormack et al., 2009), with a small constant to trust the top ranks
_TEST_WEIGHT = 0.6
_EMBEDDED = f"s.flags & {Flag.LOCAL | Flag.TEST} = 0 AND s.kind NOT IN ('variable', 'variant')"
_COMMENT_MARKS = ("#", "//", "/*", "*")
_SCAN_ROWS = 2048


def search(view: View, query: str, limit: int, meaning: tuple[str, Vector] | None = None) -> list[Symbol]:
    """Exact names first, then the rest by fused rank. `meaning` is a model's id and the query's vector."""
    exact = sorted(view.find(query), key=lambda symbol: symbol.is_test) if " " not in query.strip() else []
    scores: dict[int, float] = defaultdict(float)
    for ranking in (_by_words(view, query), _by_meaning(view, *meaning) if meaning else []):
        for rank, identity in enumerate(ranking):
            scores[identity] += 1 / (_RRF_K + rank)
    alike = sorted(view.symbols(scores), key=lambda s: -scores[s.id] * (_TEST_WEIGHT if s.is_test else 1))
    found: dict[str, Symbol] = {}
    for symbol in exact + alike:
        found.setdefault(symbol.address, symbol)
    return list(found.values())[:limit]


def _by_words(view: View, query: str) -> list[int]:
    words = list(dict.fromkeys(spaced(query).split()))[:MAX_WORDS]
    if not words:
        return []
    # The last word may be unfinished.
    match = " OR ".join([f'"{word}"' for word in words] + [f'"{words[-1]}"*'] * (len(words[-1]) > 2))
    rows = view.db.execute(
        "SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words, 3, 1) LIMIT ?", (match, CANDIDATES)
    )
    return [identity for (identity,) in rows]


def _by_meaning(view: View, model: str, query: Vector) -> list[int]:
    """Scans the stored vectors a block at a time, so that none stay in memory."""
    best: list[tuple[float, int]] = []
    rows = view.db.execute("SELECT id, vector FROM vectors WHERE model = ?", (model,))
    while block := [row for _, row in zip(range(_SCAN_ROWS), rows, strict=False)]:
        matrix = (
            np.frombuffer(b"".join(row[1] for row in block), np.int8)
            .reshape(len(block), -1)
            .astype(np.float32)
        )
        scores = matrix @ query / np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
        best += [(-float(scores[i]), block[i][0]) for i in np.argsort(-scores)[:CANDIDATES]]
    return [identity for _, identity in sorted(best)[:CANDIDATES]]


def awaiting_vectors(view: View, model: str) -> list[int]:
    """The symbols that are new or have changed since they were embedded, file by file."""
    view.db.execute("DELETE FROM vectors WHERE id NOT IN (SELECT id FROM symbols)")
    query = f"""SELECT s.id FROM symbols s LEFT JOIN vectors v ON v.id = s.id
        WHERE {_EMBEDDED} AND (v.model, v.digest) IS NOT (?, s.digest) ORDER BY s.file"""
    return [identity for (identity,) in view.db.execute(query, (model,))]


def descriptions(view: View, symbols: Sequence[Symbol]) -> list[str]:
    """Each symbol in words: its name, and how its comment or docstring begins. These are never stored."""
    lines_of: Callable[[str], list[str]] = lru_cache(1)(lambda path: read_lines(view.root / path))
    named = [spaced(s.qualified or s.path.rpartition(".")[0]) for s in symbols]
    return [f"{name}. {_comment(lines_of(s.path), s)}" for name, s in zip(named, symbols, strict=True)]


def _comment(lines: list[str], symbol: Symbol) -> str:
    start = symbol.line - 1
    _, quotes, docstring = "\n".join(lines[start : min(start + 14, symbol.end_line)]).partition('"""')
    if quotes:
        return " ".join(docstring.partition('"""')[0].strip().partition("\n\n")[0].split()[:30])
    first = start
    while (
        0 < first <= len(lines)
        and start - first < 60
        and lines[first - 1].lstrip().startswith(_COMMENT_MARKS)
    ):
        first -= 1
    return " ".join(" ".join(line.strip(" \t#/*!") for line in lines[first:start]).split()[:30])


def save_vectors(view: View, model: str, symbols: Sequence[Symbol], vectors: Sequence[Vector]) -> None:
    """One signed byte a dimension, scaled to the largest."""
    packed = [np.round(vector * 127 / np.abs(vector).max()).astype(np.int8).tobytes() for vector in vectors]
    with view.db:
        view.db.executemany(
            "REPLACE INTO vectors VALUES (?, ?, ?, ?)",
            [(s.id, model, s.digest, vector) for s, vector in zip(symbols, packed, strict=True)],
        )
