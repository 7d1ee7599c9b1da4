"""What a change may break."""

from typing import Annotated

from pydantic import Field

from slm_code_graph import relations
from slm_code_graph.changes import Changes, changes_since
from slm_code_graph.view import View
from slm_hooks.errors import SlmError
from slm_mcp.operations.call import Call
from slm_mcp.operations.code_replies import (
    DEFAULT_TOKENS,
    Budget,
    CodeReply,
    Located,
    Section,
    located,
    memories_on,
    memory_section,
    only,
    viewing,
)
from slm_mcp.operations.entries import Entry, counted
from slm_mcp.operations.registry import Param, Tool, operation

_MOST_EXAMINED = 100  # changed symbols whose tests and doubtful callers are sought one by one


class Affected(Located):
    distance: int


class Impact(CodeReply):
    changed: list[Located]
    removed: list[Located]
    other_files: list[str]
    affected: list[Affected]
    possible_callers: list[Located]
    still_named: list[str]  # lines that hold the name of a removed symbol
    tests: list[Affected]
    untested: list[Located]
    complete: bool
    memories: list[Entry]

    def render(self) -> str:
        if not (self.changed or self.removed or self.other_files):
            return "Nothing has changed."
        files: dict[str, list[str]] = {}
        for test in self.tests:
            files.setdefault(test.path, []).extend([test.name] if test.name else [])
        tests = [
            f"{path} {', '.join(names[:3])}{f' and {len(names) - 3} more' if len(names) > 3 else ''}".rstrip()
            for path, names in files.items()
        ]
        head = (
            f"{'' if self.complete else 'At least '}{counted(len(self.affected), 'dependant')} in "
            f"{counted(len({one.path for one in self.affected}), 'file')}; {counted(len(files), 'test file')}; "
            f"{counted(sum(len(one.at) for one in self.possible_callers), 'call')} of these names unresolved."
        )
        return self.fitted(
            [head],
            [
                Section("Changed", [one.defined() for one in self.changed]),
                Section("Removed", [one.defined() for one in self.removed]),
                Section("Removed, but the name is still used", self.still_named),
                Section("Other changed files", self.other_files),
                memory_section(self.memories),
                Section("Direct dependants", [one.defined() for one in self.affected if one.distance == 1]),
                Section("Further out", [one.defined() for one in self.affected if one.distance > 1]),
                Section("Possible callers, by name only", [one.used() for one in self.possible_callers]),
                Section("Tests to run", tests),
                Section("No test is known to reach", [one.defined() for one in self.untested]),
            ],
        )


@operation(
    "code impact",
    example="slm code impact --base main",
    tool=Tool(
        "reads",
        description="What may break if a symbol or file changes, the tests to run, and related memories. "
        "Without name, reviews the git diff.",
    ),
)
def code_impact(
    call: Call,
    name: Annotated[str | None, Field(max_length=1000), Param("A symbol or file.")] = None,
    *,
    base: Annotated[
        str | None, Field(max_length=300), Param("Revision to diff against; default HEAD.")
    ] = None,
    depth: Annotated[int, Field(ge=1, le=10), Param("How many steps out to list.", in_tool=False)] = 3,
    max_tokens: Budget = DEFAULT_TOKENS,
) -> Impact:
    """Show what depends on a symbol, a file or the git diff, with the tests to run."""
    if name and base:
        raise SlmError("give either a name or a base revision, not both")
    with viewing(call) as view:
        changes = Changes(only(call, view, name), [], []) if name else changes_since(view, base or "HEAD")
        # In a diff, a class or file is listed only for what lies outside its members.
        starts = [inner for s in changes.changed for inner in (view.inside(s) if name else [s])]
        reached, complete = relations.dependants(view, starts, max(depth, relations.TEST_DEPTH))
        near = [one for one in reached if one.distance <= depth and not one.symbol.is_test]
        tests = [(s, 0) for s in changes.changed if s.is_test] + [
            one for one in reached if one.symbol.is_test
        ]
        examined = [s for s in starts if s.kind in ("function", "method") and not s.is_test][:_MOST_EXAMINED]
        untested = [] if name else [s for s in examined if not relations.is_tested(view, s)]
        around = starts + changes.removed + [one.symbol for one in near if one.distance == 1]
        return Impact(
            changed=[Located.of(symbol) for symbol in changes.changed],
            removed=[Located.of(symbol) for symbol in changes.removed],
            other_files=changes.other_files,
            affected=[Affected.of(symbol, distance=distance) for symbol, distance in near],
            possible_callers=located(use for s in examined for use in relations.possible_callers(view, s)),
            still_named=_still_named(view, changes),
            tests=[Affected.of(symbol, distance=distance) for symbol, distance in tests],
            untested=[Located.of(symbol) for symbol in untested],
            complete=complete or reached[-1].distance > depth,
            memories=memories_on(call, view, around, changes.other_files),
            max_tokens=max_tokens,
        )


def _still_named(view: View, changes: Changes) -> list[str]:
    """A name that is still defined somewhere has more likely moved than gone."""
    names = {s.name for s in changes.removed if s.qualified and not view.where("s.name = ?", s.name)}
    return [f"{path}:{line} {text}" for path, line, text in relations.lines_naming(view, names)]
