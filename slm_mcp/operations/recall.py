"""Searching memories."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from slm_hooks.errors import SlmError
from slm_mcp.ingest.saving import MAX_TEXT
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import DEFAULT_TOKENS, Entry, entry_fields, lines
from slm_mcp.operations.mode import Tokens
from slm_mcp.operations.registry import EndTime, Param, Reply, Time, Tool, operation
from slm_mcp.operations.searching import Searcher
from slm_mcp.retrieval.query import Depth, Found, Hit, Query
from slm_mcp.store import projects
from slm_mcp.text.budget import printable, tokens
from slm_mcp.text.moments import seconds


class Result(Entry):
    score: float
    offset: int  # about where in the text the passage that matched best begins
    channels: dict[str, int] | None = None  # with `explain`: its rank in each channel that found it

    def line(self, budget: int | None = None) -> str:
        """A text that must be cut is shown from the passage that matched."""
        if budget is None or not self.offset or tokens(self.text) <= budget:
            return super().line(budget)
        start = max(min(self.offset, len(self.text) - (budget - 2) * len(self.text) // tokens(self.text)), 0)
        return Entry.line(self.model_copy(update={"text": "…" + self.text[start:]}), budget)


class Consulted(BaseModel):
    steps: list[str]
    tokens: Tokens


class Recalled(Reply):
    results: list[Result]
    confidence: float
    abstained: bool
    depth: Literal["light", "deep"]
    degraded: list[str]
    max_tokens: int
    llm: Consulted | None = None  # if the LLM took part
    route: str | None = None  # with `explain`, as are the steps
    steps: list[str] | None = None

    def render(self) -> str:
        notes = [f"Note: {cause}." for cause in self.degraded]
        if self.results and self.confidence < _DOUBTFUL:
            notes.append("These are weak matches, and may not answer the question.")
        if self.llm:
            notes.append(f"(The LLM: {'; '.join(self.llm.steps)}. {self.llm.tokens}.)")
        nothing = "No memory matches in what could be searched." if self.degraded else "No memory matches."
        return "\n".join(notes + (lines(self.results, self.max_tokens) or [nothing]) + self._explanation())

    def _explanation(self) -> list[str]:
        if self.steps is None:
            return []
        said = ["", f"Route {self.route}, {self.depth} path, confidence {self.confidence:.2f}."]
        for result in self.results:
            ranks = ", ".join(f"{name} #{rank}" for name, rank in (result.channels or {}).items())
            said.append(f"[{result.id}] score {result.score:.2f}: {ranks}")
        return said + [printable(step) for step in self.steps]


_DOUBTFUL = 0.5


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
    as_of: Annotated[EndTime | None, Param("What held at this ISO time.", in_tool=False)] = None,
    now: Annotated[Time | None, Param('The moment that "yesterday" counts from.', in_tool=False)] = None,
    all_projects: Annotated[bool, Param("Search other projects too.")] = False,
    explain: Annotated[
        bool, Param("Show each channel's part, the hops, and why the search stopped.", in_tool=False)
    ] = False,
) -> Recalled:
    """Search this project's and global memories.

    Without a limit, only the results that come near the best are given. A question that nothing stored is
    about gets no results.
    """
    if not query.strip():
        raise SlmError("the query is empty; say what to look for, or use `list`")
    scope = call.project.visible
    if all_projects:
        with call.engine.store.read() as db:
            scope = tuple(projects.every(db))
    searcher = Searcher(call)
    asked = Query(query, scope, now or call.now, limit, depth, seconds(since), seconds(until), seconds(as_of))
    found, consulted = searcher.find(asked), None
    if depth == "deep" and as_of is None and call.engine.settings.llm.is_on:
        found, consulted = _with_llm(call, searcher, asked, found)
    searcher.note_shown(found)
    return Recalled(
        results=_results(call, found.hits, explain),
        confidence=round(found.confidence, 3),
        abstained=not found.hits,
        depth=found.depth,
        degraded=searcher.degraded,
        llm=consulted,
        max_tokens=max_tokens or DEFAULT_TOKENS,
        route=found.route if explain else None,
        steps=found.steps if explain else None,
    )


def _results(call: Call, hits: list[Hit], explain: bool) -> list[Result]:
    results = []
    for entry, hit in zip(entry_fields(call, [hit.record for hit in hits]), hits, strict=True):
        if hit.newer and not any(hit.newer in mark for mark in entry["marks"]):
            entry["marks"].append(f"may be outdated: see {hit.newer}")
        channels = hit.channels() if explain else None
        results.append(Result(**entry, score=round(hit.score, 4), offset=hit.offset, channels=channels))
    return results


def _with_llm(call: Call, searcher: Searcher, asked: Query, found: Found) -> tuple[Found, Consulted | None]:
    """If the model fails, the ranker's results stand and the reply says why."""
    from slm_mcp.llm.consultation import Consultation
    from slm_mcp.llm.deepening import deepened
    from slm_mcp.llm.inquiry import Inquiry

    try:
        llm = Consultation(call.engine, call.engine.settings.llm.recall_timeout)
        inquiry = Inquiry(llm, call.engine.store, searcher.find, asked)
        return deepened(inquiry, found), Consulted(steps=inquiry.steps, tokens=Tokens(**llm.used))
    except SlmError as error:
        searcher.degraded.append(f"searched without the LLM: {error}")
        return found, None
