"""Rebuild the secret masker's two tables in slm_mcp/text/.

python -m benchmarks.secrets.train --clones FOLDER [--exclude PROMPTS.jsonl]

FOLDER holds a clone, named OWNER+NAME, of each repository in sources.py.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.secrets import counting, fitting
from benchmarks.secrets.examples import Corpora, Example, examples, vocabulary
from benchmarks.secrets.generator import Generator
from benchmarks.secrets.sources import SOURCES, passages, word_lists
from benchmarks.secrets.values import DEFAULTS, Values, Vocabulary
from slm_mcp.text import secret_model, secret_statistics
from slm_mcp.text.secret_features import features

SEED = 0
EVERYDAY_WORDS = 7_000
PASSAGES_COUNTED = 12_000


def read_corpora(clones: Path, excluded: list[str]) -> Corpora:
    """Each source's passages, less those of a conversation that hold a line of an excluded text."""
    lines = {line.strip() for text in excluded for line in text.splitlines() if len(line.strip()) > 10}
    corpora = {source: passages(clones, source) for source in SOURCES}
    for source, found in corpora.items():
        if source.kind == "conversations":
            corpora[source] = [text for text in found if not any(line in text for line in lines)]
    return corpora


def write_statistics(corpora: Corpora, lists: dict[str, list[str]]) -> Vocabulary:
    """The generator's vocabulary, after counting and writing the table of words and trigrams."""
    random = Random(SEED)
    samples = [
        found if source.kind != "code" else random.sample(found, min(len(found), PASSAGES_COUNTED))
        for source, found in corpora.items()
    ]
    counts = counting.word_counts(samples)
    tokens = {
        token for found in samples for text in found[:1500] for token in text.split() if len(token) < 25
    }
    passwords = [*DEFAULTS, *lists["common/passwords"]]
    everyday = [*lists["en/commonWords"][:EVERYDAY_WORDS], *lists["common/diceware"]]
    secret_statistics.TABLE.write_bytes(counting.table(counts, sorted(tokens), passwords, everyday))
    secret_statistics.table.cache_clear()
    return vocabulary(corpora, lists, counts)


def write_model(found: list[Example]) -> None:
    data = fitting.design(features(example.text, example.candidate) for example in found)
    labels = np.array([example.is_secret for example in found], np.float32)
    weights = np.array([example.weight for example in found], np.float32)
    secret_model.WEIGHTS.write_bytes(fitting.fit(data, labels, weights, SEED))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--exclude", type=Path, help="JSON Lines whose `text` must stay out of training")
    arguments = parser.parse_args()
    lines = arguments.exclude.read_text(encoding="utf-8").splitlines() if arguments.exclude else []
    corpora = read_corpora(arguments.clones, [json.loads(line)["text"] for line in lines])
    known = write_statistics(corpora, word_lists(arguments.clones))
    random = Random(SEED)
    found = list(examples(corpora, Generator(Values(random, known)), random))
    print(Counter((example.origin == "generated", example.is_secret) for example in found))
    write_model(found)


if __name__ == "__main__":
    main()
