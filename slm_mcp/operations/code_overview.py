"""The code graph as a whole: building it, its architecture, paths through it, and exporting it."""

from typing import Annotated

from pydantic import Field

from slm_hooks.errors import SlmError
from slm_mcp.operations.call import Call
from slm_mcp.operations.code_replies import (
    DEFAULT_TOKENS,
    Budget,
    CodeReply,
    Located,
    Section,
    only,
    viewing,
)
from slm_mcp.operations.entries import counted
from slm_mcp.operations.registry import Param, Reply, Tool, operation
from slm_mcp.sessions.anchoring import Linker
from slm_mcp.text.budget import printable

_ENTRY_FLOWS = 5


class Indexed(CodeReply):
    languages: dict[str, int]  # files of each
    problems: dict[str, int]  # files that were passed over, or read in part, by cause
    symbols: int
    calls: int
    unresolved: int

    def render(self) -> str:
        languages = ", ".join(f"{count:,} {name}" for name, count in self.languages.items())
        lines = [
            f"{counted(sum(self.languages.values()), 'file')}{f' ({languages})' if languages else ''}, "
            f"{counted(self.symbols, 'symbol')}, "
            f"{counted(self.calls, 'resolved call')}, {self.unresolved:,} unresolved."
        ]
        if self.problems:
            causes = ", ".join(f"{count:,} {cause}" for cause, count in self.problems.items())
            lines.append(f"Passed over or read in part: {causes}.")
        return "\n".join(lines)


@operation("code index", example="slm code index", bulk=True)
def code_index(
    call: Call, *, rebuild: Annotated[bool, Param("Discard the graph and build it afresh.")] = False
) -> Indexed:
    """Bring this project's code graph up to date, and count what is in it.

    Every other code command does so too; this one also links older notes to code that has appeared since.
    """
    with viewing(call, afresh=rebuild) as view:
        call.engine.part(Linker).renew(call.project, view)
        return Indexed(**view.summary()._asdict())


class Counted(Located):
    count: int


class Overview(Indexed):
    communities: list[dict[str, list[str]]]  # the main `folders` and all `files` of each
    entry_points: list[Counted]
    hubs: list[Counted]
    oversized: list[Located]

    def render(self) -> str:
        communities = [
            f"{counted(len(one['files']), 'file')} in {', '.join(one['folders'])}: "
            + ", ".join(path.removeprefix(f"{one['folders'][0]}/") for path in one["files"][:4])
            for one in self.communities
        ]
        return self.fitted(
            super().render().splitlines(),
            [
                Section("Communities", communities),
                Section(
                    "Entry points",
                    [f"{one.defined()} reaches {one.count}" for one in self.entry_points],
                    False,
                ),
                Section("Hubs", [f"{one.defined()} has {one.count} callers" for one in self.hubs], False),
                Section(
                    "Oversized", [f"{o.defined()} {o.end_line - o.line + 1} lines" for o in self.oversized]
                ),
            ],
        )


@operation("code overview", example="slm code overview src/billing", tool=Tool("reads"))
def code_overview(
    call: Call,
    folder: Annotated[str | None, Field(max_length=1000), Param("Only this part.")] = None,
    *,
    max_tokens: Budget = DEFAULT_TOKENS,
) -> Overview:
    """The project's architecture: communities of files, entry points, hubs and oversized functions."""
    from slm_code_graph.structure import Structure  # rustworkx is large

    with viewing(call) as view:
        prefix = ""
        if folder:
            places = [path.resolve() for path in (call.path(folder), view.root / folder) if path.is_dir()]
            if not places or not places[0].is_relative_to(view.root):
                raise SlmError(f"{folder[:200]!r} is not a folder of this project")
            prefix = "".join(f"{part}/" for part in places[0].relative_to(view.root).parts)
        structure = Structure(view, prefix)
        return Overview(
            **view.summary()._asdict(),
            communities=[community._asdict() for community in structure.communities()],
            entry_points=[Counted.of(symbol, count=count) for symbol, count in structure.entry_points()],
            hubs=[Counted.of(symbol, count=count) for symbol, count in structure.hubs()],
            oversized=[Located.of(symbol) for symbol in structure.oversized()],
            max_tokens=max_tokens,
        )


class Flows(CodeReply):
    paths: list[list[Located]]
    tree: list[Counted]  # in reading order; `count` is the depth
    unresolved: int

    def render(self) -> str:
        paths = [
            " > ".join([path[0].defined(), *(step.name or step.path for step in path[1:])])
            for path in self.paths
        ]
        tree = [" " * step.count + step.defined() for step in self.tree]
        head = "" if paths or tree else "No path of resolved calls was found. "
        return self.fitted(
            [
                f"{head}{counted(self.unresolved, 'call')} in {'these symbols' if tree else 'the project'} unresolved."
            ],
            [Section("Shortest paths", paths), Section("Calls", tree)],
        )


@operation(
    "code flow",
    example="slm code flow main --to save_order",
    tool=Tool(
        "reads",
        description="Call paths. With start, what it runs; with to, how entry points reach that; "
        "with both, the path between; with neither, the main flows.",
    ),
)
def code_flow(
    call: Call,
    start: Annotated[str | None, Field(max_length=1000), Param("")] = None,
    *,
    to: Annotated[str | None, Field(max_length=1000), Param("")] = None,
    depth: Annotated[int, Field(ge=1, le=10), Param("Levels of calls to show.", in_tool=False)] = 3,
    max_tokens: Budget = DEFAULT_TOKENS,
) -> Flows:
    """Show what a symbol runs, the call paths to one (--to), or the flows from the main entry points."""
    from slm_code_graph.structure import Structure, flow

    with viewing(call) as view:
        starts = only(call, view, start) if start else []
        if to:
            found = Structure(view, with_tests=True).paths(starts, only(call, view, to))
            paths = [[Located.of(step) for step in path] for path in found]
            return Flows(paths=paths, tree=[], unresolved=view.summary().unresolved, max_tokens=max_tokens)
        starts = starts or [symbol for symbol, _ in Structure(view).entry_points()[:_ENTRY_FLOWS]]
        steps = list(flow(view, starts, depth))
        return Flows(
            paths=[],
            tree=[Counted.of(symbol, count=level) for symbol, level in steps],
            unresolved=len(view.unresolved_in(symbol.id for symbol, _ in steps)),
            max_tokens=max_tokens,
        )


class Exported(Reply):
    calls: list[tuple[str, int, str, int]]

    def render(self) -> str:
        return printable("\n".join("{}:{}\t{}:{}".format(*edge) for edge in self.calls))


@operation("code export", example="slm code export --json", bulk=True)
def code_export(call: Call) -> Exported:
    """Print every resolved call: the file and first line of the caller (0 for top-level code) and of the callee."""
    with viewing(call) as view:
        return Exported(calls=view.calls())
