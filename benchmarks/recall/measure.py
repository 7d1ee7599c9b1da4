"""Measure recall quality in process: each set's score, the light path's share, calibration and the gate.

    python -m benchmarks.recall.measure --work FOLDER [--held-out] [--without CHANNEL] SET.jsonl.gz...

The score is recall@10, but for the coding notes it is how often the right note comes first.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from statistics import mean

from benchmarks.recall.bench import Bench, parser
from benchmarks.recall.histories import History, Json, Loaded, as_query
from slm_mcp.retrieval.gathering import CHANNELS
from slm_mcp.retrieval.network import Weights, shipped
from slm_mcp.retrieval.query import Query
from slm_mcp.retrieval.search import relevant, search
from slm_mcp.text.budget import tokens

STAGES = ("context", "related words", "reflection")
HEADING_TOKENS = 12


def observe(
    bench: Bench, history: History, loaded: Loaded, question: Json, query: Query, weights: Weights
) -> Iterator[tuple[str, str, float]]:
    """Row, column and value of each figure that this question bears on."""
    evidence, kind = set(question["evidence"]), question["kind"]
    if kind == "prompt":
        shown = {hit.record.ref for hit in relevant(loaded.indexes, bench.embedder, query, weights)}
        yield (
            history.set,
            *(("gate serves", bool(shown & evidence)) if evidence else ("gate is silent", not shown)),
        )
        return
    found = search(loaded.indexes, bench.embedder, query, lambda: bench.reranker, weights)
    refs = [hit.record.ref for hit in found.hits]
    if not evidence:
        yield history.set, f"abstains on {kind}", not refs
        return
    is_notes = history.set.startswith(("notes", "facts", "later"))
    score = bool(evidence & set(refs[:1])) if is_notes else len(evidence & set(refs)) / min(len(evidence), 10)
    yield history.set, "score", score
    if is_notes:
        known = set(loaded.refs.values())
        for hit in found.hits:
            if hit.record.ref.endswith("-old"):
                yield history.set, "outdated and unmarked", not hit.newer
            elif f"{hit.record.ref}-old" not in known:
                yield history.set, "current and marked", bool(hit.newer)
    yield history.set, "light", found.depth == "light"
    yield history.set, "abstains", not refs
    yield history.set, "results", len(refs)
    yield history.set, "tokens", sum(tokens(hit.record.text) + HEADING_TOKENS for hit in found.hits)
    yield f"{history.set} by kind", kind, score
    yield (
        "right in five, by confidence",
        f"from {min(int(found.confidence * 5), 4) / 5}",
        bool(evidence & set(refs[:5])),
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument(
        "--held-out", action="store_true", help="use weights fitted without each question's fold"
    )
    options.add_argument("--depth", default="auto", choices=("auto", "light", "deep"))
    options.add_argument("--limit", type=int, default=10, help="0 lets the search choose")
    options.add_argument("--without", action="append", default=[], choices=(*CHANNELS, *STAGES))
    args = options.parse_args()
    bench = Bench(args)
    folds = bench.folds() if args.held_out else None
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for history, loaded in bench.loaded():
        for question in history.questions:
            query = as_query(question, limit=args.limit or None, depth=args.depth)
            query = replace(query, without=frozenset(args.without))
            weights = folds[question["fold"]] if folds else shipped()
            for row, column, value in observe(bench, history, loaded, question, query, weights):
                table[row][column].append(float(value))
    for row, columns in sorted(table.items()):
        print(f"{row}:", ", ".join(f"{name} {mean(values):.3f}" for name, values in sorted(columns.items())))


if __name__ == "__main__":
    main()
