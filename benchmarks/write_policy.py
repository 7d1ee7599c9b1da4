"""Precision and recall of the write policy on model-labelled prompts.

Only the totals are printed: the prompts are held out, and looking at the misses would spend them.
"""

import argparse
import json
from pathlib import Path

from slm_mcp.ingest.policy.statements import statements


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "prompts", nargs="?", type=Path, default=Path(__file__).parent / "data/write-policy.jsonl"
    )
    lines = parser.parse_args().prompts.read_text(encoding="utf-8-sig").split("\n")
    prompts = [json.loads(line) for line in lines if line.strip()]
    outcomes = [(prompt["kind"], {found.kind for found in statements(prompt["text"])}) for prompt in prompts]
    kept = sum(bool(kinds) for _, kinds in outcomes)
    lasting = sum(label is not None for label, _ in outcomes)
    right = sum(label is not None and bool(kinds) for label, kinds in outcomes)
    same_kind = sum(label in kinds for label, kinds in outcomes)
    print(f"{len(prompts)} prompts, {lasting} worth a note, {kept} given one")
    for name, hits in (("note or no note", right), ("the same kind too", same_kind)):
        print(f"{name}: precision {hits / max(kept, 1):.3f}, recall {hits / max(lasting, 1):.3f}")


if __name__ == "__main__":
    main()
