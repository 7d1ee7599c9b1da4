"""The daily cap. Tokens are booked in the store before a request, so neither a crash nor a race passes it."""

from slm_mcp.config import LlmSettings
from slm_mcp.engine import Engine
from slm_mcp.models.language import NotStarted
from slm_mcp.store import token_use

BACKGROUND_SHARE = 0.5
"""Background work stops at this much of the cap, and leaves the rest for questions."""


def reserve(engine: Engine, llm: LlmSettings, day: str, tokens: int, *, background: bool) -> None:
    with engine.store.write() as db:
        used = token_use.on(db, day, llm.active_mode)
        if used + tokens > llm.cap * (BACKGROUND_SHARE if background else 1):
            limit = "the background's half of the daily token cap" if background else "the daily token cap"
            raise NotStarted(
                f"{limit} is reached ({used:,} of {llm.cap:,} used); wait for tomorrow, or raise llm.daily_tokens"
            )
        token_use.add(db, day, llm.active_mode, tokens)


def correct(engine: Engine, llm: LlmSettings, day: str, tokens: int) -> None:
    """Book the difference between what was reserved and what was used."""
    with engine.store.write() as db:
        token_use.add(db, day, llm.active_mode, tokens)
