"""A file's table of expressions, and what a name means at a place in that file."""

from tree_sitter import Node

from slm_code_graph.facts import UNKNOWN, WILDCARD, Expression, Op, private_space
from slm_code_graph.languages import Language
from slm_code_graph.reading.scopes import MAX_REACHING, Binding, Scope, reaching

_LOCAL_SCOPES = frozenset({"function", "lambda", "block"})


class Names:
    def __init__(self, path: str, language: Language) -> None:
        self.path = path
        self.language = language
        self.table: list[Expression] = []
        self._indexes: dict[Expression, int] = {}
        self.make(Op.UNKNOWN)
        self.make(Op.LITERAL)

    def convert(self, node: Node | None, scope: Scope) -> int:
        raise NotImplementedError

    def make(self, op: int, *operands: int, name: str = "", number: int = 0) -> int:
        expression = (op, name, number, operands)
        index = self._indexes.get(expression)
        if index is None:
            index = self._indexes[expression] = len(self.table)
            self.table.append(expression)
        return index

    def wrap(self, op: int, operand: int, name: str = "", number: int = 0) -> int:
        return operand and self.make(op, operand, name=name, number=number)

    def union(self, parts: list[int], op: int = Op.UNION) -> int:
        if len(parts) == 1:
            return parts[0]
        known = [*filter(None, dict.fromkeys(parts))]
        return self.make(op, *known) if len(known) > 1 else known[0] if known else UNKNOWN

    def space(self, name: str) -> int:
        return self.make(Op.SPACE, name=name)

    def lookup(self, name: str, start: Scope, position: int) -> int:
        """A local's value, or else an expression that seeks the name once other files are known."""
        scope: Scope | None = start
        deferred = False  # code in an inner function runs later, so it sees later assignments too
        while scope:
            bindings = scope.bindings.get(name)
            if bindings and (scope.kind in _LOCAL_SCOPES or (self.language.explicit_self and not deferred)):
                found = reaching(bindings, position, self.language.branches) or [
                    b for b in bindings[:MAX_REACHING] if (deferred or b.hoisted) and not b.narrowing
                ]
                if found:
                    return self._value(found, bindings[0])
            if name in scope.generics:
                return scope.generics[name].expression()
            deferred = deferred or scope.kind in ("function", "lambda")
            scope = scope.parent
        return self.outer(name, start)

    def _value(self, found: list[Binding], first: Binding) -> int:
        value = found[0].expression() if len(found) == 1 else self.union([b.expression() for b in found])
        if first.declared and not first.narrowing and first not in found:
            return self.union([value, first.expression()], Op.FIRST)
        return value

    def outer(self, name: str, scope: Scope) -> int:
        if name in self.language.own_types and (own := self.own_class(scope)):
            return own
        return self.make(Op.NAME, self.places(scope), name=name)

    def places(self, scope: Scope) -> int:
        """The classes and spaces where a name that is not local is sought, nearest first."""
        if scope.places is None:
            outer = self.table[self.places(scope.parent)][3] if scope.parent else self._file_places(scope)
            scope.places = self.make(Op.PLACES, *self._own_places(scope), *outer)
        return scope.places

    def _own_places(self, scope: Scope) -> list[int]:
        if scope.kind == "namespace":
            return self._with_parents(scope.space)
        if self.language.implicit_self and (scope.kind == "class" or scope.owner):
            return [self.wrap(Op.INSTANCE, self.own_class(scope))]
        if scope.kind in _LOCAL_SCOPES:
            return [binding.expression() for binding in scope.bindings.get(WILDCARD, ())]
        return []

    def _file_places(self, module: Scope) -> tuple[int, ...]:
        private = private_space(self.path)
        if self.language.explicit_exports:
            return (self.space(private),)
        if self.language.unit == "file":
            return self.space(module.space), self.space(f"{self.language.family}::")
        own, *parents = self._with_parents(module.space)
        root = self.space(f"{self.language.family}:")
        return self.space(private), own, self.space(private + WILDCARD), *parents, root

    def _with_parents(self, space: str) -> list[int]:
        spaces = [space]
        while self.language.imports_open and "/" in spaces[-1]:
            spaces.append(spaces[-1].rpartition("/")[0])
        return [self.space(name) for name in spaces]

    def class_of(self, start: Scope) -> int:
        for scope in start.outwards():
            if scope.owner:
                return self.convert(scope.owner, scope.heading())
            if scope.kind == "class":
                return self.make(Op.DEFINITION, number=scope.symbol)
            if scope.rebinds_self and scope.parent and scope.parent.kind != "class":
                break
        return UNKNOWN

    def own_class(self, scope: Scope) -> int:
        return self.wrap(Op.OWN, self.class_of(scope))
