"""Choose what an assistant is told when its context begins."""

from collections.abc import Sequence, Set

from slm_mcp.sessions.quoting import Group
from slm_mcp.store import claims, reminders
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record

MAX_TOKENS = 1500

_STANDING = ("rule", "convention", "preference", "correction")
_MOST = 40  # more could never fit


def sections(
    db: Connection, projects: Sequence[int], conversation: str, hidden: Set[int] = frozenset()
) -> list[tuple[Group, list[Record]]]:
    """Each part of the briefing, in order, with its candidates from best to worst."""
    summary = reminders.last_summary(db, projects[0], besides=conversation)
    extra = len(hidden)
    found = [
        (Group("Pinned", max_chars=1000, insists=True), reminders.pinned(db, projects, _MOST + extra)),
        (
            Group("Standing rules and preferences"),
            reminders.weightiest(db, projects, _STANDING, _MOST + extra),
        ),
        (
            Group("Where the last conversation stopped", max_chars=1500, reserved=450),
            [summary] if summary else [],
        ),
        (Group("Key decisions", reserved=150), reminders.weightiest(db, projects, ("decision",), 10 + extra)),
    ]
    # A pin stays, with its caution: only the user may take it down.
    overruled = claims.overruled(db, [record.num for _, records in found[1:] for record in records])
    left_out = overruled.keys() | hidden
    return [(group, [record for record in records if record.num not in left_out]) for group, records in found]
