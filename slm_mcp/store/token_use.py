"""How many tokens a language model was given and gave, by day and mode."""

import time

from slm_mcp.store.database import Connection, scalar


def day(now: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(now))


def on(db: Connection, day: str, mode: str) -> int:
    return scalar(db, "SELECT tokens FROM token_use WHERE day = ? AND mode = ?", day, mode) or 0


def add(db: Connection, day: str, mode: str, tokens: int) -> None:
    db.execute(
        "INSERT INTO token_use VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET tokens = tokens + excluded.tokens",
        (day, mode, tokens),
    )
