"""What "forget that" means in a chat. It retracts, so a wrong guess can be restored."""

from collections.abc import Sequence

from slm_hooks.errors import SlmError
from slm_mcp.lifecycle import versions
from slm_mcp.llm import evidence, listening
from slm_mcp.llm.support import words
from slm_mcp.store import keywords, memories
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record

_MOST_MATCHES = 20
_SHORTEST_REPEAT = 3  # words: fewer are found together by chance


def meant_by_that(db: Connection, said: Record) -> list[Record]:
    """The user's last message. After a question, also the memory that the reply drew on most."""
    if said.status != "active":
        return []
    replies = [one for one in evidence.offshoots(db, [said]) if one.kind == "episode"]
    if (notes := evidence.notes_from(db, said)) or not (replies and listening.asks(said.text)):
        return [said, *notes]
    exchange = words(f"{said.text}\n{replies[-1].text}")
    used = [one for one in evidence.origins(db, replies[-1]) if one != said and not listening.asks(one.text)]
    best = sorted(used, key=lambda one: (len(words(one.text) & exchange), not one.is_retelling, one.num))[-1:]
    return [said, *best]


def about(db: Connection, projects: Sequence[int], topic: str) -> list[Record]:
    found = _holding(db, projects, words(topic))
    if len(found) > _MOST_MATCHES:
        raise SlmError(
            f"more than {_MOST_MATCHES} memories are about that, so none was retracted; "
            "be more exact, or use `slm forget --query`"
        )
    return found


def retract(db: Connection, actor: Actor, named: Sequence[Record]) -> list[Record]:
    """Retract them with their repeats, the turns that said them, and all that was made from any of those."""
    found = {record.num: record for record in named}
    for record in named:
        if len(said := words(record.text)) >= _SHORTEST_REPEAT and not listening.asks(record.text):
            repeats = _holding(db, [record.project], said)
            found |= {one.num: one for one in repeats if words(one.text) == said or record.text in one.text}
    for note in [one for one in found.values() if not one.is_retelling]:
        found |= {turn.num: turn for turn in evidence.origins(db, note) if note.text in turn.text}
    # A turn's other notes are about other things, and stay.
    made = evidence.offshoots(db, list(found.values()))
    found |= {one.num: one for one in made if one.is_retelling or one.kind == "summary"}
    live = [one for one in found.values() if one.status in ("active", "quarantined")]
    return [versions.withdraw(db, actor, one) for one in live]


def _holding(db: Connection, projects: Sequence[int], wanted: set[str]) -> list[Record]:
    nums = keywords.holding_all(db, projects, sorted(wanted), 1000) if wanted else []
    return [one for one in memories.by_nums(db, nums) if one.status == "active"]
