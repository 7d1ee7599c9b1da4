"""The one reader for all languages: query matches in, facts out."""

import re
from bisect import bisect_right
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from slm_code_graph.facts import (
    ITSELF,
    LITERAL,
    UNKNOWN,
    WILDCARD,
    Definition,
    Facts,
    Flag,
    Link,
    Op,
    Placement,
    Site,
    calls_space,
    digest,
    extension_space,
    private_space,
    subspace,
)
from slm_code_graph.languages import Language
from slm_code_graph.layout import FILES, PYTHON_PACKAGES, is_test_path, space_of
from slm_code_graph.reading import grammar, imports
from slm_code_graph.reading.expressions import MAX_PARTS
from slm_code_graph.reading.grammar import Captures, text
from slm_code_graph.reading.outline import Outline, Symbol, type_name
from slm_code_graph.reading.scopes import Binding, Scope

# A pattern's role is the first of these that it captures; its other captures are that role's parts.
_OPENERS = (
    *(f"define.{kind}" for kind in ("class", "interface", "enum", "function", "variant")),
    *("namespace", "extension", "record", "lambda", "block"),
)
_BINDERS = ("parameter", "field", "bind", "assign", "alias")
_OTHERS = [
    "package",
    "generic",
    "import",
    "use",
    "publish",
    "export",
    "decorator",
    "base",
    "return",
    "yield",
    "call",
    "reference",
]
_RANKS = {role: rank for rank, role in enumerate((*_OPENERS, *_BINDERS, *_OTHERS))}
_MERGED = frozenset((*_OPENERS, *_BINDERS))
_REFERABLE = (Op.NAME, Op.MEMBER, Op.DEFINITION, Op.VARIABLE)
_WORD = re.compile(r"\w+")
MAX_ALTERNATIVES = 16


class Reading(NamedTuple):
    facts: Facts
    placements: list[Placement]
    has_errors: bool


def read(path: str, source: bytes, language: Language) -> Reading:
    root = grammar.parse(language, source)
    reader = _Reader(path, language, root)
    reader.walk(grammar.matches(language, root))
    reading = Reading(reader.facts(), reader.placements(source), root.has_error)
    reader.release()
    return reading


