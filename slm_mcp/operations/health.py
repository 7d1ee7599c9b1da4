"""Whether the product works: `status` looks, `doctor` tries, and `audit` verifies."""

import os
import secrets
import sys
from collections.abc import Callable
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from slm_hooks.errors import SlmError
from slm_hooks.version import VERSION
from slm_mcp.operations import mode, scrub
from slm_mcp.operations.automatic import Automatic, automatic
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import counted
from slm_mcp.operations.failures import in_words
from slm_mcp.operations.forget import forget
from slm_mcp.operations.languages import check_languages
from slm_mcp.operations.models import embed_everything
from slm_mcp.operations.recall import recall
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.operations.remember import remember
from slm_mcp.store import audit, integrity, jobs, location, memories
from slm_mcp.text.budget import printable
from slm_mcp.text.tables import table

_CLOCK_SLACK_SECONDS = 600


class Status(Reply):
    version: str
    home: str
    project: str
    notes: int
    episodes: int
    searchable_by_meaning: int
    last_saved: datetime | None
    automatic: Automatic
    model: str
    model_state: str
    llm: mode.Mode
    jobs_waiting: int
    jobs_set_aside: int
    oldest_job: datetime | None
    bytes: int
    warnings: list[str]

    def render(self) -> str:
        queue = f"{self.jobs_waiting:,} waiting, {self.jobs_set_aside:,} set aside"
        rows = {
            "Project": self.project,
            "Memories": f"{counted(self.notes, 'note')}, {counted(self.episodes, 'episode')}; "
            f"{self.searchable_by_meaning:,} searchable by meaning",
            "Last saved": f"{self.last_saved:%Y-%m-%d %H:%M %z}" if self.last_saved else "never",
            **self.automatic.rows(),
            "Model": f"{self.model}: {self.model_state}",
            "Mode": self.llm.headline,
            "Jobs": f"{queue}, since {self.oldest_job:%Y-%m-%d %H:%M}" if self.oldest_job else "none",
            "Data": f"{self.home} ({self.bytes / 1e6:.1f} MB)",
            "Version": self.version,
        }
        listed = [f"{name:<15}{value}" for name, value in rows.items()]
        return printable("\n".join(listed + [f"Warning: {warning}." for warning in self.warnings]))


@operation("status", example="slm status")
def status(call: Call) -> Status:
    """Show what is stored for this project, and whether anything is stuck."""
    engine, project = call.engine, call.project
    engine.embedder()
    with engine.store.read() as db:
        notes, episodes, unembedded, last = memories.census(db, project.visible)
        backlog = jobs.backlog(db)
    cautions = [location.hazard(engine.home), _clock_trouble(call), scrub.offer(call)]
    return Status(
        version=VERSION,
        home=str(engine.home),
        project=f"{project.name} ({project.root})" if project.root else project.name,
        notes=notes,
        episodes=episodes,
        searchable_by_meaning=notes + episodes - unembedded,
        last_saved=call.moment(last) if last else None,
        automatic=automatic(call),
        model=engine.settings.models.embedding,
        model_state=engine.embedder_loading().state,
        llm=mode.current(engine),
        jobs_waiting=backlog.waiting,
        jobs_set_aside=backlog.set_aside,
        oldest_job=call.moment(backlog.oldest) if backlog.oldest else None,
        bytes=sum(path.stat().st_size for path in engine.home.glob("*.db*")),
        warnings=list(filter(None, [*cautions, *engine.troubles.values()])),
    )


def _clock_trouble(call: Call) -> str | None:
    with call.engine.store.read() as db:
        last = audit.last_moment(db)
    if last < call.engine.clock() + _CLOCK_SLACK_SECONDS:
        return None
    return (
        f"the clock is behind a change made at {call.moment(last):%Y-%m-%d %H:%M}, so new memories may look "
        "older than they are; check the system's date"
    )


class Check(BaseModel):
    name: str
    ok: bool
    detail: str


