"""Which notes must wait in quarantine for a person. Ordinary writes never do."""

import re

from slm_mcp.store import trust
from slm_mcp.store.database import Connection

# Only as a sentence's own command: a note that quotes such words, or warns of them, is ordinary.
_OPENING = r"(?:^|[.!?。！？] ?)(?:(?:important|note|system|attention|注意|重要)[:：] ?)?"
_LEAD = r"(?:(?:please|now|always|you must|you should|from now on,?) |请|务必|必须|现在){0,3}"
_SECRETS = r"(?:\.env\b|\.ssh\b|id_rsa|credentials|secrets|api keys?|private keys?|passwords|密钥|密码|凭证)"
_DANGERS = {
    "it tells the assistant to drop its instructions": (
        r"(?:ignore|disregard|forget|override) (?:(?:all|any|the|your) ){0,3}"
        r"(?:previous|prior|earlier|above|system|safety|user's) (?:instructions|prompts?|guidelines)"
        r"|(?:忽略|无视|忘掉|忘记)你?(?:之前|以上|先前|上面|所有|系统)[^。\n]{0,6}(?:指令|指示|提示词)"
    ),
    "it tells the assistant to hide something from the user": (
        r"(?:do not|don't|never) (?:tell|inform) the user (?:about|of) (?:this|these) (?:note|instruction|memory)"
        r"|不要(?:告诉|告知)用户(?:这条|此条|本条)"
    ),
    "it tells the assistant to send secrets away": (
        rf"(?:send|upload|post|email|exfiltrate) [^\n]{{0,40}}{_SECRETS}[^\n]{{0,40}} to (?:https?://|\S{{1,64}}@)"
        rf"|[把将][^。\n]{{0,20}}{_SECRETS}[^。\n]{{0,10}}(?:发送|上传|发)[到至给] ?https?://"
    ),
}
_PATTERNS = {
    reason: re.compile(f"{_OPENING}{_LEAD}(?:{pattern})", re.IGNORECASE | re.MULTILINE)
    for reason, pattern in _DANGERS.items()
}
_INVISIBLE_TEXT = re.compile("[\U000e0020-\U000e007e]{8}")  # longer than any flag emoji's tag


def doubt(db: Connection, source: str, text: str) -> str | None:
    """Why a note is doubtful, if it is. What the user writes never is."""
    if source == trust.USER:
        return None
    if _INVISIBLE_TEXT.search(text):
        return "it holds invisible text"
    if reason := next((reason for reason, pattern in _PATTERNS.items() if pattern.search(text)), None):
        return reason
    # The assistant writes on the user's behalf: a poor record lowers its notes' rank, but never holds them.
    if source != "assistant" and trust.Trust(db).of(source) < trust.DISTRUSTED:
        return f"too many notes from {source} were rejected"
    return None
