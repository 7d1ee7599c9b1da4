"""Bring conversations up to date: at a turn's end, at their own, or long after their client was killed."""

import contextlib

from slm_hooks.errors import SlmError
from slm_mcp.engine import Engine
from slm_mcp.sessions.capture import Captured, capture
from slm_mcp.sessions.observing import Watcher
from slm_mcp.sessions.summaries import summarise
from slm_mcp.sessions.switches import is_off
from slm_mcp.sessions.tracking import Locks, read_spool
from slm_mcp.store import conversations, injections, observations

# A conversation that has been silent this long was killed. It opens again if it does speak.
_ABANDONED_SECONDS = 3600.0
_KEEP_SECONDS = 30 * 86400.0


def settle(engine: Engine, id: str, *, summary: bool = False, afresh: bool = False) -> Captured:
    """Capture what is new, or all afresh, and summarise it if asked to or if the conversation has ended."""
    with engine.part(Locks).of("capture", id):
        if afresh:
            with engine.store.write() as db:
                conversations.update(db, id, position=0)
        with engine.store.read() as db:
            before = conversations.find(db, id)
            if before is None:
                return Captured()
            off = is_off(db, before)
        captured = capture(engine, before)
        if not off and (summary or before.state == "ending"):
            engine.part(Watcher).flush()
            with engine.store.read() as db:
                after = conversations.find(db, id)
            if after and not after.summarised:
                captured.stored += summarise(engine, after, captured.failing)
        over = before.state in ("ending", "closed") or engine.clock() - before.seen > _ABANDONED_SECONDS
        if (state := "closed" if over else "open") != before.state:
            with engine.store.write() as db:
                conversations.settle(db, before, state)
        return captured


def before_briefing(engine: Engine, project: int, starting: str) -> None:
    """Nothing tells of a killed client, so every conversation still open is summarised as it stands."""
    with engine.store.read() as db:
        unfinished = conversations.unfinished(db, project)
    for conversation in unfinished:
        with contextlib.suppress(OSError):  # one unreadable transcript must not cost the briefing
            settle(engine, conversation.id, summary=conversation.id != starting)


def prune(engine: Engine, project: int) -> None:
    with engine.store.write() as db:
        injections.prune(db, engine.clock() - _KEEP_SECONDS)
        observations.prune(db, project, engine.clock() - _KEEP_SECONDS)


def step(engine: Engine) -> bool:
    """The job loop's share: what the spool holds, and what a stopped daemon left undone."""
    read_spool(engine)
    with engine.store.read() as db:
        owed = conversations.owed(db)
    unreadable = None
    for conversation in owed:
        try:
            settle(engine, conversation.id)
        except OSError as error:
            unreadable = SlmError(f"cannot read {error.filename} ({error.strerror})")
    if unreadable:
        raise unreadable
    return bool(owed)
