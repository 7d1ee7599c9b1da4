"""The lifecycle experiments. docs/lifecycle.md describes each.

python -m benchmarks.lifecycle EXPERIMENT... --work FOLDER [--sets HISTORIES.jsonl.gz ...]
"""

import argparse
from pathlib import Path

from benchmarks.lifecycle import aged_recall, article, cases, learning, under_load, year
from benchmarks.lifecycle.bench import opened
from slm_mcp.models.embedder import DEFAULT_MODEL

EXPERIMENTS = {
    "fidelity": article.fidelity,
    "frqad": article.precision_pairs,
    "groups": article.groups,
    "restart": article.restart,
    "year": year.run,
    "aged-recall": aged_recall.run,
    "cases": cases.run,
    "feedback": learning.run,
    "load": under_load.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("experiments", nargs="+", choices=EXPERIMENTS)
    parser.add_argument("--work", type=Path, required=True, help="where model outputs are kept between runs")
    parser.add_argument(
        "--sets", type=Path, nargs="*", default=[], help="labelled histories, as gzipped JSON Lines"
    )
    parser.add_argument(
        "--size", type=int, help="cases of each kind, histories of each set, or memories under load"
    )
    parser.add_argument("--only", default="", help="run only the kinds of case whose name holds this")
    parser.add_argument("--wordings", default="test", choices=("test", "development"), help="of the cases")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for name in options.experiments:
        print(f"{name}:")
        with opened(options) as bench:
            for label, figures in EXPERIMENTS[name](bench):
                cells = (
                    f"{key} {value:.4g}" if isinstance(value, float) else f"{key} {value}"
                    for key, value in figures.items()
                )
                print(f"  {label:<26}{', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
