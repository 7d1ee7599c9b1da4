"""Conflicts that no rule recognises. A judgement marks the older note as outdated, and changes neither."""

from slm_mcp.llm import tasks
from slm_mcp.llm.consultation import Consultation
from slm_mcp.llm.support import words
from slm_mcp.store.memories import Record

_VALUE_WORDS = 8
_SAME_SUBJECT = 0.75  # of the shorter note's words, its value aside


def differing_values(llm: Consultation, first: Record, second: Record) -> tuple[str, str] | None:
    """The value that each note gives to their common subject, if they contradict each other."""
    texts = [first.text, second.text]
    verdict = llm.decide(tasks.JUDGE, texts)
    if not (verdict.conflict and _is_borne_out(verdict, words(first.text), words(second.text))):
        return None
    # Asked the other way round as well, because a small model tends to agree with whatever is put to it.
    return None if llm.decide(tasks.RECONCILE, texts).compatible else (verdict.first, verdict.second)


def _is_borne_out(verdict: tasks.Judgement, first: set[str], second: set[str]) -> bool:
    subjects = []
    for value, own, other in ((words(verdict.first), first, second), (words(verdict.second), second, first)):
        if not (value <= own and value - other and len(value) <= _VALUE_WORDS):
            return False
        subjects.append(own - value)
    shared = subjects[0] & subjects[1]
    return len(shared) >= max(2, _SAME_SUBJECT * min(map(len, subjects)))
