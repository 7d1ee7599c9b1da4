"""What the code operations' replies are made of, and how they keep to a budget."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field

from slm_code_graph.view import Symbol, Use, View
from slm_hooks.errors import SlmError
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, entries
from slm_mcp.operations.registry import Param, Reply
from slm_mcp.sessions.anchoring import Linker
from slm_mcp.sessions.anchors import Anchors
from slm_mcp.sessions.graphs import Graphs
from slm_mcp.store import anchors, memories
from slm_mcp.text.budget import clip, printable, shares, tokens

TOOL_PATIENCE = 25.0  # seconds; clients give up on a tool after about a minute
DEFAULT_TOKENS = 2000
MOST_MEMORIES = 20
_MOST_CHOICES = 12
_LINE_TOKENS = 90
_CUT_NOTE_TOKENS = 8

Budget = Annotated[int, Field(ge=200, le=10_000), Param("")]
Name = Annotated[str, Field(max_length=1000), Param("A name, Class.method, path, path::name or path:line.")]


class Located(BaseModel):
    model_config = ConfigDict(defer_build=True)

    name: str  # qualified within its file; empty for the file itself
    kind: str
    path: str
    line: int
    end_line: int
    at: list[int] = []  # for a caller, its lines that hold the calls; for a callee, the lines that call it

    @classmethod
    def of(cls, symbol: Symbol, **more: object) -> Self:
        fields = {"path": symbol.path, "line": symbol.line, "end_line": symbol.end_line}
        return cls.model_validate({"name": symbol.qualified, "kind": symbol.kind, "at": []} | fields | more)

    def defined(self) -> str:
        return f"{self.path}:{self.line} {self.name}" if self.name else self.path

    def used(self) -> str:
        return f"{self.path}:{','.join(map(str, self.at[:6] or [self.line]))} {self.name}".rstrip()


def located(uses: Iterable[Use]) -> list[Located]:
    """One for each symbol, with all its lines."""
    lines: dict[Symbol, list[int]] = {}
    for symbol, line in uses:
        lines.setdefault(symbol, []).extend([line] if line else [])
    return [Located.of(symbol, at=at) for symbol, at in lines.items()]


class Section(NamedTuple):
    title: str
    lines: Sequence[str]
    counted: bool = True


class CodeReply(Reply):
    max_tokens: int = Field(default=DEFAULT_TOKENS, exclude=True)

    def fitted(self, head: Sequence[str], sections: Sequence[Section]) -> str:
        """Short sections stay whole and long ones share the rest; each says how many lines it lost."""
        sections = [section for section in sections if section.lines]
        titles = [f"{s.title} ({len(s.lines)}):" if s.counted else f"{s.title}:" for s in sections]
        # More lines than this cannot fit, so a long list costs no more than a short one.
        bodies = [
            [f" {clip(line, _LINE_TOKENS)}" for line in s.lines[: self.max_tokens // 4]] for s in sections
        ]
        costs = [[tokens(f"{line}\n") for line in body] for body in bodies]
        out = [clip(line, self.max_tokens // 6) for line in head if line]
        spare = self.max_tokens - tokens("\n".join(out + titles)) - _CUT_NOTE_TOKENS * (len(sections) + 1)
        for section, title, body, cost, share in zip(
            sections, titles, bodies, costs, shares([*map(sum, costs)], spare), strict=True
        ):
            kept = sum(1 for total in accumulate(cost) if total <= share)
            lost = len(section.lines) - kept
            out += [title, *body[:kept], *([f" ({lost} more cut; raise max_tokens)"] if lost else [])]
        return printable("\n".join(out))


@contextmanager
def viewing(call: Call, *, afresh: bool = False) -> Iterator[View]:
    with call.engine.part(Graphs).view(call.project.root, patience(call), afresh=afresh) as view:
        yield view


def patience(call: Call) -> float | None:
    return TOOL_PATIENCE if call.sender.surface == "mcp" else None


def project_file(call: Call, view: View, given: str) -> str | None:
    """The path within the project, if `given` names one of its files from the sender's folder."""
    file = call.path(given.strip()) if not given.startswith("~") or given.startswith("~/") else None
    if file and os.path.isfile(file) and file.resolve().is_relative_to(view.root):
        return file.resolve().relative_to(view.root).as_posix()
    return None


def candidates(call: Call, view: View, name: str) -> list[list[Symbol]]:
    """The symbols that a name may mean, overloads together. Those in tests count only if there are no others."""
    if "." in name:  # a bare word is a symbol, even if a script has that name
        name = project_file(call, view, name) or name
    found = view.find(name)
    groups: dict[str, list[Symbol]] = {}
    for symbol in [symbol for symbol in found if not symbol.is_test] or found:
        groups.setdefault(symbol.address, []).append(symbol)
    if not groups:
        raise SlmError(_not_found(view, name))
    return list(groups.values())


def only(call: Call, view: View, name: str) -> list[Symbol]:
    groups = candidates(call, view, name)
    # A bare name is the whole name of a function or class, but only part of a method's.
    whole = [group for group in groups if group[0].qualified == name.strip()]
    if len(groups) > 1 and not (len(whole) == 1 and whole[0][0].kind == "class"):
        listed = ", ".join(group[0].address for group in groups[:_MOST_CHOICES])
        more = f" and {len(groups) - _MOST_CHOICES} more" if len(groups) > _MOST_CHOICES else ""
        raise SlmError(f"{name[:80]!r} names {len(groups)} symbols; give one of {listed}{more}")
    return (whole or groups)[0]


def _not_found(view: View, name: str) -> str:
    from slm_code_graph.search import search

    if problem := view.problem(name.partition(":")[0]):
        return f"{name[:200]!r} is not in the code graph, as its file was passed over ({problem})"
    alike = ", ".join(symbol.address for symbol in search(view, name, 5))
    return f"no symbol or file {name[:80]!r}; " + (
        f"the nearest are {alike}" if alike else "try a code search"
    )


def memories_on(call: Call, view: View, symbols: Sequence[Symbol], files: Sequence[str] = ()) -> list[Entry]:
    """The notes anchored to these symbols, in their order, and then to the classes and files that hold them."""
    call.engine.part(Linker).catch_up(call.project, view)
    call.engine.part(Anchors).follow_all(call.project, view)
    places = [(symbol.path, symbol.qualified) for symbol in symbols] + [(path, "") for path in files]
    places += [(path, qualified.rpartition(".")[0]) for path, qualified in places]
    places += [(path, "") for path, _ in places]
    with call.engine.store.read() as db:
        records = memories.by_nums(
            db, anchors.notes_at(db, call.project.num, dict.fromkeys(places), MOST_MEMORIES)
        )
    return entries(call, records) if records else []


def memory_section(shown: Sequence[Entry]) -> Section:
    return Section("Memories", [" ".join(entry.line().split()) for entry in shown])
