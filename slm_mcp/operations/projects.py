"""Seeing projects, joining two that are really one, and splitting one that is really two."""

import os
from typing import Annotated

from pydantic import BaseModel

from slm_hooks.errors import SlmError
from slm_mcp import places
from slm_mcp.lifecycle import regrouping, versions
from slm_mcp.operations.call import Call
from slm_mcp.operations.registry import Param, Reply, Time, operation
from slm_mcp.store import habits, memories, moving, projects
from slm_mcp.store.database import Connection
from slm_mcp.text.moments import seconds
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


Other = Annotated[str, Param("A number or a name from `project list`.")]


@operation("project join", example="slm project join 3")
def join(call: Call, project: Other) -> Projects:
    """Make the current folder's project and another one the same, with the memories of both.

    Use it when a folder has moved in a way that was not recognised. `project split` parts them again.
    """
    current = call.project
    if current.root is None:
        raise SlmError("this folder is not a project; change to the one that should join")
    with call.engine.store.write() as db:
        other = _named(db, project, current.num)
        if other != current.num:
            regrouping.join(db, call.actor, other, into=current.num)
            projects.end_families(db, current.num)
    with call.engine.learning.write() as db:
        habits.merge(db, other, into=current.num)
    return list_(call)


def _named(db: Connection, project: str, current: int) -> int:
    """The project with this number or name. The current one counts only if no other has the name."""
    named = [num for num, name, _, _ in projects.overview(db) if project in (str(num), name)]
    others = [num for num in named if num != current]
    if len(others) > 1 or not named:
        raise SlmError(
            f"{len(others)} other projects are called {project!r}; give a number from `project list`"
        )
    return (others or named)[0]


class Split(Projects):
    project: int  # the new one
    former: int

    def render(self) -> str:
        return (
            f"{super().render()}\nProject {self.project} is split from {self.former}, and has the memories that "
            "were saved in its folder. `slm project move` moves others."
        )


@operation("project split", example="slm project split services/billing")
def split(
    call: Call,
    folder: Annotated[
        str | None, Param("A subfolder or a submodule. The whole checkout if left out.")
    ] = None,
    *,
    since: Annotated[Time | None, Param("Leave behind what was stored before this.")] = None,
) -> Split:
    """Make a checkout or a folder a project of its own, with the memories that were saved in it."""
    store = call.engine.store
    start = os.path.realpath(call.path(folder)) if folder else str(call.project.root or call.path("."))
    if not os.path.isdir(start):
        raise SlmError(f"{start} is not a folder; give the one that should be a project of its own")
    former = places.project_at(store, start)
    with store.write() as db:
        whole = places.place_of(db, start)
        if whole is None:
            raise SlmError(f"{start} is in no project, so there is nothing to split")
        is_whole = start == str(whole.root)
        if is_whole and not since and len(projects.folders(db, former.num)) == 1:
            raise SlmError(
                f"{start} is the only folder of its project; name a subfolder, or give --since to part with its past"
            )
        part = whole if is_whole else places.part_of(whole, start)
        new = regrouping.split(
            db, call.actor, former.num, part.checkout, whole.in_checkout(start), since=seconds(since) or 0
        )
    return Split(projects=list_(Call(call.engine, call.sender)).projects, project=new, former=former.num)


@operation("project move", example="slm project move 3 k3vq7mx2ab")
def move(call: Call, project: Other, ids: Annotated[list[str], Param("Exact ids.")]) -> Projects:
    """Move memories of this project to another, with their versions."""
    current = call.project.num
    with call.engine.store.write() as db:
        target = _named(db, project, current)
        named = [memories.require(db, [current, target], id) for id in ids]
        whole = {version.num: version for record in named for version in versions.history(db, record)}
        regrouping.move(db, call.actor, list(whole.values()), target, call.engine.clock())
        moving.drop_folders(db, whole)
    return list_(call)
