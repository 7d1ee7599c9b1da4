"""Mask secrets and `<private>` passages. docs/secrets.md describes what is masked and how well."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from slm_mcp.text import secret_model
from slm_mcp.text.secret_candidates import candidates
from slm_mcp.text.secret_features import features
from slm_mcp.text.secret_forms import known_forms
from slm_mcp.text.secret_names import MASK, Span
from slm_mcp.text.secret_values import true_end

_EXACT_ROUNDS = 5


class Redacted(NamedTuple):
    text: str
    masked: int


def redact(text: str) -> Redacted:
    """`text` with a mask in place of each secret, and their number. A second call masks nothing more."""
    masked = rounds = 0
    # A mask changes what stands near its neighbours, so the result is read again until nothing is found.
    while spans := _merged(known_forms(text)) or _merged(_judged(text)):
        rounds += 1
        if rounds > _EXACT_ROUNDS:
            # Text in which each mask exposes one more secret would take quadratic time: widen the masks.
            margin = 8 ** (rounds - _EXACT_ROUNDS)
            spans = _merged((max(0, start - margin), min(len(text), end + margin)) for start, end in spans)
        starts = [0, *(end for _, end in spans)]
        ends = [*(start for start, _ in spans), len(text)]
        text = MASK.join(text[start:end] for start, end in zip(starts, ends, strict=True))
        masked += len(spans)
    return Redacted(text, masked)


def _judged(text: str) -> Iterator[Span]:
    """The candidates that the model takes for secrets."""
    covered = 0
    for candidate in candidates(text):
        if candidate.end > covered and secret_model.is_secret(features(text, candidate)):
            covered = true_end(text, candidate.start, candidate.end)
            yield candidate.start, covered


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
