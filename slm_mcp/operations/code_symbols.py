"""Finding a symbol, and what is next to it in the code graph."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal, get_args

from pydantic import Field

from slm_code_graph import relations
from slm_code_graph.facts import Link
from slm_code_graph.view import Symbol, View
from slm_hooks.errors import SlmError
from slm_mcp.operations.call import Call
from slm_mcp.operations.code_replies import (
    DEFAULT_TOKENS,
    Budget,
    CodeReply,
    Located,
    Name,
    Section,
    located,
    memories_on,
    memory_section,
    only,
    patience,
    viewing,
)
from slm_mcp.operations.entries import Entry, counted
from slm_mcp.operations.registry import Param, Tool, operation
from slm_mcp.sessions.graphs import Graphs
from slm_mcp.text.budget import clip

Part = Literal["source", "callers", "callees", "subclasses", "importers", "tests", "rename"]
_USUAL: Sequence[Part] = get_args(Part)[:-1]
_EMBEDDED_AT_ONCE = 150
_TEST_DEPTH = 3


class Match(Located):
    signature: str


class Found(CodeReply):
    results: list[Match]
    degraded: list[str]

    def render(self) -> str:
        listed = [f"{match.defined()}  {match.signature}" for match in self.results]
        head = [f"Note: {cause}." for cause in self.degraded] + ([] if listed else ["No symbol matches."])
        return self.fitted(head, [Section("Symbols", listed)])


@operation("code search", example='slm code search "where passwords are hashed"', tool=Tool("reads"))
def code_search(
    call: Call,
    query: Annotated[str, Field(max_length=1000), Param("")],
    *,
    limit: Annotated[int, Field(ge=1, le=50), Param("")] = 10,
) -> Found:
    """Find this project's functions, classes and files by name or by what they do."""
    from slm_code_graph.search import search

    if not query.strip():
        raise SlmError("the query is empty; give a name, or say what the code does")
    engine, meaning, degraded = call.engine, None, []
    with viewing(call) as view:
        root, is_exact = view.root, bool(view.find(query))
    if not is_exact and (embedder := engine.embedder()):
        meaning = embedder.id, embedder.query(query)
        if waiting := engine.part(Graphs).embed(root, embedder, patience(call), _EMBEDDED_AT_ONCE):
            degraded = [f"{counted(waiting, 'symbol')} can be found by name only, for a little longer"]
            engine.work.set()
    elif not is_exact:
        degraded = [f"search by name only: the model is {engine.embedder_loading().state}"]
    with viewing(call) as view:
        found = search(view, query, limit, meaning)
        return Found(results=[Match.of(s, signature=_signature(view, s)) for s in found], degraded=degraded)


def _signature(view: View, symbol: Symbol) -> str:
    lines = view.source(symbol)[:20] if symbol.qualified else []
    return clip(next((line.strip() for line in lines if symbol.name in line), ""), 30)


class Described(CodeReply):
    """A part that was not asked for is null."""

    symbol: Located
    memories: list[Entry]
    problem: str
    source: list[str] | None = None
    callers: list[Located] | None = None
    callers_of_overridden: list[Located] | None = None
    possible_callers: list[Located] | None = None
    references: list[Located] | None = None
    callees: list[Located] | None = None
    unresolved: list[str] | None = None  # the name in each of its own calls that could not be resolved
    members: list[Located] | None = None
    bases: list[Located] | None = None
    subclasses: list[Located] | None = None
    importers: list[Located] | None = None
    tests: list[Located] | None = None
    rename: list[str] | None = None
    rename_possible: list[str] | None = None

    def render(self) -> str:
        symbol, is_method = self.symbol, self.symbol.kind == "method"
        head = [f"{symbol.kind} {symbol.defined()} ({counted(symbol.end_line - symbol.line + 1, 'line')})"]
        head += [f"Its file has {self.problem}, so this may be incomplete."] if self.problem else []
        if self.callers is not None:
            doubtful = sum(len(one.at) for one in self.possible_callers or ())
            head.append(
                f"{counted(len(self.callers), 'caller')}; {counted(doubtful, 'call')} of this name unresolved."
            )
        if self.unresolved is not None:
            names = ", ".join(name or "(computed)" for name, _ in Counter(self.unresolved).most_common(8))
            count = counted(len(self.callees or ()), "callee")
            head.append(
                f"{count}; {len(self.unresolved)} of its calls unresolved{f': {names}' if names else ''}."
            )
        used = {
            "Callers": self.callers,
            "Callers of what it overrides": self.callers_of_overridden,
            "Possible callers, by name only": self.possible_callers,
            "Other references": self.references,
            "Importers": self.importers,
        }
        defined = {
            "Callees": self.callees,
            "Members": self.members,
            "Overrides" if is_method else "Bases": self.bases,
            "Overridden by" if is_method else "Subclasses": self.subclasses,
            "Tests": self.tests,
        }
        return self.fitted(
            head,
            [
                memory_section(self.memories),
                Section("Source", self.source or (), counted=False),
                *(Section(title, [one.used() for one in found or ()]) for title, found in used.items()),
                *(Section(title, [one.defined() for one in found or ()]) for title, found in defined.items()),
                Section("A rename would change", self.rename or ()),
                Section("Check too, by name only", self.rename_possible or ()),
            ],
        )


