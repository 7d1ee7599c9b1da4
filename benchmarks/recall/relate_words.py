"""Rebuild slm_mcp/text/related.npz: each English stem's nearest stems in a sentence model's space.

python -m benchmarks.recall.relate_words
"""

import json

import numpy as np

from slm_mcp.models.embedder import load_embedder
from slm_mcp.models.fetch import fetch
from slm_mcp.models.loader import cache_folder
from slm_mcp.text.manner import hashed
from slm_mcp.text.related import TABLE
from slm_mcp.text.terms import is_stop_term, terms

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NEIGHBOURS = 48
LEAST_COSINE = 0.35


def main() -> None:
    folder, _ = fetch(MODEL, cache_folder())
    vocabulary = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    forms: dict[str, list[str]] = {}
    for word in vocabulary:
        if word.isascii() and word.isalpha() and len(word) > 2 and not is_stop_term(stem := terms(word)[0]):
            forms.setdefault(stem, []).append(word)
    keys = hashed(forms)
    order = np.argsort(keys)
    embedder = load_embedder(MODEL, cache_folder(), threads=1)
    # The vocabulary is in order of frequency, and a stem's commonest forms give its usual sense.
    vectors = np.stack([np.mean([embedder.query(w) for w in words[:2]], axis=0) for words in forms.values()])
    vectors = (vectors - vectors.mean(axis=0))[order]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    neighbours, cosines = [], []
    for row, vector in enumerate(vectors):
        cosine = vectors @ vector
        cosine[row] = 0
        near = np.argpartition(-cosine, NEIGHBOURS)[:NEIGHBOURS]
        near = near[np.argsort(-cosine[near])]
        kept = cosine[near] >= LEAST_COSINE
        neighbours.append(near * kept)
        cosines.append(np.rint(cosine[near] * 50) * 2 * kept)
    np.savez_compressed(
        TABLE, keys=keys[order], neighbours=np.array(neighbours, "<u2"), percents=np.array(cosines, "u1")
    )


if __name__ == "__main__":
    main()
