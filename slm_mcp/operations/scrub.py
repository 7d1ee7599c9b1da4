"""Taking out the secrets that an earlier version stored."""

from typing import Annotated

from pydantic import Field

from slm_mcp.lifecycle import backups, scrubbing
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, counted, entries
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.store import memories, synced, unmasked
from slm_mcp.text.budget import printable
from slm_mcp.text.secret_names import MASK

_PREVIEWED = 50
_AROUND = 60  # characters shown on each side of a mask
_CHECKED_BY_STATUS = 1000


class Scrubbed(Reply):
    done: bool
    memories: list[str]  # ids, in the store or only in a backup
    backups: list[str]
    pushed: list[str]  # ids whose secret the history of the sync remote may keep
    preview: list[Entry] = Field(default_factory=list)  # as they will be

    def render(self) -> str:
        if not self.memories:
            return "No stored memory holds a secret that can be recognised."
        where = (
            f"{counted(len(self.memories), 'memory', 'memories')} and {counted(len(self.backups), 'backup')}"
        )
        said = [f"{entry.heading} {_around_mask(entry.text)}" for entry in self.preview]
        more = len(self.memories) - len(self.preview)
        said += [f"… and {more:,} more, which --json names."] if more and not self.done else []
        said.append(
            f"Scrubbed {where}." if self.done else f"This would rewrite {where}. Nothing has changed yet."
        )
        if self.pushed:
            said.append(
                f"Sync has pushed {len(self.pushed):,} of them, and git history keeps what was pushed: "
                "replace those credentials."
            )
        return printable("\n".join(said))

    @property
    def question(self) -> tuple[str, dict[str, object]] | None:
        return ("Mask them for good?", {"confirm": True}) if self.memories and not self.done else None


def _around_mask(text: str) -> str:
    line = " ".join(text.split())
    start = max(line.find(MASK) - _AROUND, 0)
    end = start + 2 * _AROUND + len(MASK)
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))


@operation("scrub", example="slm scrub", bulk=True)
def scrub(call: Call, *, confirm: Annotated[bool, Param("Go ahead.", hidden=True)] = False) -> Scrubbed:
    """Preview the secrets that an earlier version stored, in every project and backup, then mask them on a yes.

    Until then they are masked wherever they are shown or sent, but stay on the disk.
    """
    engine, store = call.engine, call.engine.store
    while scrubbing.check_some(store):
        engine.give_way()
    with store.copying:
        copies = scrubbing.in_backups(store)
    with store.read() as db:
        stored = unmasked.with_secrets(db)
        ids = list(dict.fromkeys(record.id for records in [stored, *copies.values()] for record in records))
        pushed = synced.held(db, ids)
    if confirm and ids:
        scrubbing.scrub(store, call.actor)
        engine.indexes.clear()
    preview = [] if confirm else entries(call, [memories.masked(record) for record in stored[:_PREVIEWED]])
    names = [str(path.relative_to(backups.folder(store))) for path in copies]
    return Scrubbed(done=confirm, memories=ids, backups=names, pushed=pushed, preview=preview)


def offer(call: Call) -> str | None:
    """What `status` says of stored secrets. The job loop looks through the rest of a large store."""
    store = call.engine.store
    scrubbing.check_some(store, _CHECKED_BY_STATUS)
    with store.read() as db:
        count = unmasked.count_with_secrets(db)
    held = counted(count, "memory holds a secret", "memories hold secrets")
    return (
        f"{held} that an earlier version stored; `slm scrub` shows them, and offers to mask them"
        if count
        else None
    )
