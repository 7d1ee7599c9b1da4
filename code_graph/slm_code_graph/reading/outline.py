"""The first pass over a file's query matches: its scopes, its symbols and its bindings."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial

from tree_sitter import Node

from slm_code_graph.facts import CLASS_KINDS, UNKNOWN, Flag, Op, private_space, subspace, symbol_id
from slm_code_graph.languages import Language
from slm_code_graph.reading import patterns
from slm_code_graph.reading.expressions import Expressions
from slm_code_graph.reading.grammar import Captures, children, text
from slm_code_graph.reading.scopes import Binding, Scope

_WORD = re.compile(r"\w+")
_TYPE_ARGUMENTS = re.compile(r"[<\[].*", re.DOTALL)
_CAPTURED_FLAGS = {"declaration": Flag.DECLARATION, "getter": Flag.PROPERTY}
_SOURCES = {"each": Op.ELEMENT, "enter": Op.ENTER, "keyed": Op.INDEX}


@dataclass(slots=True)
class Symbol:
    id: int
    name: str
    qualified: str
    kind: str
    node: Node
    first: Node  # where it starts: at its name or first decorator, if that comes before the node
    outer: Scope
    scope: Scope | None = None
    named: Node | None = None


class Outline:
    def __init__(self, path: str, language: Language, root: Node, space: str) -> None:
        self.path = path
        self.language = language
        self.reader = Expressions(path, language)
        self.module = Scope("module", root, 1 << 62, None, symbol_id(path), space=space)
        self.scopes = [self.module]
        self.symbols: list[Symbol] = []
        self.members: list[tuple[Node, Scope, Binding]] = []  # assignments such as `self.x = ...`
        self.names: dict[int, str] = {}
        self._ordinals: Counter[str] = Counter()

    def release(self) -> None:
        """Break the cycles between scopes and bindings; collecting them took a fifth of the time."""
        for scope in self.scopes:
            for held in (scope.bindings, scope.generics, scope.parameters, scope.results, scope.yields):
                held.clear()
        vars(self.reader).clear()
        vars(self).clear()

    def open(self, role: str, node: Node, captures: Captures, outer: Scope) -> Scope:
        """Enter a definition, a namespace, an extension, an object literal, a lambda or a block."""
        scope = Scope(role, node, node.end_byte, outer, outer.symbol, outer.qualified, local=outer.local)
        self.scopes.append(scope)
        self.reader.opened[node.id] = scope
        named = captures["name"][0] if "name" in captures else None
        scope.owner = captures["owner"][0] if "owner" in captures else None
        scope.returns = captures["returns"][0] if "returns" in captures else None
        scope.rebinds_self = "rebinds" in captures
        scope.bases += captures.get("extends", ())
        if "result" in captures:
            scope.results.append((captures["result"][0], scope))
        if scope.owner:
            scope.qualified = _join(outer.qualified, type_name(scope.owner))
        if role == "namespace" and named:
            self._enter_namespace(scope, outer, named)
        elif role == "record":
            scope.space = f"{private_space(self.path)}{len(self.scopes)}"
            scope.qualified = _join(outer.qualified, text(named)) if named else outer.qualified
        elif role == "lambda":
            scope.local = True
        elif role.startswith("define."):
            self._define(role.removeprefix("define."), scope, outer, named, captures)
        return scope

    def _enter_namespace(self, scope: Scope, outer: Scope, named: Node) -> None:
        scope.space = outer.space or private_space(self.path)
        for name in _WORD.findall(text(named)):
            scope.qualified = _join(scope.qualified, name)
            separate = self.language.explicit_exports
            scope.space = f"{scope.space}#{name}" if separate else subspace(scope.space, name)
        if self.language.unit == "file":
            value = partial(self.reader.space, scope.space)
            outer.bind(text(named), Binding(named.start_byte, value, hoisted=True))

    def _define(self, kind: str, scope: Scope, outer: Scope, named: Node | None, captures: Captures) -> None:
        node = scope.node
        # Broken syntax can leave a name empty, and only the file itself may have none.
        name = (named and text(named)) or ("default" if "default" in captures else "(anonymous)")
        if "constructor" in captures:
            name = self.language.constructors[0]
        if kind == "function" and (outer.kind in ("class", "extension") or scope.owner):
            kind = "method"
        symbol = self._symbol(name, _join(scope.qualified, name), kind, node, outer)
        symbol.scope, symbol.named = scope, named
        scope.symbol, scope.qualified = symbol.id, symbol.qualified
        scope.kind = "class" if kind in CLASS_KINDS else "function"
        scope.local = outer.local or scope.kind == "function"
        scope.flags = sum(flag for capture, flag in _CAPTURED_FLAGS.items() if capture in captures)
        if scope.kind == "class":
            shared = self.language.open_classes and outer.space and named
            scope.space = f"{outer.space}#{name}" if shared else private_space(self.path) + symbol.qualified
        if named and named.start_byte < node.start_byte:
            symbol.first = named  # the assignment around it binds the name
        elif not scope.owner:
            value = partial(self.reader.make, Op.DEFINITION, number=symbol.id)
            outer.bind(
                name, Binding(node.start_byte, value, node, hoisted=True, private="private" in captures)
            )

    def _symbol(self, name: str, qualified: str, kind: str, node: Node, outer: Scope) -> Symbol:
        identity = symbol_id(self.path, qualified, self._ordinals[qualified])
        self._ordinals[qualified] += 1
        self.names[identity] = name
        self.symbols.append(Symbol(identity, name, qualified, kind, node, node, outer))
        return self.symbols[-1]

    def bind(self, role: str, node: Node, captures: Captures, scope: Scope) -> None:
        """Record a declaration (`bind`), an assignment (`assign`), a `field`, an `alias` or a `parameter`."""
        declared = "type" in captures
        whole = Binding(node.end_byte, partial(self._bound_value, captures, scope), node, declared)
        if role == "parameter":
            self._add_parameter(whole, captures, scope)
        last = captures.get("each") or captures.get("keyed") or captures.get("until")
        position = (last[0] if last else node).end_byte
        for target, steps in patterns.targets(self.reader, captures.get("target", [None])[0]):
            binding = Binding(position, partial(self._part, whole, steps, scope), target, declared)
            binding.hoisted = "hoisted" in captures
            if "within" in captures:
                binding.narrowing, binding.within = True, captures["within"][0].byte_range
                binding.position = binding.within[0]
            if self.reader.shapes[target.type][0] in ("member", "attribute"):
                if not binding.narrowing:
                    self.members.append((target, scope, binding))
            elif (name := text(target)) and (home := self._home(role, name, scope, binding)):
                name = (
                    name.removeprefix("$") if home.kind == "class" and self.language.name == "php" else name
                )
                self._name_variable(role, name, node, captures, home, binding)
                home.bind(name, binding)

    def _home(self, role: str, name: str, scope: Scope, binding: Binding) -> Scope | None:
        if role == "field":
            return scope.enclosing("class", "record")
        if binding.narrowing:
            # Narrowing a name from further out must not hide it in the rest of this scope.
            return scope if scope.kind in ("function", "lambda", "block") else None
        if role != "assign":
            return scope
        function = scope.enclosing("function", "module")
        for outer in scope.outwards():
            if name in outer.bindings and outer.kind not in ("class", "record"):
                return None if outer.bindings[name][0].declared else outer
            if outer is function and self.language.unit != "file":
                break
        return scope

    def _name_variable(
        self, role: str, name: str, node: Node, captures: Captures, home: Scope, binding: Binding
    ) -> None:
        """Top-level variables, constants and type aliases are symbols too."""
        if home.kind not in ("module", "namespace") or role not in ("bind", "alias") or name in home.bindings:
            return
        value = captures["value"][0] if "value" in captures else None
        is_definition = value and self.reader.shapes.get(value.type, ("",))[0] == "opened"
        if not captures.keys().isdisjoint(_SOURCES) or (
            is_definition and value and "object" not in value.type
        ):
            return
        if value and (value.text or b"").startswith(b"require("):
            return
        kind = "type" if role == "alias" else "variable"
        symbol = self._symbol(name, _join(home.qualified, name), kind, node, home)
        symbol.named = binding.node
        compute = binding.compute
        binding.compute = lambda: self.reader.make(Op.VARIABLE, compute(), number=symbol.id)

    def _part(self, whole: Binding, steps: patterns.Steps, scope: Scope) -> int:
        return patterns.follow(self.reader, whole.expression(), steps, scope)

    def _bound_value(self, captures: Captures, scope: Scope) -> int:
        reader = self.reader
        if "type" in captures and (declared := reader.instance(captures["type"][0], scope)):
            declared = (
                reader.make(Op.CONTAINER, declared, name="list") if "variadic" in captures else declared
            )
            if not self.language.explicit_self or "value" not in captures:
                return declared
            return reader.union([declared, reader.convert(captures["value"][0], scope)], Op.FIRST)
        if "meaning" in captures:
            return reader.type(captures["meaning"][0], scope)
        for source, op in _SOURCES.items():
            if source in captures:
                value = reader.wrap(op, reader.convert(captures[source][0], scope))
                return reader.make(Op.TUPLE, UNKNOWN, value) if source == "keyed" else value
        return reader.convert(captures["value"][0], scope) if "value" in captures else UNKNOWN

    def _add_parameter(self, whole: Binding, captures: Captures, scope: Scope) -> None:
        position = len(scope.parameters)
        scope.parameters.append(whole)
        if "variadic" in captures:
            scope.flags |= Flag.VARIADIC
        in_class = scope.parent is not None and scope.parent.kind == "class" and scope.kind == "function"
        if self.language.explicit_self and in_class and position == 0 and "variadic" not in captures:
            whole.compute = partial(self._receiver, captures, scope)
        elif scope.kind == "lambda" and "type" not in captures:
            whole.compute = partial(self._from_context, scope, position)
        elif self.language.untyped and captures.keys().isdisjoint(("type", "variadic")):
            whole.compute = partial(self._from_callers, captures, scope, position)

    def _from_callers(self, captures: Captures, function: Scope, position: int) -> int:
        reader, target = self.reader, captures["target"][0]
        own = reader.make(Op.DEFINITION, number=function.symbol)
        passed = reader.make(
            Op.ARGUMENT, own, name="" if target.child_count else text(target), number=position
        )
        return reader.union([passed, self._bound_value(captures, function)])

    def _receiver(self, captures: Captures, method: Scope) -> int:
        own = self.reader.own_class(method)
        if method.flags & Flag.CLASS_METHOD or method.qualified.endswith((".__new__", ".__init_subclass__")):
            return own
        return (
            self._bound_value(captures, method)
            if method.flags & Flag.STATIC
            else self.reader.wrap(Op.INSTANCE, own)
        )

    def _from_context(self, function: Scope, position: int) -> int:
        """A lambda's parameter takes its type from the function that the lambda is passed to."""
        reader, outer, argument = self.reader, function.parent or function, function.node
        for _ in range(3):  # some grammars wrap each argument
            listed = argument.parent
            call = listed and listed.parent
            if not listed or not call:
                break
            if reader.shapes.get(call.type, ("",))[0] in ("call", "new", "method"):
                callee, _, _ = reader.callee(call, outer)
                taken = reader.wrap(Op.PARAMETER, callee, number=children(listed).index(argument))
                return reader.wrap(Op.PARAMETER, taken, number=position)
            if "argument" not in listed.type:
                break
            argument = listed
        returning = outer.enclosing("function", "lambda")
        if returning and any(node == function.node for node, _ in returning.results):
            return reader.wrap(Op.PARAMETER, reader.instance(returning.returns, returning), number=position)
        return UNKNOWN

    def generic(self, captures: Captures, scope: Scope) -> None:
        name = text(captures["name"][0])
        bounds = captures.get("bound", [])
        earlier = scope.generics.get(name)

        def compute() -> int:
            inherited = list(self.reader.table[earlier.expression()][3]) if earlier else []
            bound = self.reader.union(inherited + [self.reader.instance(node, scope) for node in bounds])
            return self.reader.make(Op.GENERIC, bound, name=name)

        scope.generics[name] = Binding(0, compute)
        if scope.kind == "module":
            scope.bind(name, Binding(captures["generic"][0].end_byte + 1, compute, declared=True))


def type_name(node: Node) -> str:
    """The bare name in a written type: `Store` for `*pkg.Store[T]`."""
    words = _WORD.findall(_TYPE_ARGUMENTS.sub("", text(node)))
    return words[-1] if words else ""


def _join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name
