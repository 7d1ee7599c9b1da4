"""Find the rules, preferences, corrections and decisions that a user states in a prompt.

A wrong note is repeated to the assistant for months, whereas a missed one can still be found as an
episode. So a sentence is kept only when its wording says that it is meant to last.
"""

import re
from typing import NamedTuple

from slm_mcp.ingest.policy import chinese, english
from slm_mcp.ingest.policy.cues import Cues, Kind
from slm_mcp.ingest.policy.sentences import Sentence, own_sentences

_HAN = re.compile(r"[\u4e00-\u9fff]")
_WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W\u4e00-\u9fff]+")
_MIN_WORDS = 3
_MAX_CHARS = 500
# A prompt with more statements or sentences than these is a pasted document.
_MAX_STATEMENTS = 12
_MAX_SENTENCES = 200


class Statement(NamedTuple):
    kind: Kind
    text: str


def statements(prompt: str) -> list[Statement]:
    """What `prompt` states for good, in the user's own words."""
    sentences = [sentence for sentence in own_sentences(prompt) if len(sentence.text) <= _MAX_CHARS]
    if len(sentences) > _MAX_SENTENCES:
        return []
    found: list[Statement] = []
    kept = in_task = False
    for previous, sentence, following in zip(
        [None, *sentences], sentences, [*sentences[1:], None], strict=False
    ):
        cues, text = _cues(sentence.bare), sentence.bare
        in_task = (in_task and not cues.aside(text)) or cues.task(text)
        continues = kept and (cues.elaborates(text) or cues.affirms(text)) and not cues.asking(text)
        if continues and (joined := _spanning(prompt, found[-1].text, sentence.text)):
            found[-1], kept = Statement(found[-1].kind, joined), False
            continue
        kind = _kind(sentence, previous, following, in_task=in_task)
        kept = kind is not None
        if kind:
            whole = (
                _spanning(prompt, previous.text, sentence.text)
                if previous and cues.refers_back(text)
                else None
            )
            found.append(Statement(kind, whole or sentence.text))
    return found if len(found) <= _MAX_STATEMENTS else []


def _spanning(prompt: str, first: str, second: str) -> str | None:
    """Both exactly as written, if they stand together. `forget` cuts a note out of its turn by its text."""
    found = re.search(rf"{re.escape(first)}\s*{re.escape(second)}", prompt)
    return found[0] if found else None


def _cues(text: str) -> Cues:
    return chinese.CUES if _HAN.search(text) else english.CUES


def _kind(
    sentence: Sentence, previous: Sentence | None, following: Sentence | None, *, in_task: bool
) -> Kind | None:
    text, cues = sentence.bare, _cues(sentence.bare)
    if len(_WORD.findall(text)) < _MIN_WORDS or cues.unsettled(text):
        return None
    standing = cues.standing(text) or _cues(sentence.heading).standing(sentence.heading)
    if cues.asking(text) and not (standing and cues.request(text)):
        return None
    explicit = next((kind for kind, wording in cues.kinds.items() if wording.explicit(text)), None)
    if standing or (following and _cues(following.bare).affirms(following.bare)):
        return explicit or "rule"
    if cues.one_off(text):
        # A team's choice "for now" still stands until it is revisited.
        return "decision" if explicit == "decision" and cues.collective(text) else None
    if explicit and explicit != "rule":
        return explicit
    objected = cues.objection(text) or (previous and _cues(previous.bare).objection(previous.bare))
    if objected and cues.fact(text) and not cues.task(text):
        return "correction"
    if (explicit and not cues.task(text)) or (cues.scope(text) and cues.norm(text)):
        return "rule"
    # After "write a parser", a "must" specifies that parser.
    if in_task or cues.particular(text):
        return None
    return next((kind for kind, wording in cues.kinds.items() if wording.implicit(text)), None)
