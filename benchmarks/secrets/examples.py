"""Turn real and generated texts into labelled candidates."""

import re
from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from benchmarks.secrets.generator import CLOSE, OPEN, Generator
from benchmarks.secrets.sources import Source
from benchmarks.secrets.values import Vocabulary
from slm_mcp.text.secret_candidates import Candidate, candidates
from slm_mcp.text.secret_forms import known_forms
from slm_mcp.text.secret_names import MASK, Span, cues
from slm_mcp.text.secret_statistics import frequency, is_common_password

Corpora = dict[Source, list[str]]

GENERATED_TEXTS = 360_000
PER_SOURCE = {"code": 12_000, "conversations": 40_000, "translations": 12_000, "commands": 30_000}

_MARKED = re.compile(f"{OPEN}([^{CLOSE}]*){CLOSE}")
_SAMPLE_LIKE = re.compile(r"(?i:.*(?:pass|secret|token|pw|key))|(?=.*\d)[\w!@#$%^&*+/=.-]{5,}$")


class Example(NamedTuple):
    text: str
    candidate: Candidate
    is_secret: bool
    origin: str

    @property
    def weight(self) -> int:
        """Its share of the loss. In use, a candidate with no cue near it is a secret far less often than here."""
        if self.origin == "generated":
            return 1
        start, _, before, after, _ = self.candidate
        follows_option = " -" in self.text[max(0, start - 5) : start]
        return 2 if before or after or follows_option or self.is_secret else 5


def vocabulary(corpora: Corpora, lists: dict[str, list[str]], counts: Counter[str]) -> Vocabulary:
    def found(pattern: str, kind: str) -> list[str]:
        texts = (text for source, texts in corpora.items() if source.kind == kind for text in texts)
        return sorted({match for text in texts for match in re.findall(pattern, text)})

    snake, camel = (
        r"[a-z]{2,}\d{0,3}(?:_[a-z]{2,}\d{0,3}){1,3}",
        r"[A-Za-z][a-z]+\d{0,3}(?:[A-Z][a-z]{2,}\d{0,2}){1,3}",
    )
    return Vocabulary(
        lists=lists,
        technical=[word for word, _ in counts.most_common(4000) if re.fullmatch("[a-z]{3,}", word)],
        identifiers=found(rf"\b(?:{snake}|{camel})\b", "code"),
        sentences=found(r"\b[A-Z][a-z]+(?: [a-z']+,?){4,14}\.", "conversations"),
        messages=[text for text in found(r"^[^<{%\\]{4,90}$", "translations") if _has_hint(text)],
        remarks=[text for text in found(r"\b[A-Z][a-z]+(?: [a-z']+,?){3,16}\.", "code") if _has_hint(text)],
        numbered=found(r"\b[A-Z][a-z]{2,}(?:[A-Z][a-z]+)?\d{1,4}(?:[A-Z][a-z]+){0,2}\b", "code"),
        han_clauses=[
            clause
            for kind in ("code", "commands", "translations")
            for clause in found(r"(?:(?<=[是为，：])|^)[一-鿿]{3,12}(?=[，。：]|$)", kind)
        ],
    )


def _has_hint(text: str) -> bool:
    return any(cue.kind != "login" for cue in cues(text))


def examples(corpora: Corpora, generator: Generator, random: Random) -> Iterator[Example]:
    for _ in range(GENERATED_TEXTS):
        marked = generator.text()
        if random.random() < 0.15:
            marked = random.choice(["\n", "\n\n"]).join([marked, generator.text()])
        # Most wrong candidates of a generated text are easy, so only some are kept.
        yield from (each for each in labelled(marked, "generated") if each.is_secret or random.random() < 0.6)
        if OPEN in marked and random.random() < 0.15:
            # What is read again once the secret is masked.
            yield from labelled(_MARKED.sub(MASK, marked, count=1), "generated")
    for source, passages in corpora.items():
        yield from _of_source(source, random.sample(passages, len(passages)), generator)


def _of_source(source: Source, passages: list[str], generator: Generator) -> Iterator[Example]:
    """The source's candidates, without repeats, up to its quota."""
    if source.kind == "commands":
        lines = list(dict.fromkeys(line for page in passages for line in page.splitlines()))
        repeats = [
            line for line in lines if re.search(r"\{\{(password|passphrase|token|api_key)\}\}", line)
        ] * 6
        texts = (generator.command(line.strip("`")) for line in (*repeats, *lines))
    elif source.kind == "translations":
        texts = iter(passages)
    else:
        texts = map(generator.with_samples_replaced, passages)
    seen = set()
    for marked in texts:
        for example in labelled(marked, source.repository):
            text, candidate = example.text, example.candidate
            key = text[max(0, candidate.start - 12) : candidate.end]
            if key not in seen and (example.is_secret or not _may_be_a_sample(source, example)):
                seen.add(key)
                yield example
        if len(seen) >= PER_SOURCE[source.kind]:
            return


def _may_be_a_sample(source: Source, example: Example) -> bool:
    """Whether an unmarked value of real text could well be a password, so that it has no sure label."""
    text, (start, end, cue, *_) = example.text, example.candidate
    value = text[start:end]
    if source.kind == "translations" or not cue or start - cue.end > 40 or " " in value:
        return False
    if is_common_password(value) and frequency(value.lower()) < 3:
        return True
    gap = text[cue.end : start]
    is_literal = gap.endswith(("'", '"', ">")) or re.fullmatch(r" ?[=:]? ?", gap) is not None
    is_name = re.fullmatch(r"[A-Z_]+|[a-z]+(?:[A-Z][a-z]+)+|[A-Za-z_]+(?:\.\w+)+", value) is not None
    return is_literal and not is_name and bool(is_common_password(value) or _SAMPLE_LIKE.match(value))


def unmarked(marked: str) -> tuple[str, list[Span]]:
    """The text without its marks, and where its secrets are."""
    spans = [
        (found.start() - 2 * index, found.end() - 2 * index - 2)
        for index, found in enumerate(_MARKED.finditer(marked))
    ]
    return _MARKED.sub(r"\1", marked), spans


def labelled(marked: str, origin: str) -> Iterator[Example]:
    """The text's candidates. Those with no sure label are left out."""
    text, secrets = unmarked(marked)
    spans = [*secrets, *known_forms(text)]
    for candidate in candidates(text):
        start, end = candidate[:2]
        if any(start == first and abs(end - last) <= 1 for first, last in secrets):
            yield Example(text, candidate, True, origin)
        elif not any(_is_unclear(text, (start, end), span) for span in spans):
            yield Example(text, candidate, False, origin)


def _is_unclear(text: str, candidate: Span, secret: Span) -> bool:
    """Whether masking the candidate would be neither right nor wrong: it is a part of the secret, or little more."""
    (start, end), (first, last) = candidate, secret
    if first <= start < last:
        return end <= last or " " in text[first:last]
    return (
        start < first
        and abs(end - last) <= 1
        and re.fullmatch(r"[\w\[-]{1,4}|base64:", text[start:first]) is not None
    )
