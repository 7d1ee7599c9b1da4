"""Finding a name in a module, a class and its ancestors, or an instance."""

from slm_code_graph import languages
from slm_code_graph.facts import (
    WILDCARD,
    Definition,
    Facts,
    Flag,
    Op,
    alternatives,
    extension_space,
    subspace,
)
from slm_code_graph.resolving.catalogue import Catalogue
from slm_code_graph.resolving.modules import nearest
from slm_code_graph.resolving.values import (
    NOTHING,
    OUTSIDE,
    OWN,
    Kind,
    Value,
    Values,
    argument,
    instances,
    is_known,
    make,
    merge,
    substitute,
)

MAX_ANCESTORS = 40
MAX_DEPTH = 80  # of nested questions; deeper ones go unanswered


class Members:
    """Serves one file. Nothing is remembered between files, so their order cannot change an answer."""

    def __init__(self, catalogue: Catalogue, facts: Facts) -> None:
        self.catalogue = catalogue
        self.path = facts.path
        self.language = languages.load(facts.language)
        self.depth = 0
        self._in_space: dict[tuple[str, str], Values | None] = {}
        self._ancestors: dict[int, list[Value]] = {}
        self._members: dict[tuple[Value, str], Values | None] = {}

    def evaluate(self, facts: Facts, expression: int) -> Values:
        raise NotImplementedError

    def result_of(self, function: Value, given: list[Values]) -> Values:
        raise NotImplementedError

    def part(self, symbol: Definition, expression: int) -> Values:
        """Evaluate a definition's result, parameter or base."""
        return self.evaluate(self.catalogue.facts(symbol.path), expression) if expression else NOTHING

    def member(self, receivers: Values, name: str) -> Values:
        """The member as it is declared: a property is still a function."""
        if len(receivers) == 1:
            return self.find(receivers[0], name) or self._missing(receivers[0], name)
        return merge([self.find(value, name) or self._missing(value, name) for value in receivers])

    def read(self, found: Values) -> Values:
        """What reading these members yields: a property gives its result."""
        if not (found and any(map(_is_property, found))):
            return found
        return merge([self.result_of(value, []) if _is_property(value) else (value,) for value in found])

    def _missing(self, value: Value, name: str) -> Values:
        """A member that the project does not declare comes from outside, if anything outside is in reach."""
        if value.kind in (Kind.OPAQUE, Kind.TUPLE):
            return (make(Kind.OPAQUE_METHOD, name, None, [(value,)]),)
        if value.kind == Kind.FOREIGN:
            is_wrapper = name == "new" and value.name in self.language.transparent
            is_constructor = name in ("new", "default", "with_capacity") and not is_wrapper
            return (value,) if is_constructor else (Value(Kind.FOREIGN, name),)
        if value.kind == Kind.MODULE and self.language.unit == "declared":
            return (Value(Kind.FOREIGN, name),)
        if value.kind in (Kind.INSTANCE, Kind.CLASS, Kind.SUPER) and self.find(value, name) is None:
            if name == "__class__":
                return (Value(Kind.CLASS, *value[1:]),)
            if name == "clone" and self.language.family == "rust":  # derived
                return (make(Kind.LAMBDA, "", None, [(value,)]),)
            outside = [base for base in self.lineage(value) if base.symbol is None]
            return merge(self._missing(base, name) for base in outside if base.name not in ("Generic", "ABC"))
        return NOTHING

    def find(self, value: Value, name: str) -> Values | None:
        """None if there is no such member; no values if there is one, of which nothing is known."""
        if value.kind == Kind.MODULE:
            return self._in_module(value.name, name)
        if value.kind in (Kind.GENERIC, Kind.CLASS_OF):
            return self.member(argument(value, 0), name) or None
        if value.kind not in (Kind.INSTANCE, Kind.CLASS, Kind.SUPER):
            return None
        try:
            return self._members[value, name]
        except KeyError:
            found = self._members[value, name] = self._inherited(value, name)
            return found

    def bound(self, space: str, name: str, everywhere: bool = False) -> Values | None:
        """What the project's files bind a name to in one space."""
        if not (paths := self.catalogue.paths_binding(space, name)):
            return None
        found = []
        for path in paths if everywhere else nearest(paths, self.path):
            facts = self.catalogue.facts(path)
            if (expression := facts.bindings.get((space, name))) is None:
                continue
            if path == self.path and facts.expressions[expression][0] == Op.DEFINITION and not everywhere:
                return self.evaluate(facts, expression)
            found.append((facts, expression))
        if not found:
            return None
        if everywhere:  # each alternative counts, however many there are
            return tuple(
                v for facts, e in found for part in alternatives(facts, e) for v in self.evaluate(facts, part)
            )
        return merge([self.evaluate(*each) for each in found])

    def _in_module(self, space: str, name: str) -> Values | None:
        if (space, name) in self._in_space:
            return self._in_space[space, name]
        family = self.language.family
        if family == "rust" and name == "super":
            return (Value(Kind.MODULE, space.rpartition("/")[0] or "rust:"),)
        inner = subspace(space, name)
        nests = space[0] != "@" and family not in ("js", "go", "bash")
        submodule = (Value(Kind.MODULE, inner),) if nests and self.catalogue.has_namespace(inner) else None
        # `from . import name` and cycles of wildcard imports ask this very question again.
        self._in_space[space, name] = submodule
        found = self.bound(space, name)
        if submodule and (family != "python" or not found):
            found = merge([found or NOTHING, submodule])
        if found is None and self.depth < MAX_DEPTH:
            self.depth += 1
            found = self._through_wildcards(space, name)
            self.depth -= 1
        self._in_space[space, name] = found
        return found

    def _through_wildcards(self, space: str, name: str) -> Values | None:
        for source in self.bound(space, WILDCARD, everywhere=True) or NOTHING:
            if (found := self.find(source, name)) is not None:
                return found
        return None

    def _inherited(self, value: Value, name: str) -> Values | None:
        if name == "new" and self.language.family == "ruby":
            return (Value(Kind.CLASS, *value[1:]),)
        receiver = (Value(Kind.INSTANCE, OWN if value.kind == Kind.SUPER else value.name, *value[2:]),)
        found: Values | None = None
        for holder in self.lineage(value)[value.kind == Kind.SUPER :]:
            own = self.declared(holder.symbol, name) if holder.symbol else None
            if own is None:
                continue
            given = self.type_arguments(holder) | {OWN: receiver}
            seen = merge(
                (make(Kind.FUNCTION, "", v.symbol, [receiver, (holder,)]),)
                if v.kind == Kind.FUNCTION and v.symbol and v.symbol.kind == "method" and not v.arguments
                else substitute((v,), given)
                for v in own
            )
            found = merge([found or NOTHING, seen])
            # Overloads of one name may be spread over a class and its ancestors.
            if is_known(found) and not (self.language.overloads and found[0].kind == Kind.FUNCTION):
                break
        return found

    def declared(self, holder: Definition, name: str) -> Values | None:
        """A class's own member, whether written in its body or outside."""
        found = self.bound(holder.space, name) if holder.space else None
        if name == holder.name and self.language.overloads:  # a constructor, which must not hide its class
            return None
        if not self.language.extensions and holder.kind != "function":
            return found
        outside = self.bound(extension_space(self.language.family, holder.name), name, everywhere=True)
        methods = tuple(
            v for v in outside or () if v.symbol and _is_one_of(holder, self.part(v.symbol, v.symbol.owner))
        )
        return merge([found or NOTHING, methods]) if methods else found

    def type_arguments(self, holder: Value) -> dict[str, Values]:
        if not holder.arguments or holder.symbol is None:
            return {}
        # Python may declare its type parameters through its bases, as in `Generic[T]`.
        names = holder.symbol.generics or dict.fromkeys(
            value.name
            for base in self.bases(holder.symbol)
            for values in base.arguments
            for value in values
            if value.kind == Kind.GENERIC
        )
        return dict(zip(names, holder.arguments, strict=False))

    def bases(self, symbol: Definition) -> Values:
        found = [value for base in symbol.bases for value in self.part(symbol, base)]
        if self.language.extensions:
            pairs = self.bound(extension_space(self.language.family, symbol.name), WILDCARD, everywhere=True)
            found += [
                v for pair in pairs or () if _is_one_of(symbol, argument(pair, 0)) for v in argument(pair, 1)
            ]
        return tuple(v for each in found for v in instances((each,)) if v.kind in (Kind.INSTANCE, *OUTSIDE))

    def lineage(self, value: Value) -> list[Value]:
        """An instance of the class, then of each ancestor in the order in which members are sought."""
        symbol = value.symbol
        if symbol is None:
            return [value]
        if symbol.id not in self._ancestors:
            self._ancestors[symbol.id] = []
            self.depth += 1
            bases = self.bases(symbol) if self.depth < MAX_DEPTH else NOTHING
            found = [ancestor for base in bases for ancestor in self.lineage(base)]
            self.depth -= 1
            # A shared ancestor comes after all its heirs, as in Python's C3 order.
            last = {ancestor.symbol or ancestor.name: ancestor for ancestor in reversed(found)}
            self._ancestors[symbol.id] = [*reversed(last.values())][:MAX_ANCESTORS]
        own = Value(Kind.INSTANCE, "", *value[2:])
        if not (given := self.type_arguments(own)):
            return [own, *self._ancestors[symbol.id]]
        return [own, *(substitute((a,), given)[0] for a in self._ancestors[symbol.id])]


def _is_one_of(symbol: Definition, values: Values) -> bool:
    return any(value.symbol and value.symbol.id == symbol.id for value in values)


def _is_property(value: Value) -> bool:
    return bool(value.kind == Kind.FUNCTION and value.symbol and value.symbol.flags & Flag.PROPERTY)
