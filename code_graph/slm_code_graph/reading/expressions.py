"""Syntax nodes as expressions. A language's data gives each node type one of the shapes below."""

from collections.abc import Callable

from tree_sitter import Node

from slm_code_graph.facts import LITERAL, UNKNOWN, Op
from slm_code_graph.languages import Language
from slm_code_graph.reading import grammar
from slm_code_graph.reading.grammar import children, select, text
from slm_code_graph.reading.names import Names
from slm_code_graph.reading.scopes import Scope

MAX_DEPTH = 60
MAX_PARTS = 8  # of a literal collection or an argument list; more say nothing new about types
_NAMED = (Op.NAME, Op.MEMBER)

Parts = tuple[str | int, ...]


class Expressions(Names):
    def __init__(self, path: str, language: Language) -> None:
        super().__init__(path, language)
        self.shapes = grammar.shapes(language.name)
        self.opened: dict[int, Scope] = {}  # by node id
        self.used_records: list[Scope] = []
        self._done: dict[int, int] = {}
        self._depth = 0
        self._in_type = False
        self._quoted_at: int | None = None

    def convert(self, node: Node | None, scope: Scope) -> int:
        if node is None or self._depth > MAX_DEPTH:
            return UNKNOWN
        identity = node.id
        if self._quoted_at is None and identity in self._done:
            return self._done[identity]
        shape, parts = self.shapes.get(node.type, ("unknown", ()))
        self._depth += 1
        result = _READERS[shape](self, node, scope, parts)
        self._depth -= 1
        if self._quoted_at is None:
            self._done[identity] = result
        return result

    def type(self, node: Node | None, scope: Scope) -> int:
        outer, self._in_type = self._in_type, True
        result = self.convert(node, scope)
        self._in_type = outer
        return result

    def instance(self, node: Node | None, scope: Scope) -> int:
        return self.wrap(Op.INSTANCE, self.type(node, scope))

    def callee(self, node: Node, scope: Scope) -> tuple[int, Node, list[Node]]:
        """What a call calls, the node that names it, and the arguments."""
        shape, parts = self.shapes.get(node.type, ("", ()))
        if shape not in ("call", "new", "method"):
            return self.convert(node, scope), node, []
        listed = select(node, parts[-1])
        arguments = children(listed) if listed else []
        named = select(node, parts[-2]) or node
        if named == node:
            return UNKNOWN, node, arguments
        if shape != "method":
            return self.convert(named, scope), named, arguments
        receiver = select(node, parts[0])
        if named.child_count:  # the name is computed
            return UNKNOWN, named, arguments
        if receiver is None:
            return self.outer(text(named), scope), named, arguments
        return self.make(Op.MEMBER, self.convert(receiver, scope), name=text(named)), named, arguments

    def result(self, function: Scope) -> int:
        if declared := self.instance(function.returns, function):
            return declared
        if function.yields:
            return self.make(Op.CONTAINER, self._any_of(function.yields), name="Iterator")
        return self._any_of(function.results)

    def _any_of(self, results: list[tuple[Node, Scope]]) -> int:
        return self.union([self.convert(node, scope) for node, scope in results[:MAX_PARTS]])

    def _all(self, node: Node, scope: Scope, parts: Parts) -> list[int]:
        nodes = [select(node, part) for part in parts] if parts else children(node)[: 2 * MAX_PARTS]
        return [self.convert(child, scope) for child in nodes]

    def _last_name(self, expression: int) -> str:
        op, name, _, _ = self.table[expression]
        return name if op in _NAMED else ""

    def _unknown(self, node: Node, scope: Scope, parts: Parts) -> int:
        return UNKNOWN

    def _literal(self, node: Node, scope: Scope, parts: Parts) -> int:
        return LITERAL

    def _primitive(self, node: Node, scope: Scope, parts: Parts) -> int:
        # `any` hides even a known value, so it must not read as a missing annotation.
        return self.make(Op.UNION) if text(node) in ("any", "unknown", "void", "never", "object") else LITERAL

    def _name(self, node: Node, scope: Scope, parts: Parts) -> int:
        name = text(node)
        if name in self.language.keywords:
            return _READERS[self.language.keywords[name]](self, node, scope, parts)
        outer, self._in_type = self._in_type, False  # strings in a variable's value are not types
        result = self.lookup(name, scope, self._quoted_at or node.start_byte)
        self._in_type = outer
        return result

    def _bare(self, node: Node, scope: Scope, parts: Parts) -> int:
        """A variable, or else a call without parentheses."""
        found = self._name(node, scope, parts)
        return self.make(Op.CALL, found) if self.table[found][:2] == (Op.NAME, text(node)) else found

    def _self(self, node: Node, scope: Scope, parts: Parts) -> int:
        method = next((s for s in scope.outwards() if s.rebinds_self), None)
        if method and method.parent and method.parent.kind == "record":
            return self._opened(method.parent.node, scope, parts)
        return self.wrap(Op.INSTANCE, self.own_class(scope))

    def _super(self, node: Node, scope: Scope, parts: Parts) -> int:
        return self.wrap(Op.SUPER, self.class_of(scope))

    def _relative(self, node: Node, scope: Scope, parts: Parts) -> int:
        return self._super(node, scope, parts) if text(node) == "parent" else self.own_class(scope)

    def _attribute(self, node: Node, scope: Scope, parts: Parts) -> int:
        """A field that is written without its receiver, as Ruby's `@name`."""
        return self.make(Op.MEMBER, self._self(node, scope, parts), name=text(node))

    def _member(self, node: Node, scope: Scope, parts: Parts) -> int:
        receiver, named = select(node, parts[0]), select(node, parts[1])
        if named is None:
            return UNKNOWN
        if receiver is None or receiver == named:  # an unnamed token, as C#'s `this`, or a leading `::`
            receiver = node.child(0)
            if receiver.type not in self.shapes:
                return self.convert(named, scope)
        return self._member_of(self.convert(receiver, scope), named, scope)

    def _member_of(self, receiver: int, named: Node, scope: Scope) -> int:
        if not named.child_count:
            name = text(named)
            if name == "Self" and name in self.language.own_types:
                return self.own_class(scope)
            return self.make(Op.MEMBER, receiver, name=name)
        shape, parts = self.shapes.get(named.type, ("", ()))
        first = select(named, parts[0] if parts else 0)
        if first is None or shape not in ("member", "apply", "pass") or len(named.text or b"") > 500:
            return UNKNOWN
        inner = self._member_of(receiver, first, scope)
        if shape == "member":
            return self._member_of(inner, select(named, parts[1]) or first, scope)
        return self._applied(inner, named, scope, parts) if shape == "apply" else inner

    def _continued(self, node: Node, scope: Scope, parts: Parts) -> int:
        """C#'s `?.name`, whose receiver is on an enclosing node."""
        outer = node.parent
        while outer and not ((receiver := select(outer, parts[0])) and receiver.end_byte <= node.start_byte):
            outer = outer.parent
        named = select(node, parts[1])
        return self._member_of(self.convert(receiver, scope), named, scope) if outer and named else UNKNOWN

    def _path(self, node: Node, scope: Scope, parts: Parts) -> int:
        """A name such as PHP's `\\Shop\\Item`."""
        first, *rest = text(node).split("\\")
        result = self.outer(first, scope) if first else self.space(f"{self.language.family}:")
        for name in rest:
            result = self.make(Op.MEMBER, result, name=name)
        return result

    def _dotted(self, node: Node, scope: Scope, parts: Parts) -> int:
        """A flat list of names, which may end in type arguments."""
        result = self.convert(select(node, 0), scope)
        for part in children(node)[1:MAX_PARTS]:
            if part.child_count:
                result = self._applied(result, node, scope, (0, -1))
            else:
                result = self._member_of(result, part, scope)
        return result

    def _crate(self, node: Node, scope: Scope, parts: Parts) -> int:
        return self.module_keyword(text(node), scope)

    def module_keyword(self, word: str, scope: Scope) -> int:
        """Rust's `crate`, `self` and `super` at the start of a path."""
        if word == "crate":
            return self.make(Op.IMPORT, name=word)
        module = self.space((scope.enclosing("namespace", "module") or scope).space)
        return module if word == "self" else self.make(Op.MEMBER, module, name=word)

    def _call(self, node: Node, scope: Scope, parts: Parts) -> int:
        callee, _, arguments = self.callee(node, scope)
        name = self._last_name(callee)
        if name == "cast" and len(arguments) == 2 and self.language.explicit_self:
            return self.instance(arguments[0], scope)
        if name == "require" and arguments and arguments[0].type == "string":
            return self.imported(arguments[0])
        outer, self._in_type = self._in_type, False
        given = [self.convert(argument, scope) for argument in arguments[:MAX_PARTS]]
        self._in_type = outer
        return callee and self.make(Op.CALL, callee, *given, number=len(arguments))

    def imported(self, node: Node) -> int:
        name = text(node).strip("\"'`<>")
        # A URL is never a file of the project, and may carry credentials.
        return LITERAL if "://" in name or len(name) > 300 else self.make(Op.IMPORT, name=name)

    def _keyword(self, node: Node, scope: Scope, parts: Parts) -> int:
        name = text(select(node, parts[0]) or node)
        return self.wrap(Op.KEYWORD, self._pass(node, scope, parts[1:]), name)

    def _new(self, node: Node, scope: Scope, parts: Parts) -> int:
        return self.wrap(Op.NEW, self.callee(node, scope)[0])

    def _pass(self, node: Node, scope: Scope, parts: Parts) -> int:
        return self.convert(select(node, parts[0] if parts else 0), scope)

    def _either(self, node: Node, scope: Scope, parts: Parts) -> int:
        return self.union(self._all(node, scope, parts))

    def _binary(self, node: Node, scope: Scope, parts: Parts) -> int:
        operator = node.child_by_field_name("operator")
        if operator and operator.type in ("|", "||", "??", "or"):
            return self._either(node, scope, ("left", "right"))
        return self._pass(node, scope, ("right" if operator and operator.type in ("&&", "and") else "left",))

    def _cast(self, node: Node, scope: Scope, parts: Parts) -> int:
        return self.instance(select(node, parts[0]), scope)

    def _await(self, node: Node, scope: Scope, parts: Parts) -> int:
        return self.wrap(Op.AWAIT, self._pass(node, scope, parts))

    def _unwrap(self, node: Node, scope: Scope, parts: Parts) -> int:
        return self.wrap(Op.ELEMENT, self._pass(node, scope, parts))

    def _index(self, node: Node, scope: Scope, parts: Parts) -> int:
        return self.wrap(Op.INDEX, self._pass(node, scope, parts))

    def _list(self, node: Node, scope: Scope, parts: Parts) -> int:
        inner = self.opened.get(node.id, scope)
        return self.make(Op.CONTAINER, self._either(node, inner, parts), name="list")

    def _array(self, node: Node, scope: Scope, parts: Parts) -> int:
        element = self.instance(select(node, parts[0]), scope)
        return self.make(Op.CONTAINER, element, name="list")

    def _map(self, node: Node, scope: Scope, parts: Parts) -> int:
        return self.make(Op.CONTAINER, *[self.instance(select(node, p), scope) for p in parts], name="map")

    def _dictionary(self, node: Node, scope: Scope, parts: Parts) -> int:
        pairs = [child for child in children(node)[: 2 * MAX_PARTS] if child.type == "pair"]
        inner = self.opened.get(node.id, scope)
        values = self.union([self.convert(select(pair, "value"), inner) for pair in pairs])
        return self.make(Op.CONTAINER, UNKNOWN, values, name="map")

    def _tuple(self, node: Node, scope: Scope, parts: Parts) -> int:
        items = self._all(node, scope, parts)
        return self.make(Op.TUPLE, *[self.wrap(Op.INSTANCE, i) if self._in_type else i for i in items])

    def _several(self, node: Node, scope: Scope, parts: Parts) -> int:
        """A list of one is that one, as with Go's results."""
        return (self._pass if node.named_child_count == 1 else self._tuple)(node, scope, parts)

    def _apply(self, node: Node, scope: Scope, parts: Parts) -> int:
        return self._applied(self._pass(node, scope, parts), node, scope, parts)

    def _applied(self, base: int, node: Node, scope: Scope, parts: Parts) -> int:
        name = self._last_name(base)
        if parts[1] == "subscript":
            nodes = node.children_by_field_name("subscript")
        else:
            listed = select(node, parts[1])
            nodes = children(listed) if listed else []
        nodes = [child for child in nodes if child.type != "lifetime"]
        if name == "Literal":
            return LITERAL
        if name in self.language.transparent:
            return self.union([self.type(child, scope) for child in nodes[: None if name == "Union" else 1]])
        if nodes and nodes[0].type == "slice":
            return base
        given = [self.convert(child, scope) for child in nodes[:MAX_PARTS]]
        if name in ("type", "Type") and self.language.explicit_self and given:
            return self.wrap(Op.CLASS_OF, given[0])
        position = int(text(nodes[0])) if nodes and text(nodes[0]) in tuple("01234567") else -1
        return base and self.make(Op.APPLY, base, *given, number=position)

    def _signature(self, node: Node, scope: Scope, parts: Parts) -> int:
        listed = select(node, parts[0])
        parameters = [p for p in (children(listed) if listed else []) if not text(p).startswith("this:")]
        given = [self.instance(select(p, "type") or p, scope) for p in parameters]
        return self.make(Op.LAMBDA, self.instance(select(node, parts[1]), scope), *given)

    def _quoted(self, node: Node, scope: Scope, parts: Parts) -> int:
        """A string, which in a Python annotation is a forward reference."""
        content = select(node, 1)
        if not self._in_type or self._quoted_at or content is None:
            return LITERAL
        root = grammar.parse(self.language, (content.text or b"").strip())
        statement = select(root, 0)
        self._quoted_at = node.start_byte
        result = self.convert(select(statement, 0), scope) if statement and not root.has_error else UNKNOWN
        self._quoted_at = None
        return result

    def _opened(self, node: Node, scope: Scope, parts: Parts) -> int:
        """A function, class or object literal that is used as a value."""
        inner = self.opened.get(node.id)
        if inner is None:
            return UNKNOWN
        if inner.kind == "record":
            self.used_records.append(inner)
            return self.space(inner.space)
        if inner.kind == "lambda":
            return self.make(Op.LAMBDA, self.result(inner))
        return self.make(Op.DEFINITION, number=inner.symbol)


_READERS: dict[str, Callable[[Expressions, Node, Scope, Parts], int]] = {
    shape: getattr(Expressions, f"_{shape}")
    for shape in [
        "unknown",
        "literal",
        "primitive",
        "name",
        "bare",
        "self",
        "super",
        "relative",
        "attribute",
        "member",
        "continued",
        "path",
        "dotted",
        "crate",
        "call",
        "new",
        "keyword",
        "pass",
        "either",
        "binary",
        "cast",
        "await",
        "unwrap",
        "index",
        "list",
        "array",
        "map",
        "dictionary",
        "tuple",
        "several",
        "apply",
        "signature",
        "quoted",
        "opened",
    ]
} | {"method": Expressions._call, "entry": Expressions._unknown, "variant": Expressions._unknown}
_READERS |= {"fields": Expressions._unknown}
