"""Find the rules, preferences, corrections and decisions that a user states in a prompt.

A wrong note is repeated to the assistant for months, whereas a missed one can still be found as an
episode. So a sentence is kept only when its wording says that it is meant to last.
"""

import re
from typing import Literal, NamedTuple

from slm_mcp.ingest.policy import chinese, english
from slm_mcp.ingest.policy.cues import Cues
from slm_mcp.ingest.policy.sentences import Sentence, own_sentences

Kind = Literal["rule", "preference", "correction", "decision"]

_HAN = re.compile(r"[\u4e00-\u9fff]")
_WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W\u4e00-\u9fff]+")
_MIN_WORDS = 3
_MAX_CHARS = 500
# A prompt with more statements than this is a pasted document.
_MAX_STATEMENTS = 12


class Statement(NamedTuple):
    kind: Kind
    text: str


def statements(prompt: str) -> list[Statement]:
    """What `prompt` states for good, in the user's own words."""
    found: list[Statement] = []
    previous: Sentence | None = None
    kept_previous = in_task = False
    for sentence in own_sentences(prompt):
        cues = _cues(sentence.bare)
        objected = previous is not None and bool(_cues(previous.bare).objection.search(previous.bare))
        in_task = in_task and not cues.aside.search(sentence.bare)
        kind = _kind(sentence, cues, objected=objected, in_task=in_task)
        in_task = in_task or bool(cues.task.search(sentence.bare))
        joined = (
            kept_previous and _continues(sentence, cues) and _spanning(prompt, found[-1].text, sentence.text)
        )
        if joined:
            found[-1] = Statement(found[-1].kind, joined)
        elif kind:
            leans = previous and len(previous.text) <= _MAX_CHARS and cues.refers_back.search(sentence.bare)
            text = _spanning(prompt, previous.text, sentence.text) if previous and leans else None
            found.append(Statement(kind, text or sentence.text))
        if len(found) > _MAX_STATEMENTS:
            return []
        previous, kept_previous = sentence, kind is not None
    return found


def _spanning(prompt: str, first: str, second: str) -> str | None:
    """Both exactly as written, if they stand together. `forget` cuts a note out of its turn by its text."""
    found = re.search(rf"{re.escape(first)}\s*{re.escape(second)}", prompt)
    return found[0] if found else None


def _cues(text: str) -> Cues:
    return chinese.CUES if _HAN.search(text) else english.CUES


def _continues(sentence: Sentence, cues: Cues) -> bool:
    text = sentence.bare
    return (
        len(text) <= _MAX_CHARS // 2 and bool(cues.elaborates.search(text)) and not cues.asking.search(text)
    )


def _kind(sentence: Sentence, cues: Cues, *, objected: bool, in_task: bool) -> Kind | None:
    text = sentence.bare
    if len(sentence.text) > _MAX_CHARS or len(_WORD.findall(text)) < _MIN_WORDS:
        return None
    standing = cues.standing.search(text) or _cues(sentence.heading).standing.search(sentence.heading)
    asks = cues.asking.search(text) and not (standing and cues.request.search(text))
    if asks or cues.unsettled.search(text):
        return None
    # A team's choice "for now" still stands until it is revisited.
    if cues.decision.search(text) and (cues.collective.search(text) or not cues.one_off.search(text)):
        return "decision"
    if standing:
        return "preference" if cues.preference.search(text) else "rule"
    if cues.one_off.search(text):
        return None
    if cues.preference.search(text):
        return "preference"
    if (cues.task.search(text) or (in_task and cues.requirement.search(text))) and not cues.scope.search(
        text
    ):
        return None
    corrects = (objected or cues.objection.search(text)) and cues.fact.search(text)
    if corrects or cues.correction.search(text):
        return "correction"
    if cues.rule.search(text) or (cues.scope.search(text) and cues.norm.search(text)):
        return "rule"
    return None