class _Reader(Outline):
    def __init__(self, path: str, language: Language, root: Node) -> None:
        super().__init__(path, language, root, space_of(path, language))
        self._uses: list[tuple[str, Node, Scope]] = []
        self._imports: list[tuple[str, Node, Captures, Scope]] = []
        self._decorators: dict[int, list[Node]] = {}
        self._exported: list[tuple[int, int]] = []
        self._published: list[tuple[str, Binding]] = []
        self._passing: dict[str, dict[int, None]] = {}  # calls with arguments, by the name called
        self._sites: dict[Site, None] = {}

    def walk(self, matches: list[tuple[int, Captures]]) -> None:
        scope = self.module
        for start, _, rank, _, role, node, captures in _in_order(matches):
            while start >= scope.end and scope.parent:
                scope = scope.parent
            if role in ("call", "reference"):
                self._uses.append((role, node, scope))
            elif role == "block" and scope.kind == "namespace" and node.end_byte == scope.end:
                continue  # a namespace's own body
            elif rank < len(_OPENERS):
                scope = self.open(role, node, captures, scope)
                self._decorate(scope)
            else:
                self._note(role, node, captures, scope)
        for role, node, captures, scope in self._imports:
            self._import(role, node, captures, scope)

    def _note(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        if node == scope.node and scope.parent and role in _BINDERS:
            scope = scope if role == "parameter" or scope.kind == "block" else scope.parent
        if role in _BINDERS:
            self.bind(role, node, captures, scope)
        elif role in ("import", "use"):
            self._imports.append((role, node, captures, scope))
        elif role == "generic":
            self.generic(captures, scope)
        elif role == "package":
            for name in _WORD.findall(text(node)):
                self.module.space = subspace(self.module.space, name)
        elif role == "export":
            self._exported.append(node.byte_range)
        elif role == "publish":
            value = Binding(0, partial(self.reader.convert, captures["value"][0], scope))
            names = [text(name) for name in captures.get("name", [])] or ["default"]
            self._published += [(name, value) for name in names + [WILDCARD] * ("wildcard" in captures)]
        elif role == "decorator":
            self._decorators.setdefault(captures["decorated"][0].id, []).append(node)
            if scope.node == captures["decorated"][0]:
                self._decorate(scope)
        elif role == "base" and (holder := scope.enclosing("class", "extension")):
            holder.bases.append(node)
        elif role in ("return", "yield"):
            outer = scope.parent if node == scope.node and scope.parent else scope
            if function := outer.enclosing("function", "lambda"):
                (function.results if role == "return" else function.yields).append((node, scope))

    def _decorate(self, scope: Scope) -> None:
        for decorator in self._decorators.get(scope.node.id, ()):
            name = text(decorator).partition("(")[0]
            known = [flag for ending, flag in self.language.decorators.items() if name.endswith(ending)]
            scope.flags |= getattr(Flag, known[0]) if known else Flag.DECORATED

    def _import(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        bound: list[tuple[str | None, int]]
        if role == "use":
            bound = list(imports.by_path(self.reader, text(node), scope))
        else:
            name, value, module = imports.by_module(self.reader, captures)
            bound = [(name, value), (None, module)]
        for name, value in bound:
            self._sites[Link.IMPORT, self.module.symbol, node.start_point[0] + 1, value, 0] = None
            binding = Binding(node.end_byte, partial(int, value), node, hoisted=True)
            binding.private = self.language.unit != "file"
            if name and "reexport" in captures:
                self._published.append((name, binding))
            elif name:
                (self.module if binding.private else scope).bind(name, binding)
        for known in self.scopes if role == "use" and scope.local else ():
            known.places = None

    def facts(self) -> Facts:
        for scope in self.scopes:  # first, as a node keeps the meaning that it is first given
            for node in scope.bases:
                self.reader.type(node, scope.heading())
            if scope.owner:
                self.reader.class_of(scope)
        definitions = [self._module_definition(), *map(self._definition, self.symbols)]
        self._link_uses()
        spaces = [s.space for s in self.scopes if s.kind in ("module", "namespace")]
        bindings = self._bindings()
        table, by_id = self.reader.table, {definition.id: definition for definition in definitions}
        return Facts(self.path, self.language.name, table, by_id, bindings, _ancestry(spaces), [*self._sites])

    def _link_uses(self) -> None:
        reader, called = self.reader, set()
        variables = [symbol for symbol in self.symbols if symbol.scope is None]
        starts = [symbol.node.start_byte for symbol in variables]
        for role, node, scope in self._uses:
            if role == "call":
                expression, named, arguments = reader.callee(node, scope)
                called.add(named.id)
                if reader.shapes.get(node.type, ("",))[0] == "bare":
                    op, _, _, operands = reader.table[expression]
                    if op != Op.CALL or reader.table[operands[0]][1] != text(node):
                        continue
                    expression = operands[0]
                if arguments and self.language.untyped:
                    self._note_arguments(expression, arguments, scope)
                kind, line, count = Link.CALL, named.end_point[0], len(arguments)
            elif (
                node.id in called
                or reader.table[expression := reader.convert(node, scope)][0] not in _REFERABLE
            ):
                continue
            else:
                kind, line, count = Link.REFERENCE, node.end_point[0], 0
            source = scope.symbol
            if source == self.module.symbol and (index := bisect_right(starts, node.start_byte)):
                source = (
                    variables[index - 1].id if node.end_byte <= variables[index - 1].node.end_byte else source
                )
            self._sites[kind, source, line + 1, expression, count] = None

    def _note_arguments(self, callee: int, arguments: list[Node], scope: Scope) -> None:
        reader = self.reader
        op, name, _, _ = reader.table[callee]
        if op in (Op.DEFINITION, Op.OWN, Op.SUPER):
            name = self._called_name(callee)
        if name and len(self._passing.get(name, ())) < MAX_ALTERNATIVES:
            given = [reader.convert(argument, scope) for argument in arguments[:MAX_PARTS]]
            if max(given) > LITERAL:
                self._passing.setdefault(name, {})[reader.make(Op.CALL, callee, *given)] = None

    def _called_name(self, callee: int) -> str:
        op, _, number, operands = self.reader.table[callee]
        if op == Op.DEFINITION:
            return self.names[number]
        return self._called_name(operands[0]) if op == Op.OWN else "constructor" if op == Op.SUPER else ""

    def _module_definition(self) -> Definition:
        flags = Flag.TEST if is_test_path(self.path) else 0
        name, module = self.path.rpartition("/")[2], self.module
        return Definition(module.symbol, self.path, name, "", "module", flags, module.space, 0, (), (), (), 0)

    def _definition(self, symbol: Symbol) -> Definition:
        reader, scope = self.reader, symbol.scope
        flags = (scope.flags if scope else 0) | (Flag.LOCAL if symbol.outer.local else 0)
        if is_test_path(self.path) or symbol.qualified.startswith(("tests.", "test.")):
            flags |= Flag.TEST
        head = (symbol.id, self.path, symbol.name, symbol.qualified, symbol.kind, flags)
        if scope is None:
            return Definition(*head, "", UNKNOWN, (), (), (), UNKNOWN)
        parameters = [binding.expression() for binding in scope.parameters]
        bases = [reader.type(node, scope.heading()) for node in scope.bases]
        owner = reader.class_of(scope) if symbol.kind in ("method", "variant") else UNKNOWN
        returns = reader.wrap(Op.INSTANCE, owner) if symbol.kind == "variant" else reader.result(scope)
        return Definition(*head, scope.space, returns, (*parameters,), (*bases,), (*scope.generics,), owner)

    def _bindings(self) -> dict[tuple[str, str], int]:
        reader, found = self.reader, self._outside_bindings()
        for target, scope, binding in self.members:
            op, name, _, operands = reader.table[reader.convert(target, scope)]
            holder = scope.enclosing("class")
            own = holder and reader.own_class(holder)
            if holder and own and op == Op.MEMBER and operands[0] in (own, reader.wrap(Op.INSTANCE, own)):
                holder.bind(name, binding)
        for scope in self.scopes:
            if scope.kind in ("module", "namespace", "class"):
                for name, bindings in scope.bindings.items():
                    for binding in bindings:
                        for space in self._spaces_for(scope, name, binding):
                            found.setdefault((space, name), []).append(binding)
        result = {key: self._merged(bindings) for key, bindings in found.items()}
        for name, calls in self._passing.items():
            result[calls_space(self.language.family), name] = reader.union([*calls])
        seen = set()
        for record in reader.used_records:  # grows as nested literals are met
            if record not in seen:
                seen.add(record)
                result |= {(record.space, name): self._merged(b) for name, b in record.bindings.items()}
        return result

    def _outside_bindings(self) -> dict[tuple[str, str], list[Binding]]:
        """What the file says of itself, of its exports, and of types that are declared elsewhere."""
        reader, family = self.reader, self.language.family
        itself = Binding(0, partial(reader.make, Op.DEFINITION, number=self.module.symbol))
        found = {(FILES, self.path.rpartition("/")[2]): [itself]} if family in ("c", "ruby", "bash") else {}
        if self.language.unit != "declared":
            found[self.module.space, ITSELF] = [itself]
        if self.path.endswith("/__init__.py"):
            found[PYTHON_PACKAGES, self.path.split("/")[-2]] = [itself]
        for name, binding in self._published:
            found.setdefault((self.module.space, name), []).append(binding)
        for symbol in self.symbols:
            if (
                symbol.kind == "method"
                and symbol.scope
                and (owner := symbol.scope.owner or symbol.outer.owner)
            ):
                value = Binding(0, partial(reader.make, Op.DEFINITION, number=symbol.id))
                found.setdefault((extension_space(family, type_name(owner)), symbol.name), []).append(value)
        for scope in self.scopes:
            if scope.kind == "extension" and scope.owner and scope.bases:
                pair = reader.make(Op.TUPLE, reader.class_of(scope), reader.type(scope.bases[0], scope))
                key = (extension_space(family, type_name(scope.owner)), WILDCARD)
                found.setdefault(key, []).append(Binding(0, partial(int, pair)))
                self._sites[Link.INHERIT, self.module.symbol, scope.node.start_point[0] + 1, pair, 0] = None
        return found

    def _spaces_for(self, scope: Scope, name: str, binding: Binding) -> list[str]:
        private = private_space(self.path)
        if scope.kind == "module" and self.language.explicit_exports:
            index = bisect_right(self._exported, (binding.position, 1 << 62))
            exported = index and binding.position <= self._exported[index - 1][1]
            return [private, scope.space] if exported else [private]
        if binding.private:
            return [private + WILDCARD if name == WILDCARD else private]
        return [scope.space]

    def _merged(self, bindings: list[Binding]) -> int:
        if len(bindings) == 1:
            return bindings[0].expression()
        declared = [binding.expression() for binding in bindings if binding.declared][:MAX_ALTERNATIVES]
        # Imports and definitions all count; of plain assignments, a few are enough.
        assigned = [binding for binding in bindings if not binding.declared]
        limit = None if all(b.hoisted or not b.position for b in assigned) else MAX_ALTERNATIVES
        rest = self.reader.union([binding.expression() for binding in assigned[:limit]])
        merge = Op.UNION if any(binding.hoisted for binding in assigned) else Op.FIRST
        return self.reader.union([self.reader.union(declared), rest], merge)

    def placements(self, source: bytes) -> list[Placement]:
        lines = source.count(b"\n") + (not source.endswith(b"\n"))
        found = [Placement(self.module.symbol, 0, 1, lines, _fingerprint(source))]
        for symbol in self.symbols:
            first = symbol.first
            if decorators := self._decorators.get(symbol.node.id):
                first = min(first, *decorators, key=lambda node: node.start_byte)
            cut, resume = symbol.named.byte_range if symbol.named else (first.start_byte, first.start_byte)
            body = _fingerprint(source[first.start_byte : cut] + source[resume : symbol.node.end_byte])
            row, column = symbol.node.end_point
            found.append(
                Placement(symbol.id, symbol.outer.symbol, first.start_point[0] + 1, row + bool(column), body)
            )
        return found


def _in_order(matches: list[tuple[int, Captures]]) -> list[tuple[int, int, int, int, str, Node, Captures]]:
    """Matches from the outside in. Those that open the same node, or bind the same target, become one."""
    roles: dict[int, str] = {}
    merged: dict[int, int] = {}
    found: list[tuple[int, int, int, int, str, Node, Captures]] = []
    for pattern, captures in matches:
        role = roles.get(pattern) or roles.setdefault(pattern, next(r for r in _RANKS if r in captures))
        node, rank = captures[role][0], _RANKS[role]
        if role in _MERGED and "within" not in captures:
            target = captures.get("target", [node])[0]
            identity = node.id if rank < len(_OPENERS) else -hash((role == "field", target.id))
            if (index := merged.setdefault(identity, len(found))) < len(found):
                earlier = found[index]
                if rank < earlier[2]:
                    found[index] = (
                        node.start_byte,
                        -node.end_byte,
                        rank,
                        index,
                        role,
                        node,
                        earlier[6] | captures,
                    )
                else:
                    earlier[6].update(captures | earlier[6])
                continue
        found.append((node.start_byte, -node.end_byte, rank, len(found), role, node, captures))
    found.sort()
    return found


def _ancestry(spaces: list[str]) -> list[str]:
    found = set()
    for space in spaces:
        while space and not space.startswith("@") and space not in found:
            found.add(space)
            space = space.rpartition("/")[0]
    return sorted(found)


def _fingerprint(code: bytes) -> int:
    return digest(code.translate(None, b" \t\n"))
