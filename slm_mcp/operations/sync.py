"""Syncing between machines, and sharing with a team."""

import os
from typing import Annotated

from slm_hooks.errors import SlmError
from slm_mcp.lifecycle import backups, erasure
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import counted
from slm_mcp.operations.models import embed_everything
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.sync import exchange, team
from slm_mcp.sync.remote_check import refuse_project_remote
from slm_mcp.text import git_urls
from slm_mcp.text.budget import printable

_MAX_LISTED = 20


class Synced(Reply):
    remote: str
    sent: int
    erasures_sent: int
    received: int
    updated: int
    erased: int
    also_in: list[str]  # memories that only this machine has, and that hold the words of an erased one
    masked: int
    conflicts: list[list[str]]  # ids of versions that were made apart; all are kept
    unplaced: list[str]  # projects that came with no git remote to know them by
    problems: list[str]
    degraded: list[str]

    def render(self) -> str:
        said = [
            f"Sent {counted(self.sent, 'memory', 'memories')} and {counted(self.erasures_sent, 'erasure')}. "
            f"Received {self.received:,} new, {self.updated:,} changed and {self.erased:,} erased."
        ]
        said += [f"Masked {counted(self.masked, 'secret')}."] if self.masked else []
        if self.also_in:
            said.append(f"Memories here still hold erased words: {', '.join(self.also_in[:_MAX_LISTED])}.")
        said += [
            f"Edited on more than one machine, and all kept: {', '.join(ids)}. See `slm history {ids[0]}`."
            for ids in self.conflicts[:_MAX_LISTED]
        ]
        said += [
            f"The project {name} has no folder here yet: run `slm sync` or `slm project join` in it."
            for name in self.unplaced[:_MAX_LISTED]
        ]
        said += [f"Left out {problem}." for problem in self.problems[:_MAX_LISTED]]
        return printable("\n".join(said + [f"Note: {cause}." for cause in self.degraded]))


@operation("sync", example="slm sync --remote git@github.com:you/memory.git", bulk=True)
def sync(
    call: Call,
    *,
    remote: Annotated[str | None, Param("A private git repository for slm alone. It is remembered.")] = None,
) -> Synced:
    """Exchange the notes of every project with your other machines, through a git remote.

    Edits, retractions and erasures travel too. Conversations do only if sync.episodes is set.
    """
    engine = call.engine
    settings = engine.settings.sync
    if remote:
        settings = settings.model_copy(update={"remote": _location(call, remote.strip())})
    if not settings.remote:
        raise SlmError(
            "there is no remote yet; make an empty private repository and run `slm sync --remote URL`"
        )
    _ = call.project  # registers this folder, so that its memories from elsewhere find it
    environment = call.sender.environment or os.environ
    refuse_project_remote(engine.store, settings, environment)
    outcome = exchange.synchronise(engine, settings, environment)
    if remote:
        engine.config.set("sync.remote", settings.remote)
    team.read_again(engine)  # a shared note may have given way to a file that only the other machine has
    erasure.scrub(engine.store)
    backups.clear(engine.store, engine.clock())
    received = outcome.received
    return Synced(
        remote=settings.remote,
        sent=outcome.sent,
        erasures_sent=outcome.erasures_sent,
        received=received.added,
        updated=received.updated,
        erased=received.erased,
        also_in=received.also_in,
        masked=received.masked,
        conflicts=received.forks,
        unplaced=outcome.without_checkout,
        problems=[f"{path}: {cause}" for path, cause in outcome.problems.items()],
        degraded=embed_everything(call) if received.added or received.updated else [],
    )


def _location(call: Call, remote: str) -> str:
    try:
        git_urls.checked(remote)
    except ValueError as error:
        raise SlmError(str(error)) from None
    return os.path.normpath(call.path(remote)) if git_urls.is_path(remote) else remote


class Shared(Reply):
    id: str
    path: str
    masked: int

    def render(self) -> str:
        masked = f" Masked {counted(self.masked, 'secret')}." if self.masked else ""
        return f"The note is in {self.path}.{masked} Commit that file for your team to get it."


@operation("share", example="slm share k3vq7mx2ab")
def share(call: Call, id: Annotated[str, Param("An exact id.")]) -> Shared:
    """Write a note as Markdown under .slm/ in this project, to be reviewed and committed like code."""
    path, masked = team.share(call.engine, call.project, id)
    return Shared(id=id, path=str(path), masked=masked)
