"""Precision and recall of TypeScript call edges, against the TypeScript compiler.

    npm install typescript@5 rxjs@7
    python benchmarks/code_graph_typescript.py node_modules/rxjs/src

Both sides become distinct (caller, callee) pairs. The caller is the outermost enclosing function, else the
file. Overloads are one callee, and nested functions and variables are none. A pair that the compiler lacks
is unjudged if it stems from a line where the compiler could not say what a call runs; `precision_strict`
counts those as wrong.
"""

import argparse
import json
import subprocess
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from slm_code_graph.facts import Flag, Link
from slm_code_graph.graph import CodeGraph
from slm_code_graph.view import Symbol, View


def is_callee(symbol: Symbol) -> bool:
    return symbol.kind in ("function", "method", "class") and not symbol.flags & Flag.LOCAL


def score(view: View, sites: list[dict], show: int) -> dict:
    in_file = cache(view.in_file)

    def around(path: str, line: int) -> list[Symbol]:
        return [symbol for symbol in in_file(path) if symbol.line <= line <= symbol.end_line]

    def caller(path: str, line: int) -> str:
        return next((s.address for s in around(path, line) if s.kind in ("function", "method")), path)

    truth = set()
    for site in sites:
        for path, line in site["targets"]:
            # A definition that the graph lacks altogether still counts against recall.
            named = [
                s
                for s in around(path, line)
                if s.name in view.source(s._replace(line=line, end_line=line))[0]
            ]
            is_nested = any(
                s.kind in ("function", "method") and s not in named[-1:] for s in around(path, line)
            )
            if not is_nested and not (named and named[-1].flags & Flag.LOCAL):
                truth.add(
                    (caller(site["file"], site["line"]), named[-1].address if named else f"{path}:{line}")
                )
    open_lines = {(site["file"], site["line"]) for site in sites if site["open"]}
    found, judged = set(), set()
    for path in {site["file"] for site in sites}:
        for symbol, line in view.outgoing([s.id for s in in_file(path)], Link.CALL):
            if is_callee(symbol):
                found.add(pair := (caller(path, line), symbol.address))
                if (path, line) not in open_lines:
                    judged.add(pair)
    right, wrong = found & truth, judged - truth
    return {
        "pairs": len(truth),
        "precision": round(len(right) / (len(right) + len(wrong)), 3),
        "precision_strict": round(len(right) / len(found), 3),
        "recall": round(len(right) / len(truth), 3),
        "wrong": [" -> ".join(pair) for pair in sorted(wrong)[:show]],
        "missed": [" -> ".join(pair) for pair in sorted(truth - found)[:show]],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", type=int, default=0, help="list this many errors of each kind")
    options = parser.parse_args()
    compiler = ["node", str(Path(__file__).with_suffix(".cjs")), str(options.folder)]
    sites = json.loads(subprocess.run(compiler, capture_output=True, check=True).stdout)
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(CodeGraph(options.folder, Path(scratch, "code_graph.db"))) as graph,
        graph.view() as view,
    ):
        print(json.dumps(score(view, sites, options.show), indent=1))


if __name__ == "__main__":
    main()
