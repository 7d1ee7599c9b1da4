"""The turns of chats with the language model. They are ordinary episodes, known by their session's name."""

from slm_mcp.store import memories
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record

PREFIX = "chat-"


def latest(db: Connection, project: int, session: str, limit: int) -> list[Record]:
    """A chat's last turns of any status, oldest first."""
    where = "project = ? AND session = ? AND kind = 'episode' ORDER BY num DESC LIMIT ?"
    return list(memories.select(db, where, project, session, limit))[::-1]


def last_said(db: Connection, project: int, session: str, since: float) -> Record | None:
    """The user's last message in this chat or, if it has none, in any that went on after `since`."""
    said = "project = ? AND kind = 'episode' AND speaker = 'user'"
    return memories.first(
        db, f"{said} AND session = ? ORDER BY num DESC", project, session
    ) or memories.first(
        db, f"{said} AND session GLOB ? AND at >= ? ORDER BY num DESC", project, f"{PREFIX}*", since
    )
