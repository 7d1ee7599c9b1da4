"""Fitting a `Network` by gradient descent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from slm_mcp.retrieval.arrays import Floats
from slm_mcp.retrieval.network import Network

Gradient = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Recipe:
    members: int = 4  # networks fitted apart and averaged
    units: int = 24
    steps: int = 500
    batch: int = 32
    rate: float = 0.01
    decay: float = 0.01
    noise: float = 0.3  # added to the standardised features


def listwise(logits: Floats, labels: Floats) -> Floats:
    """The gradient of a softmax loss that sets each right candidate against all wrong ones. -1 is padding."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True)) + 1e-12
    right, wrong = labels == 1, odds * (labels == 0)
    against = wrong.sum(axis=1, keepdims=True)
    shares = right / (odds + against) / np.maximum(right.sum(axis=1, keepdims=True), 1)
    gradient: Floats = wrong * shares.sum(axis=1, keepdims=True) - shares * against
    return gradient


def pointwise(logits: Floats, labels: Floats) -> Floats:
    """The gradient of the logistic loss, which makes the logits calibrated."""
    gradient: Floats = (1 / (1 + np.exp(-logits)) - labels) * (labels >= 0)
    return gradient


def fit(
    names: list[str],
    features: Sequence[Floats],
    labels: Sequence[Floats],
    weights: Floats,
    gradient: Gradient,
    recipe: Recipe,
) -> Network:
    """Each example is a [candidates, features] array with a label for each candidate, drawn by its weight."""
    stacked = np.concatenate(features)
    mean, scale = stacked.mean(axis=0), stacked.std(axis=0) + 0.05
    x = np.zeros((len(features), max(map(len, labels)), len(names)), np.float32)
    y = np.full(x.shape[:2], -1, np.float32)
    for row, (values, marks) in enumerate(zip(features, labels, strict=True)):
        x[row, : len(marks)], y[row, : len(marks)] = (values - mean) / scale, marks
    members = [
        _descend(x, y, weights / weights.sum(), gradient, recipe, seed) for seed in range(recipe.members)
    ]
    linears, hiddens, hidden_biases, outputs, biases = zip(*members, strict=True)
    linear, hidden = np.mean(linears, axis=0) / scale, np.hstack(hiddens) / scale[:, None]
    return Network(
        names,
        linear,
        hidden,
        np.concatenate(hidden_biases) - mean @ hidden,
        np.concatenate(outputs) / len(members),
        np.mean(biases, axis=0) - mean @ linear,
    )


def _descend(
    x: Floats, y: Floats, chances: Floats, gradient: Gradient, recipe: Recipe, seed: int
) -> list[Floats]:
    """Adam with a falling rate."""
    random, width = np.random.default_rng(seed), x.shape[2]
    initial = random.normal(0, 0.5 / width**0.5, (width, recipe.units)), random.normal(0, 0.1, recipe.units)
    parts = [np.zeros(width), initial[0], np.zeros(recipe.units), initial[1], np.zeros(1)]
    linear, hidden, hidden_bias, output, bias = parts = [part.astype(np.float32) for part in parts]
    firsts, seconds = ([np.zeros_like(part) for part in parts] for _ in range(2))
    size = recipe.batch * x.shape[1]
    noise = recipe.noise * random.standard_normal((size + 4096, width), np.float32)
    for step, batch in enumerate(random.choice(len(x), (recipe.steps, recipe.batch), p=chances), 1):
        inputs = x[batch].reshape(size, width)
        inputs += noise[random.integers(4096) :][:size]
        units = np.maximum(inputs @ hidden + hidden_bias, 0)
        logits = (inputs @ linear + units @ output + bias).reshape(recipe.batch, -1)
        slope = (gradient(logits, y[batch]) / recipe.batch).astype(np.float32).ravel()
        inner = slope[:, None] * output * (units > 0)
        slopes = [slope @ inputs, inputs.T @ inner, inner.sum(axis=0), slope @ units, slope.sum()]
        rate = recipe.rate * (1 - step / recipe.steps) * min(step / 20, 1)
        for part, change, first, second in zip(parts, slopes, firsts, seconds, strict=True):
            change = change + recipe.decay * part * (part is not bias)
            first += 0.1 * (change - first)
            second += 0.01 * (change**2 - second)
            part -= rate * first / (np.sqrt(second / (1 - 0.99**step)) + 1e-6)
    return parts
