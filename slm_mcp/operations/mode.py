"""Turning the language model on and off, and its background work. `slm_mcp.llm` loads only once it is needed."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel

from slm_mcp.config import LlmSettings
from slm_mcp.engine import Engine
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import counted
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.store import readings, token_use

Name = Literal["local", "llm", "cloud"]


class Tokens(BaseModel):
    """What one operation asked of the model."""

    calls: int = 0
    prompt: int = 0
    completion: int = 0

    def __str__(self) -> str:
        return f"{self.prompt:,} tokens in and {self.completion:,} out, in {counted(self.calls, 'LLM call')}"


class Mode(Reply):
    mode: Name
    model: str | None
    url: str | None
    tokens_today: int
    daily_tokens: int
    unread: int  # memories that wait for background work
    set_aside: int
    warnings: list[str]

    @property
    def headline(self) -> str:
        if self.mode == "local":
            return "local: no LLM is used"
        place = f"at {self.url}" if self.url else "in process"
        return f"{self.mode}: {self.model} {place}; {self.tokens_today:,} of {self.daily_tokens:,} tokens used today"

    def render(self) -> str:
        said = [self.headline]
        if self.mode == "cloud":
            said.append("Questions and memories are sent to that address, with secrets masked.")
        if self.unread or self.set_aside:
            said.append(f"Background work: {self.unread:,} memories to read, {self.set_aside:,} set aside.")
        return "\n".join(said + [f"Warning: {warning}." for warning in self.warnings])


@operation("mode", example="slm mode llm", bulk=True)
def mode(
    call: Call,
    name: Annotated[Name | None, Param("The mode to change to.")] = None,
    *,
    url: Annotated[str | None, Param("An OpenAI-compatible base URL.")] = None,
    model: Annotated[str | None, Param("The model's name.")] = None,
    in_process: Annotated[bool, Param("Run a Hugging Face model in the daemon (the qwen extra).")] = False,
    variables: Annotated[dict[str, str] | None, Param("", hidden=True, environment=("OLLAMA_HOST",))] = None,
) -> Mode:
    """Show or change the mode: local (no LLM), llm (one on this machine) or cloud (a remote one).

    With no server named, `llm` looks for a running Ollama and a Qwen model in it. Cloud mode reads its key from
    SLM_LLM_API_KEY.
    """
    engine, warnings = call.engine, list[str]()
    if name == "local":
        _store(engine, {"mode": name})
    elif name or url or model or in_process:
        from slm_mcp.llm import setup

        wanted = setup.requested(engine.settings.llm, name, url, model, in_process=in_process)
        llm, warnings = setup.complete(
            wanted, (variables or {}).get("OLLAMA_HOST", os.environ.get("OLLAMA_HOST"))
        )
        _store(engine, llm.model_dump(include={"mode", "backend", "url", "model"}))
    return current(
        engine, warnings + [cause for name, cause in engine.troubles.copy().items() if "LLM" in name]
    )


def _store(engine: Engine, values: dict[str, str]) -> None:
    with engine.store.exclusive():
        # Off while they change one by one, so that no text goes to a mixture of old and new.
        for name, value in [("mode", "local"), *sorted(values.items(), key=lambda item: item[0] == "mode")]:
            engine.config.set(f"llm.{name}", value)
    engine.work.set()


def current(engine: Engine, warnings: Sequence[str] = ()) -> Mode:
    llm = engine.settings.llm
    with engine.store.read() as db:
        used = token_use.on(db, token_use.day(engine.clock()), llm.active_mode)
        unread, set_aside = readings.backlog(db) if llm.is_on and llm.background else (0, 0)
    return Mode(
        mode=llm.active_mode,
        model=llm.model if llm.is_on else None,
        url=llm.url if llm.is_on and llm.backend == "server" else None,
        tokens_today=used,
        daily_tokens=llm.cap,
        unread=unread,
        set_aside=set_aside,
        warnings=[*warnings, *_refusals(llm)],
    )


def _refusals(llm: LlmSettings) -> list[str]:
    if not llm.is_on:
        return []
    from slm_mcp.llm.access import refusal

    return list(filter(None, [refusal(llm)]))


def read_in_background(engine: Engine) -> bool:
    """The job loop's step. It only wakes another thread, and with no LLM it loads nothing."""
    if engine.settings.llm.is_on or "slm_mcp.llm.background" in sys.modules:
        from slm_mcp.llm.background import Reader

        engine.part(Reader).wake()
    return False


class Enriched(Reply):
    summaries: int
    facts: int
    conflicts: int
    quarantined: int
    set_aside: int
    tokens: Tokens

    def render(self) -> str:
        said = [
            f"Wrote {counted(self.summaries, 'summary', 'summaries')} and {counted(self.facts, 'fact')}, "
            f"and found {counted(self.conflicts, 'conflict')} ({self.tokens})."
        ]
        if self.quarantined:
            said.append(f"Quarantined as unsupported: {self.quarantined:,}; `slm review` shows them.")
        if self.set_aside:
            said.append(f"Set aside after invalid replies: {counted(self.set_aside, 'memory', 'memories')}.")
        return "\n".join(said)


@operation("enrich", example="slm enrich", bulk=True)
def enrich(call: Call) -> Enriched:
    """Have the LLM do its background work now: summaries, facts and conflict judgements, for every project."""
    from slm_mcp.llm.access import check
    from slm_mcp.llm.background import Reader

    engine, tally = call.engine, Counter[str]()
    check(engine.settings.llm)
    with engine.store.write() as db:
        readings.retry_failed(db)
        readings.catch_up(db)
        total, set_aside = readings.backlog(db)
    while engine.part(Reader).step(tally, on_request=True):
        with engine.store.read() as db:
            left, set_aside = readings.backlog(db)
        call.progress("reading", max(total - left, 0), total)
    return Enriched(
        summaries=tally["summary"],
        facts=tally["fact"],
        conflicts=tally["conflict"],
        quarantined=tally["quarantined"],
        set_aside=set_aside,
        tokens=Tokens(calls=tally["calls"], prompt=tally["prompt"], completion=tally["completion"]),
    )
