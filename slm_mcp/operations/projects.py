"""Seeing projects, and joining two that are really one."""

from typing import Annotated

from pydantic import BaseModel

from slm_hooks.errors import SlmError
from slm_mcp.ingest.saving import reindex
from slm_mcp.operations.call import Call
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.store import audit, habits, memories, projects
from slm_mcp.text.tables import table


class Known(BaseModel):
    number: int
    name: str
    memories: int
    folders: list[str]
    current: bool


class Projects(Reply):
    projects: list[Known]

    def render(self) -> str:
        rows = [
            (
                f"{'*' if known.current else ''}{known.number}",
                known.name,
                known.memories,
                ", ".join(known.folders),
            )
            for known in self.projects
        ]
        return (
            table(("number", "name", "memories", "folders"), rows) if rows else "No project has memories yet."
        )


@operation("project list", example="slm project list")
def list_(call: Call) -> Projects:
    """List the projects that have memories. The current one is starred."""
    current = call.project.num
    with call.engine.store.read() as db:
        found = projects.overview(db)
    return Projects(
        projects=[
            Known(
                number=num,
                name=name,
                memories=count,
                folders=(folders or "").splitlines(),
                current=num == current,
            )
            for num, name, count, folders in found
            if count or num == current
        ]
    )


@operation("project join", example="slm project join 3")
def join(call: Call, project: Annotated[str, Param("A number or a name from `project list`.")]) -> Projects:
    """Make the current folder's project and another one the same, with the memories of both.

    Use it when a folder has moved in a way that was not recognised. It cannot be undone.
    """
    current = call.project
    if current.root is None:
        raise SlmError("this folder is not a project; change to the one that should join")
    with call.engine.store.write() as db:
        named = [num for num, name, _, _ in projects.overview(db) if project in (str(num), name)]
        others = [num for num in named if num != current.num]
        if len(others) > 1 or not named:
            raise SlmError(
                f"{len(others)} other projects are called {project!r}; give a number from `project list`"
            )
        for other in others:
            moved = memories.columns(db, "num", [other], None)
            projects.merge(db, other, into=current.num)
            for (num,) in moved:
                reindex(db, memories.by_nums(db, [num])[0])
            audit.append(db, call.actor, "join", f"project {other} into {current.num}")
    with call.engine.learning.write() as db:
        for other in others:
            habits.merge(db, other, into=current.num)
    call.engine.indexes.clear()
    return list_(call)
