"""Single named values about the store itself."""

from typing import Any

from slm_mcp.store.database import Connection, scalar

RESTORED = "restored"  # when this file last took the store's place, as a backup


def get(db: Connection, name: str) -> Any:
    return scalar(db, "SELECT value FROM facts WHERE name = ?", name)


def put(db: Connection, name: str, value: float | str | bytes) -> None:
    db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, value))