@operation(
    "code symbol",
    example="slm code symbol Cart.add",
    tool=Tool(
        "reads",
        description="A symbol's source, callers, callees, subclasses, importers and tests, and the memories "
        "about it. Use it instead of grep to learn who calls something and why it is as it is.",
    ),
)
def code_symbol(
    call: Call,
    name: Name,
    *,
    show: Annotated[list[Part] | None, Param("Default: all but rename (a preview).")] = None,
    max_tokens: Budget = DEFAULT_TOKENS,
) -> Described:
    """Show a symbol or file: its source, its neighbours in the code graph, and the memories about it."""
    with viewing(call) as view:
        symbols = only(call, view, name)
        first = symbols[0]
        reply = Described(
            symbol=Located.of(first, end_line=symbols[-1].end_line),
            memories=memories_on(call, view, view.inside(first)),
            problem=view.problem(first.path),
            max_tokens=max_tokens,
        )
        for part in show or _USUAL:
            _fill(reply, part, view, symbols)
        return reply


def _fill(reply: Described, part: Part, view: View, symbols: list[Symbol]) -> None:
    first, ids = symbols[0], [symbol.id for symbol in symbols]
    inside = list({inner.id: inner for symbol in symbols for inner in view.inside(symbol)}.values())
    match part:
        case "source":
            reply.source = [line for symbol in symbols for line in view.source(symbol)]
            is_holder = first.kind not in ("function", "method")
            reply.members = [Located.of(inner) for inner in inside if is_holder and inner.parent in ids]
        case "callers":
            reply.callers = located(relations.callers(view, symbols))
            reply.callers_of_overridden = located(relations.dispatched_callers(view, symbols))
            reply.possible_callers = located(relations.possible_callers(view, first))
            reply.references = located(view.incoming(ids, Link.REFERENCE))
        case "callees":
            own = {inner.id for inner in inside}
            reply.callees = located(view.outgoing(own, Link.CALL))
            reply.unresolved = view.unresolved_in(own)
        case "subclasses":
            reply.bases = located(view.outgoing(ids, Link.INHERIT, Link.OVERRIDE))
            reply.subclasses = [Located.of(heir) for heir in relations.heirs(view, symbols)]
        case "importers":
            reply.importers = located(
                view.incoming(ids if first.qualified else [s.id for s in inside], Link.IMPORT)
            )
        case "tests":
            reached, _ = relations.dependants(view, inside, _TEST_DEPTH)
            reply.tests = [
                Located.of(one.symbol) for one in reached if one.symbol.is_test and one.symbol.qualified
            ]
            covered = {test.path for test in reply.tests}
            reply.tests += [Located.of(s) for s, _ in reached if s.is_test and s.path not in covered]
        case "rename":
            found = list(relations.mentions(view, symbols))
            reply.rename = [f"{m.path}:{m.line} {m.text}" for m in found if m.is_certain]
            reply.rename_possible = [f"{m.path}:{m.line} {m.text}" for m in found if not m.is_certain]


@operation("code callers", example="slm code callers parse_price")
def code_callers(call: Call, name: Name, *, max_tokens: Budget = DEFAULT_TOKENS) -> Described:
    """List what calls a symbol, with the calls that match by name alone kept apart."""
    return code_symbol(call, name, show=["callers"], max_tokens=max_tokens)


@operation("code callees", example="slm code callees Cart.add")
def code_callees(call: Call, name: Name, *, max_tokens: Budget = DEFAULT_TOKENS) -> Described:
    """List what a symbol calls, and say how many of its calls could not be resolved."""
    return code_symbol(call, name, show=["callees"], max_tokens=max_tokens)


@operation("code rename", example="slm code rename Cart.add append")
def code_rename(
    call: Call,
    name: Name,
    new: Annotated[
        str | None, Field(max_length=200), Param("The new name, to show lines as they would be.")
    ] = None,
    *,
    max_tokens: Budget = DEFAULT_TOKENS,
) -> Described:
    """Preview the lines that renaming a symbol would change. No file is touched."""
    reply = code_symbol(call, name, show=["rename"], max_tokens=max_tokens)
    if new:
        word = relations.as_word(reply.symbol.name.rpartition(".")[2] or reply.symbol.path)
        lines = [line.partition(" ") for line in reply.rename or ()]
        reply.rename = [f"{place} {word.sub(lambda _: new, text)}" for place, _, text in lines]
    return reply
