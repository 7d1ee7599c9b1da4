"""Lexical scopes, and which assignments can reach a use."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from operator import attrgetter

from tree_sitter import Node

MAX_REACHING = 8
_position = attrgetter("position")


@dataclass(slots=True, eq=False)
class Binding:
    """One assignment, parameter, import or definition. Its expression is worked out on first use."""

    position: int  # the byte from which it holds
    compute: Callable[[], int]
    node: Node | None = None
    declared: bool = False  # has a type annotation
    hoisted: bool = False  # also holds before its position
    private: bool = False
    within: tuple[int, int] | None = None  # the branch that it was made in
    narrowing: bool = False  # holds inside `within` alone
    _expression: int | None = None

    def expression(self) -> int:
        if self._expression is None:
            self._expression = 0  # a binding that depends on itself is unknown
            self._expression = self.compute()
        return self._expression


@dataclass(slots=True, eq=False)
class Scope:
    kind: str  # module, namespace, class, extension, record, function, lambda or block
    node: Node
    end: int
    parent: Scope | None
    symbol: int  # the definition that code here is credited to
    qualified: str = ""
    space: str = ""
    flags: int = 0
    local: bool = False
    owner: Node | None = None  # the type that an extension or a method is written for
    rebinds_self: bool = False
    places: int | None = None
    bindings: dict[str, list[Binding]] = field(default_factory=dict)
    generics: dict[str, Binding] = field(default_factory=dict)
    parameters: list[Binding] = field(default_factory=list)
    bases: list[Node] = field(default_factory=list)
    returns: Node | None = None
    results: list[tuple[Node, Scope]] = field(default_factory=list)
    yields: list[tuple[Node, Scope]] = field(default_factory=list)

    def bind(self, name: str, binding: Binding) -> None:
        known = self.bindings.setdefault(name, [])
        known.insert(bisect_right(known, binding.position, key=_position), binding)

    def heading(self) -> Scope:
        """Where bases and owners are named: its type parameters are in sight, its members are not."""
        return Scope("block", self.node, self.end, self.parent, self.symbol, generics=self.generics)

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def enclosing(self, *kinds: str) -> Scope | None:
        scope: Scope | None = self
        while scope and scope.kind not in kinds:
            scope = scope.parent
        return scope


def reaching(bindings: list[Binding], position: int, branches: Collection[str]) -> list[Binding]:
    """The latest binding before a position, and earlier ones for as long as the later may be skipped."""
    if len(bindings) == 1 and not bindings[0].narrowing:
        return bindings if bindings[0].position <= position else []
    count = bisect_right(bindings, position, key=_position)
    found: list[Binding] = []
    for index in reversed(range(max(0, count - MAX_REACHING), count)):
        binding = bindings[index]
        if index == 0 and not binding.narrowing:
            return [*found, binding]
        start, end = binding.within = binding.within or _branch(binding.node, branches)
        if start <= position <= end:
            return [*found, binding]
        if not binding.narrowing:
            found.append(binding)
    return found


def _branch(node: Node | None, branches: Collection[str]) -> tuple[int, int]:
    while branches and node:
        if node.type in branches:
            return node.byte_range
        node = node.parent
    return 0, 1 << 62
