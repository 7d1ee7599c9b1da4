"""Rebuild slm_mcp/text/related.npz: each English stem's and Chinese word's nearest others in a model's space.

python -m benchmarks.recall.relate_words
"""

import json
import re
from collections.abc import Callable, Iterable

import numpy as np

from slm_mcp.models.embedder import MULTILINGUAL_MODEL, load_embedder
from slm_mcp.models.fetch import fetch
from slm_mcp.models.loader import cache_folder
from slm_mcp.text.manner import hashed
from slm_mcp.text.related import TABLE
from slm_mcp.text.terms import HAN, is_stop_term, terms

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NEIGHBOURS = 48

Forms = dict[str, list[str]]  # for each term its spellings, the commonest first


def english(vocabulary: Iterable[str]) -> Forms:
    forms: Forms = {}
    for word in vocabulary:
        if word.isascii() and word.isalpha() and len(word) > 2 and not is_stop_term(stem := terms(word)[0]):
            forms.setdefault(stem, []).append(word)
    return forms


def chinese(vocabulary: Iterable[tuple[str, float]]) -> Forms:
    """Words of one or two characters, which are what the keyword index holds, in their simplified form."""
    pieces = (piece.lstrip("▁") for piece, _ in vocabulary)
    words = (piece for piece in pieces if re.fullmatch(f"[{HAN}]{{1,2}}", piece) and not is_stop_term(piece))
    # The first level of GB 2312 is the 3,755 characters in common use. A model has seen too little of the rest.
    common = {
        bytes([row, cell]).decode("gb2312", "ignore")
        for row in range(0xB0, 0xD8)
        for cell in range(0xA1, 0xFF)
    }
    return {word: [word] for word in words if common.issuperset(word)}


def nearest(model: str, read: Callable[..., Forms], least: float) -> tuple[np.ndarray, ...]:
    """The hashed terms, and for each the places of its neighbours and their cosines."""
    folder, _ = fetch(model, cache_folder())
    forms = read(json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"])
    embedder = load_embedder(model, cache_folder(), threads=1)
    vectors = np.stack([np.mean([embedder.query(w) for w in words[:2]], axis=0) for words in forms.values()])
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    neighbours, cosines = [], []
    for row, vector in enumerate(vectors):
        cosine = vectors @ vector
        cosine[row] = 0
        near = np.argsort(-cosine)[:NEIGHBOURS]
        neighbours.append(near)
        cosines.append(cosine[near] * (cosine[near] >= least))
    return hashed(forms), np.array(neighbours), np.array(cosines)


def main() -> None:
    first, second = nearest(ENGLISH_MODEL, english, 0.35), nearest(MULTILINGUAL_MODEL, chinese, 0.45)
    keys, cosines = np.concatenate([first[0], second[0]]), np.concatenate([first[2], second[2]])
    neighbours = np.concatenate([first[1], second[1] + len(first[0])])
    order = np.argsort(keys)
    np.savez_compressed(
        TABLE,
        keys=keys[order],
        neighbours=(np.argsort(order)[neighbours] * (cosines > 0))[order].astype("<u2"),
        percents=(np.rint(cosines * 50) * 2)[order].astype("u1"),
    )


if __name__ == "__main__":
    main()
