"""Separate what a person or an assistant said from what the client wrapped around it."""

import re
from collections.abc import Iterable

from slm_mcp.sessions.transcripts.wrappers import unwrapped

_NOTICES = (
    "[Request interrupted",
    "This session is being continued from a previous conversation",
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",
    "System: Please continue",
    "I ran the following shell command:",
    "Full transcript available at: ",
)
_FILLER = re.compile(
    r"(?:(?:ok(?:ay)?|k|y(?:es|ep|eah|up)?|no(?:pe)?|n|sure|thanks?|thank you|thx|ty|please|great|good|nice"
    r"|cool"
    r"|perfect|done|lgtm|continue|proceed|go(?: on| ahead)?|do it|keep going|carry on|next|retry|try again|hi"
    r"|hello|hey|sounds good|looks good|got it|that works|a lot|so much|you(?: are|'re) welcome|\d)\b"
    r"|好的?|嗯|行|可以|是的?|对|继续|谢谢|多谢|收到|你好|不客气|没问题|吧|了|啊|\W)*+",
    re.IGNORECASE,
)


def spoken(blocks: Iterable[str]) -> str:
    said = (unwrapped(block) for block in blocks)
    return "\n\n".join(text for text in said if text and not text.startswith(_NOTICES))


def is_filler(text: str) -> bool:
    """Whether `text` is only an acknowledgement, such as "ok, thanks"."""
    return _FILLER.fullmatch(text) is not None
