"""Deep recall@10 on one labelled history, without a language model and then with a real one behind llama.cpp.

SLM_TEST_LLM=HuggingFaceTB/SmolLM2-360M-Instruct python -m benchmarks.llm_recall HISTORIES.jsonl.gz [--every 5]
"""

import argparse
import contextlib
import json
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.recall.histories import read_set
from tests.llm import llama_server
from tests.sandbox import Sandbox


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", type=Path)
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth question")
    options = parser.parse_args()
    history = read_set(options.histories)[0]
    questions = history.questions[:: options.every]
    with tempfile.TemporaryDirectory() as scratch, contextlib.closing(Sandbox(Path(scratch))) as box:

        def score(label: str) -> None:
            replies = [box.json("recall", asked["text"], "--depth=deep", "--limit=10") for asked in questions]
            found = [
                len({one["ref"] for one in reply["results"]} & set(asked["evidence"]))
                / len(set(asked["evidence"]))
                for asked, reply in zip(questions, replies, strict=True)
            ]
            consulted = sum(bool(reply["llm"]) for reply in replies)
            print(
                f"{label}: {mean(found):.3f} on {len(found)} questions; the model finished {consulted}",
                flush=True,
            )

        box.json("import", "-", stdin="\n".join(map(json.dumps, history.memories)))
        score("no LLM")
        for key, value in (
            ("background", "false"),
            ("context", llama_server.CONTEXT),
            ("recall_timeout", 120),
        ):
            box.json("config", "set", f"llm.{key}", value)
        with llama_server.serving(Path(scratch)) as url:
            box.json("mode", "llm", "--url", url)
            score(llama_server.MODEL)


if __name__ == "__main__":
    main()
