"""Whether the model's words are borne out by the texts that it cites. The test is of words, not of logic."""

import re

from slm_mcp.text.terms import is_stop_term, terms

_SHARED = 0.6  # of a summary's words; the rest is left for "discussed", "plans" and the like
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|without|none)\b|n['’]t\b|[不没别未]", re.IGNORECASE)
_INNER_NAME = re.compile(r"(?<=[a-z,;] )[A-Z][\w-]+")
_SENTENCE = re.compile(r"(?<=[.!?;])\s|(?<=[。！？；\n])")
_RECKONED = re.compile(r"\d\d?(?:st|nd|rd|th)?|(?:19|20)\d\d(?:_\d\d){0,2}|yes")
"""What an answer may work out and not quote: a count, a date, a yes."""


def words(text: str) -> set[str]:
    """The index terms that carry content."""
    return {term for term in terms(text) if not is_stop_term(term)}


def _figures(found: set[str]) -> set[str]:
    return {term for term in found if any(character.isdigit() for character in term)}


def supports_summary(evidence: str, summary: str) -> bool:
    """Most of its words, and every figure, name and denial, must come from the evidence."""
    known, said = words(evidence), words(summary)
    exact = _figures(said) | words(" ".join(_INNER_NAME.findall(summary)))
    denies_alone = _NEGATION.search(summary) and not _NEGATION.search(evidence)
    return bool(said) and exact <= known and len(said & known) >= _SHARED * len(said) and not denies_alone


def supports_fact(turn: str, context: str, entity: str, attribute: str, value: str) -> bool:
    """The value must be stated in the turn, neither asked nor denied there, and the entity named nearby."""
    given, named = words(value), words(entity)
    denied = bool(_NEGATION.search(f"{attribute} {value}"))
    is_stated = any(
        given <= words(sentence)
        and not sentence.rstrip().endswith(("?", "？"))
        and bool(_NEGATION.search(sentence)) == denied
        for sentence in _SENTENCE.split(turn)
    )
    return bool(
        given - named and named and is_stated and named | _figures(words(attribute)) <= words(context)
    )


def supports_answer(evidence: str, question: str, answer: str) -> bool:
    """It invents no figure, and what it adds to the question comes at least partly from the evidence."""
    known, asked, said = words(evidence), words(question), words(answer)
    added = {term for term in said - asked if not _RECKONED.fullmatch(term)}
    if _figures(added) - known:
        return False
    return bool(added & known if added else asked & known)
