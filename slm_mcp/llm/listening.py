"""What a chat message asks of memory: to keep something, to look something up, or to forget."""

import re

from slm_mcp.ingest.policy.sentences import own_sentences
from slm_mcp.ingest.policy.statements import statements
from slm_mcp.store.memories import NoteKind
from slm_mcp.text.claims import MAX_LENGTH, claim

_MOST_FACTS = 12  # more than these is a pasted document
_LONGEST_COMMAND = 300

_ASKS = re.compile(
    r"[?？]|^\W{0,5}(?:what|which|who|whose|when|where|why|how|do (?:i|we|you)|did|does|is|are|can|tell me|remind me"
    r"|list)\b|什么|多少|哪|谁|怎么|吗\W{0,3}$",
    re.IGNORECASE,
)
_ABOUT_ONESELF = re.compile(
    r"(?:(?:hi|hello|by the way|btw|fyi|actually|also|oh|and),? )?"
    r"(?:(?:my|our) (?!question|problem|guess|point|bad\b)(?:[\w'-]+ ){1,4}(?:is|are) (?!\w+ing\b|so\b|too\b|broken\b)"
    r"|i (?:now )?(?:live|work|study) (?:in|at|for|as) |i was born |i(?: am|'m) (?:an? |allergic |from |called )"
    r"|i have an? (?:\w+ ){1,2}(?:named|called) |call me )\S"
    r"|我们?的?[^，。]{1,12}(?:是|叫).|我(?:叫|住在|来自|在.{1,12}工作|对.{1,8}过敏)"
)
_UNSURE = re.compile(
    r"\b(?:if|maybe|might|suppose|imagine|pretend|bit|little)\b|如果|假如|可能|也许|觉得|问题是"
)
_FORGET = re.compile(
    r"(?:(?:please|actually|ok(?:ay)?|no|oh|wait|now|and|just|sorry|can you|could you)[,.]? ){0,3}"
    r"forget (?:about )?(?:(?:that|this|what i (?:just )?(?:said|told you))"
    r"|(?:that|my|our|(?:what i (?:said|told you)|everything|what you know) about) (?P<topic>.+?))(?:,? please)?"
    r"|(?:请你?|帮我|麻烦)?(?:(?:忘掉|忘记|忘了)(?:这个|那个|这件事|那件事|它|刚才[^，]{0,6}|(?:我的|我们的|关于)(?P<topic_zh>.+?))"
    r"|把(?:这个|那个|它|刚才[^，]{0,6}|我的(?P<object_zh>.+?))忘[掉记了]+)吧?",
    re.IGNORECASE,
)


def asks(message: str) -> bool:
    return bool(_ASKS.search(message))


def notes(message: str) -> list[tuple[NoteKind, str]]:
    """What the write policy keeps, and the plain facts that a person tells a chat but not a coding assistant."""
    kept: list[tuple[NoteKind, str]] = [(one.kind, one.text) for one in statements(message)]
    facts: list[tuple[NoteKind, str]] = [
        ("fact", sentence.text)
        for sentence in own_sentences(message)
        if len(sentence.text) <= MAX_LENGTH
        and not (asks(sentence.bare) or _UNSURE.search(sentence.bare))
        and (_ABOUT_ONESELF.match(sentence.bare) or claim(sentence.text))
        and not any(sentence.text in text for _, text in kept)
    ]
    return kept + (facts if len(facts) <= _MOST_FACTS else [])


def to_forget(message: str) -> str | None:
    """The topic of a request to forget, which is empty for "forget that". None for any other message."""
    plain = " ".join(message.split()).rstrip(".!?。！？")
    found = _FORGET.fullmatch(plain) if len(plain) <= _LONGEST_COMMAND else None
    return found and (found["topic"] or found["topic_zh"] or found["object_zh"] or "")
