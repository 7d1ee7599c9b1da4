"""Fit the MLP of slm_mcp/text/secret_model.py, and pack it as that module reads it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from slm_mcp.text.secret_model import HEADER, HIDDEN, ZERO, hashed

FEATURES_KEPT = 16_000
EPOCHS, BATCH, RATE, DECAY = 6, 512, 0.006, 0.15
MEMBERS = 2  # networks fitted apart and averaged, since one alone decides close cases by its seed
DROPOUT = 0.2
# Whole groups of features are hidden at times, by their first letter, so that the model can also judge a text
# whose words it has never seen: w for the value's own words, l, m and r for those around it, p for the
# punctuation, and c for the cue before it.
GROUP_DROPOUT = {"w": 0.3, "lmr": 0.25, "lmrp": 0.12, "r": 0.15, "c": 0.03}


class Design(NamedTuple):
    keys: np.ndarray  # the hash of each feature, sorted
    groups: np.ndarray  # its first letter
    rows: np.ndarray  # for each example its features' indexes, padded with len(keys)


def design(examples: Iterable[list[str]]) -> Design:
    """The examples in terms of the commonest features."""
    numbers: dict[str, int] = {}
    rows = [
        np.array([numbers.setdefault(name, len(numbers)) for name in sorted(set(names))], np.int32)
        for names in examples
    ]
    names = list(numbers)
    commonest = np.argsort(-np.bincount(np.concatenate(rows)), kind="stable")[:FEATURES_KEPT]
    by_key = dict(sorted((min(hashed([names[number]])), number) for number in commonest))
    index = np.full(len(names), len(by_key), np.int16)
    index[list(by_key.values())] = np.arange(len(by_key))
    padded = np.full((len(rows), max(map(len, rows))), len(by_key), np.int16)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = index[row]
    groups = np.array([*(names[number][0] for number in by_key.values()), " "])
    return Design(np.array(list(by_key), "<u4"), groups, padded)


def fit(data: Design, labels: np.ndarray, weights: np.ndarray, seed: int) -> bytes:
    """The model's bytes. The members' hidden units stand side by side, so their mean is one network."""
    random = np.random.default_rng(seed)
    fitted = [_fit_member(data, labels, weights, random) for _ in range(MEMBERS)]
    embeddings, output, biases = (np.hstack(each) for each in zip(*fitted, strict=True))
    return _packed(data.keys, embeddings[:-1], output / MEMBERS, float(biases.mean()))


def _fit_member(
    data: Design, labels: np.ndarray, weights: np.ndarray, random: np.random.Generator
) -> list[np.ndarray]:
    """The embeddings, output weights and bias that minimise the weighted log loss, by AdamW."""
    width = HIDDEN // MEMBERS
    embeddings = random.normal(0, 0.02, (len(data.keys) + 1, width)).astype(np.float32)
    output, bias = random.normal(0, 0.3, width).astype(np.float32), np.zeros(1, np.float32)
    parameters = [embeddings, output, bias]
    moments = [(np.zeros_like(each), np.zeros_like(each)) for each in parameters]
    groups = [(np.isin(data.groups, list(letters)), rate) for letters, rate in GROUP_DROPOUT.items()]
    order = np.concatenate([random.permutation(len(labels)) for _ in range(EPOCHS)])
    for step, first in enumerate(range(0, len(order), BATCH), 1):
        batch = order[first : first + BATCH]
        rows = data.rows[batch]
        kept = (rows < len(data.keys)) & (random.random(rows.shape) > DROPOUT)
        for is_member, rate in groups:
            kept &= ~(is_member[rows] & (random.random((len(batch), 1)) < rate))
        gradients = _gradients(parameters, rows, kept, labels[batch], weights[batch])
        rate = RATE * (1 - first / len(order))
        for parameter, gradient, (mean, square) in zip(parameters, gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            spread = np.sqrt(square / (1 - 0.999**step)) + 1e-5
            parameter -= rate * (mean / spread + DECAY * parameter)
    return parameters


def _gradients(
    parameters: list[np.ndarray], rows: np.ndarray, kept: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> list[np.ndarray]:
    embeddings, output, bias = parameters
    used, columns = np.unique(rows[kept], return_inverse=True)
    inputs = np.zeros((len(rows), len(used)), np.float32)
    inputs[np.nonzero(kept)[0], columns] = 1 / (1 - DROPOUT)
    hidden = np.maximum(inputs @ embeddings[used], 0)
    probability = 1 / (1 + np.exp(-np.clip(hidden @ output + bias, -30, 30)))
    error = ((probability - labels) * weights / len(rows)).astype(np.float32)
    of_embeddings = np.zeros_like(embeddings)
    of_embeddings[used] = inputs.T @ (np.outer(error, output) * (hidden > 0))
    return [of_embeddings, hidden.T @ error, error.sum(keepdims=True)]


def _packed(keys: np.ndarray, embeddings: np.ndarray, output: np.ndarray, bias: float) -> bytes:
    """Each hidden unit's weights are rounded to bytes, and its scale moves into the output weight."""
    scales = np.abs(embeddings).max(0) / (ZERO - 1)
    rows = (np.round(embeddings / scales) + ZERO).astype(np.uint8)
    return HEADER.pack(len(keys), bias, *(output * scales)) + keys.tobytes() + rows.tobytes()
