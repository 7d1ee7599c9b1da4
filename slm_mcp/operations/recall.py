"""Searching memories."""

from typing import Annotated, Literal

from pydantic import Field

from slm_hooks.errors import SlmError
from slm_mcp.engine import Engine
from slm_mcp.ingest.embedding import BATCH
from slm_mcp.ingest.saving import MAX_TEXT
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import DEFAULT_TOKENS, Entry, entry_fields, lines
from slm_mcp.operations.registry import EndTime, Param, Reply, Time, Tool, operation
from slm_mcp.retrieval.search import Depth, Query, search
from slm_mcp.store import jobs, projects
from slm_mcp.text.moments import seconds


class Result(Entry):
    score: float


class Recalled(Reply):
    results: list[Result]
    confidence: float
    abstained: bool
    depth: Literal["light", "deep"]
    degraded: list[str]
    max_tokens: int

    def render(self) -> str:
        notes = [f"Note: {cause}." for cause in self.degraded]
        return "\n".join(notes + (lines(self.results, self.max_tokens) or ["No memory matches."]))


@operation(
    "recall",
    example='slm recall "which port does staging use?"',
    tool=Tool(
        "reads",
        description="Search this project's decisions, fixes, preferences and past conversations. "
        "Use it before deciding something or asking the user. Plain questions work best.",
        always_load=True,
    ),
)
def recall(
    call: Call,
    query: Annotated[
        str, Field(max_length=MAX_TEXT), Param("A question, keywords or an error message.", stdin="query")
    ],
    *,
    limit: Annotated[int | None, Field(ge=1, le=200), Param("The most results to give.")] = None,
    depth: Annotated[Depth, Param("deep is slower and more thorough.")] = "auto",
    max_tokens: Annotated[int | None, Field(ge=50, le=10_000), Param("The reply's budget.")] = None,
    since: Annotated[Time | None, Param("Only from this ISO time on.")] = None,
    until: Annotated[EndTime | None, Param("Only up to this ISO time.")] = None,
    now: Annotated[Time | None, Param('The moment that "yesterday" counts from.', in_tool=False)] = None,
    all_projects: Annotated[bool, Param("Search other projects too.")] = False,
) -> Recalled:
    """Search this project's and global memories, by keyword and by meaning."""
    if not query.strip():
        raise SlmError("the query is empty; say what to look for, or use `list`")
    engine, scope = call.engine, call.project.visible
    if all_projects:
        with engine.store.read() as db:
            scope = tuple(projects.every(db))
    embedder = engine.embedder()
    degraded = (
        _catch_up(engine)
        if embedder
        else [f"keyword search only: the model is {engine.embedder_loading().state}"]
    )
    found = search(
        engine.indexes,
        embedder,
        Query(
            query,
            scope,
            now or call.now,
            limit,
            depth,
            seconds(since),
            seconds(until),
        ),
    )
    fields = entry_fields(call, [hit.record for hit in found.hits])
    return Recalled(
        results=[
            Result(**entry, score=round(hit.score, 4)) for entry, hit in zip(fields, found.hits, strict=True)
        ],
        confidence=round(found.confidence, 3),
        abstained=not found.hits,
        depth=found.depth,
        degraded=degraded,
        max_tokens=max_tokens or DEFAULT_TOKENS,
    )


def _catch_up(engine: Engine) -> list[str]:
    """Embed a short queue now, so that what was just saved is found by meaning. A long one is only reported."""
    with engine.store.read() as db:
        waiting = len(jobs.waiting(db, jobs.EMBED, BATCH + 1))
    if waiting > BATCH:
        return ["some memories are still being indexed, and are found by keyword only"]
    while waiting > 0 and (done := engine.embed_waiting()):
        waiting -= done
    return []
