"""Starting a project's memory afresh."""

from typing import Annotated

from slm_mcp.lifecycle import backups, versions
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import counted
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.store import audit, memories, snapshots
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Record


class Reset(Reply):
    project: str
    memories: int
    done: bool
    backup: str | None

    def render(self) -> str:
        count = counted(self.memories, "memory", "memories")
        if not self.memories:
            return f"{self.project} has no memories."
        if not self.done:
            return f"This would retract {count} of {self.project}. Nothing has changed yet."
        return f"Retracted {count} of {self.project}. The store as it was is in {self.backup}."

    @property
    def question(self) -> tuple[str, dict[str, object]] | None:
        return ("Back up, then reset?", {"confirm": True}) if self.memories and not self.done else None


@operation("reset", example="slm reset", bulk=True)
def reset(call: Call, *, confirm: Annotated[bool, Param("Go ahead.", hidden=True)] = False) -> Reset:
    """Retract all of this project's memories, after asking and after a backup. Global ones stay.

    `backup restore` undoes it, after a sync too. Nothing is erased: `forget` does that, in the backups too.
    """
    store, project = call.engine.store, call.project
    with store.read() as db:
        count = len(_live(db, project.num))
    if not (confirm and count):
        return Reset(project=project.name, memories=count, done=confirm, backup=None)
    with store.copying, store.exclusive():  # so that the backup holds all that is retracted
        backup = backups.take(store, "before-reset", call.engine.clock(), snapshots.KEPT_PRECAUTIONS)
        with store.write() as db:
            records = _live(db, project.num)
            for record in records:
                versions.withdraw(db, call.actor, record, audit.RESET)
    return Reset(project=project.name, memories=len(records), done=True, backup=str(backup))


def _live(db: Connection, project: int) -> list[Record]:
    return [one for one in memories.of_projects(db, [project]) if one.status in ("active", "quarantined")]