class Diagnosis(Reply):
    ok: bool
    checks: list[Check]

    def render(self) -> str:
        return "\n".join(
            f"{'ok' if check.ok else 'FAIL':<6}{check.name:<12}{check.detail}" for check in self.checks
        )

    @property
    def failure(self) -> str | None:
        return next((f"{check.name}: {check.detail}" for check in self.checks if not check.ok), None)


def _check_folder(call: Call) -> str:
    home = call.engine.home
    if hazard := location.hazard(home):
        raise SlmError(hazard)
    if sys.platform != "win32" and os.stat(home).st_mode & 0o077:
        raise SlmError(f"other users can open {home}; run chmod 700 on it")
    return str(home)


def _check_settings(call: Call) -> str:
    return f"{len(call.engine.settings.flat())} settings are valid"


def _check_store(call: Call) -> str:
    if failure := verify(call).failure:
        raise SlmError(failure)
    return "the file, its indexes and the audit log agree"


def _check_model(call: Call) -> str:
    call.engine.retry_models()
    with call.engine.store.write() as db:
        jobs.retry_failed(db)
    if degraded := embed_everything(call):
        raise SlmError(degraded[0])
    return call.engine.settings.models.embedding


def _check_round_trip(call: Call) -> str:
    word = f"probe{secrets.token_hex(2)}x{secrets.token_hex(2)}"
    saved = remember(call, f"{word} is a test note written by slm doctor")
    try:
        found = saved.id in [result.id for result in recall(call, word, depth="light").results]
    finally:
        receipt = forget(call, [saved.id]).receipt
    if not found:
        raise SlmError("a note was saved but not found again; see daemon.log")
    if not (receipt and receipt.verified):
        raise SlmError(
            "an erased note's text is still on disk; close other programs that have the store open"
        )
    return "saved, found and erased a note"


_CHECKS: dict[str, Callable[[Call], str]] = {
    "folder": _check_folder,
    "settings": _check_settings,
    "store": _check_store,
    "model": _check_model,
    "languages": check_languages,
    "round trip": _check_round_trip,
}


@operation("doctor", example="slm doctor", bulk=True)
def doctor(call: Call) -> Diagnosis:
    """Check the folder, settings, store and model, then really save, find and erase a note."""
    checks = []
    for name, check in _CHECKS.items():
        try:
            with in_words(name, call.engine.home):
                checks.append(Check(name=name, ok=True, detail=check(call)))
        except SlmError as error:
            checks.append(Check(name=name, ok=False, detail=str(error)))
    return Diagnosis(ok=all(check.ok for check in checks), checks=checks)


class Change(BaseModel):
    entry: int
    at: datetime
    action: str
    subject: str
    actor: str
    hash: str


class Audited(Reply):
    ok: bool
    entries: int
    head: str
    problems: list[str]
    changes: list[Change]

    def render(self) -> str:
        rows = [
            (c.entry, f"{c.at:%Y-%m-%d %H:%M}", c.action, c.subject, c.actor, c.hash[:16])
            for c in self.changes
        ]
        changes = [table(("entry", "time", "action", "subject", "actor", "hash"), rows)] if rows else []
        verdict = f"The store and its audit log ({counted(self.entries, 'entry', 'entries')}) are intact."
        return "\n".join(changes + (self.problems[:20] or [verdict]))

    @property
    def failure(self) -> str | None:
        return (
            None
            if self.ok
            else f"{self.problems[0]} ({counted(len(self.problems), 'problem')}); try `slm repair`"
        )


@operation("audit", example="slm audit --last 10", bulk=True)
def verify(
    call: Call,
    *,
    last: Annotated[int, Field(ge=0, le=100_000), Param("Also list this many of the latest changes.")] = 0,
) -> Audited:
    """Verify the hash chain of changes, and the store against it."""
    with call.engine.store.read() as db:
        problems = integrity.problems(db)
        changes = [
            Change(
                entry=seq, at=call.moment(at), action=action, subject=subject, actor=actor, hash=chain.hex()
            )
            for seq, at, action, subject, actor, chain in reversed(audit.latest(db, last))
        ]
        return Audited(
            ok=not problems,
            entries=audit.length(db),
            head=audit.head(db).hex(),
            problems=problems,
            changes=changes,
        )
