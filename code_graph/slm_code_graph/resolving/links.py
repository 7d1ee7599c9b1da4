"""The edges that start in one file."""

from typing import NamedTuple

from slm_code_graph.facts import CLASS_KINDS, ITSELF, Definition, Facts, Flag, Link, Op
from slm_code_graph.resolving.arguments import Arguments
from slm_code_graph.resolving.catalogue import Catalogue
from slm_code_graph.resolving.values import OUTSIDE, Kind, Value, Values, argument, kind_of

MAX_CHOICES = 4
_NAMED_KINDS = (Kind.FUNCTION, Kind.CLASS, Kind.VARIABLE)
_SETTLED_KINDS = frozenset({*OUTSIDE, Kind.LAMBDA, Kind.SUPER})  # known, though not symbols of the project


class Links(NamedTuple):
    edges: set[tuple[int, int, int, int]]  # source, kind, target, line
    unresolved: set[tuple[int, int, str]]  # source, line, the name that is called
    consulted: set[int]


def link(catalogue: Catalogue, facts: Facts) -> Links:
    catalogue.consulted = set()
    linker = _Linker(catalogue, facts)
    for site in facts.sites:
        linker.follow(*site)
    for symbol in facts.definitions.values():
        if symbol.kind in CLASS_KINDS:
            linker.link_class(symbol)
        elif symbol.kind == "method":
            linker.link_method(symbol)
    return linker.links


class _Linker(Arguments):
    def __init__(self, catalogue: Catalogue, facts: Facts) -> None:
        super().__init__(catalogue, facts)
        self.facts = facts
        self.links = Links(set(), set(), catalogue.consulted)

    def _add(self, source: int, kind: int, targets: Values, line: int = 0) -> None:
        for value in targets:
            if value.symbol:
                self.links.edges.add((source, kind, value.symbol.id, line))

    def follow(self, kind: int, source: int, line: int, expression: int, count: int) -> None:
        op, name, _, operands = self.facts.expressions[expression]
        if kind == Link.REFERENCE and op == Op.MEMBER:
            values = self.member(self.evaluate(self.facts, operands[0]), name)
        else:
            values = self.evaluate(self.facts, expression)
        if kind == Link.CALL:
            self._follow_call(source, line, expression, values, count)
        elif kind == Link.REFERENCE:
            if not (named := tuple([v for v in values if v.kind in _NAMED_KINDS and v.symbol])):
                return
            own = tuple(v for v in named if v.symbol and v.symbol.name == name)
            found = self.choose(own or (named[-1:] if op != Op.MEMBER else ()), 0)
            self._add(source, kind, tuple(v for v in found if v.symbol and v.symbol.id != source), line)
        elif kind == Link.IMPORT:
            for value in values:
                if value.kind == Kind.MODULE and not value.symbol:
                    self._add(source, kind, self.bound(value.name, ITSELF, everywhere=True) or (), line)
                elif value.kind not in (Kind.INSTANCE, Kind.ARGUMENT):
                    self._add(source, kind, (value,), line)
        else:  # `impl Trait for Type`, which may be in neither's file
            for pair in values:
                for heir in argument(pair, 0):
                    if heir.symbol:
                        self._add(heir.symbol.id, kind, argument(pair, 1))

    def _follow_call(self, source: int, line: int, expression: int, values: Values, count: int) -> None:
        op, name, _, _ = self.facts.expressions[expression]
        name = name if op in (Op.NAME, Op.MEMBER) else ""
        callees = self.choose(self.callable(values), count)
        targets = tuple(target for value in callees for target in self._targets(value))
        if len(targets) > 1 and all(v.kind == Kind.CLASS for v in targets):  # parts of one class count once
            targets = tuple({v.symbol.qualified: v for v in reversed(targets) if v.symbol}.values())
        if not targets:  # a variable whose value cannot be told is still what is called
            targets = tuple(
                v for v in callees if v.kind == Kind.VARIABLE and v.symbol and v.symbol.name == name
            )
        if targets and self._is_chosen_at_run_time(expression, targets, callees):
            self._add(source, Link.REFERENCE, targets, line)
            targets = ()
        self._add(source, Link.CALL, targets, line)
        for value in callees:
            if value.kind == Kind.INSTANCE and self.language.explicit_self:
                self._add(source, Link.REFERENCE, self.find(value, "__call__") or (), line)
        if not targets and _SETTLED_KINDS.isdisjoint(map(kind_of, callees)):
            self.links.unresolved.add((source, line, name))

    def _is_chosen_at_run_time(self, expression: int, targets: Values, callees: Values) -> bool:
        """Whether the callee comes out of a dispatch table or is some object's class: a guess, not a call."""
        op, name, _, _ = self.facts.expressions[expression]
        if name == "__class__" or any(value.kind == Kind.CLASS_OF for value in callees):
            return True
        if op == Op.CALL and any(value.kind == Kind.CLASS for value in targets):  # type(x)(...)
            return True
        others = {value.symbol.name for value in targets if value.symbol} - {name}
        return len(others) > MAX_CHOICES

    def _targets(self, value: Value) -> Values:
        if value.kind == Kind.FUNCTION:
            return (value,)
        if value.kind == Kind.CLASS and value.symbol:
            return (
                () if value.symbol.kind == "interface" and self.language.family in ("js", "go") else (value,)
            )
        if value.kind == Kind.CLASS_OF:
            return tuple(bound for generic in argument(value, 0) for bound in argument(generic, 0))
        if value.kind == Kind.SUPER and not self.language.explicit_self:  # `super(...)` in a constructor
            return tuple(self.lineage(value)[1:2])
        return ()

    def link_class(self, symbol: Definition) -> None:
        for base in symbol.bases:
            self._add(
                symbol.id, Link.INHERIT, tuple(v for v in self.part(symbol, base) if v.kind == Kind.CLASS)
            )
        constructors = self.constructors(Value(Kind.CLASS, "", symbol))
        self._add(symbol.id, Link.CONSTRUCT, tuple(v for v in constructors if v.kind == Kind.FUNCTION))

    def link_method(self, symbol: Definition) -> None:
        """Link a method to each that it overrides; a call of those may run this one."""
        if symbol.name in self.language.constructors or symbol.flags & Flag.STATIC:
            return
        for owner in self.part(symbol, symbol.owner):
            for ancestor in self.lineage(owner)[1:]:
                found = self.declared(ancestor.symbol, symbol.name) if ancestor.symbol else None
                methods = tuple(
                    v
                    for v in found or ()
                    if v.kind == Kind.FUNCTION and v.symbol and v.symbol.kind == "method"
                )
                self._add(symbol.id, Link.OVERRIDE, self.choose(methods, len(symbol.parameters)))
