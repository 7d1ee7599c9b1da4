"""The memories that were stored under an older masker, and may hold a secret."""

from collections.abc import Iterable

from slm_mcp.store import memories
from slm_mcp.store.database import Connection, column, each, scalar
from slm_mcp.store.memories import Record

_LISTED = "(SELECT value FROM json_each(?))"


def unchecked(db: Connection, limit: int) -> list[Record]:
    """As they are stored."""
    where = "num IN (SELECT memory FROM unmasked WHERE NOT has_secret ORDER BY memory DESC LIMIT ?)"
    return list(memories.select(db, where, limit, as_stored=True))


def with_secrets(db: Connection) -> list[Record]:
    """As they are stored."""
    return list(memories.select(db, "num IN (SELECT memory FROM unmasked WHERE has_secret)", as_stored=True))


def count_with_secrets(db: Connection) -> int:
    count: int = scalar(db, "SELECT count(*) FROM unmasked WHERE has_secret")
    return count


def besides(db: Connection, clean: Iterable[str]) -> list[Record]:
    """All but those with the given ids, as they are stored, in a copy of any age."""
    where = f"{memories.unmasked_condition(db)} AND id NOT IN {_LISTED}"
    return list(memories.select(db, where, each(clean), as_stored=True))


def clean_ids(db: Connection) -> list[str]:
    return column(db, "SELECT id FROM memories WHERE num NOT IN (SELECT memory FROM unmasked)")


def note_secrets(db: Connection, nums: Iterable[int]) -> None:
    db.execute(f"UPDATE unmasked SET has_secret = 1 WHERE memory IN {_LISTED}", (each(nums),))


def note_clean(db: Connection, nums: Iterable[int]) -> None:
    db.execute(f"DELETE FROM unmasked WHERE memory IN {_LISTED}", (each(nums),))
