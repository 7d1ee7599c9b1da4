"""Working out what expressions stand for, across files."""

from slm_code_graph.facts import CLASS_KINDS, Facts, Flag, Op
from slm_code_graph.resolving import collections
from slm_code_graph.resolving.catalogue import Catalogue
from slm_code_graph.resolving.members import MAX_DEPTH, Members
from slm_code_graph.resolving.modules import find_module
from slm_code_graph.resolving.values import (
    NOTHING,
    OWN,
    SOMETHING_OPAQUE,
    Kind,
    Value,
    Values,
    argument,
    argument_name,
    has_generics,
    infer,
    instances,
    is_known,
    make,
    merge,
    substitute,
)

_BUILDERS = {
    Op.CONTAINER: Kind.OPAQUE,
    Op.TUPLE: Kind.TUPLE,
    Op.LAMBDA: Kind.LAMBDA,
    Op.GENERIC: Kind.GENERIC,
}


class Evaluator(Members):
    def __init__(self, catalogue: Catalogue, facts: Facts) -> None:
        super().__init__(catalogue, facts)
        self._done: dict[tuple[str, int], Values] = {}

    def evaluate(self, facts: Facts, expression: int) -> Values:
        key = (facts.path, expression)
        found = self._done.get(key)
        if found is None:
            if self.depth >= MAX_DEPTH:
                return NOTHING
            self._done[key] = NOTHING  # what depends on itself learns nothing from itself
            self.depth += 1
            found = self._done[key] = self._compute(facts, *facts.expressions[expression])
            self.depth -= 1
        return found

    def _compute(self, facts: Facts, op: int, name: str, number: int, operands: tuple[int, ...]) -> Values:
        match op:
            case Op.MEMBER:
                return self.read(self.member(self.passed(self.evaluate(facts, operands[0])), name))
            case Op.NAME:
                return self.read(self._seek(facts, name, operands[0]))
            case Op.DEFINITION:
                return (self._defined(facts, number),)
            case Op.SPACE:
                return (Value(Kind.MODULE, name),)
            case Op.IMPORT:
                return find_module(self.catalogue, facts, name)
            case Op.CALL:
                return self._call(facts, number, operands)
            case Op.UNKNOWN | Op.KEYWORD:
                return NOTHING
            case Op.LITERAL:
                return SOMETHING_OPAQUE
            case Op.FIRST:
                known = next(filter(is_known, (self.evaluate(facts, each) for each in operands)), None)
                return known or merge([self.evaluate(facts, each) for each in operands])
            case Op.ARGUMENT:
                symbol = self.evaluate(facts, operands[0])
                return tuple(
                    Value(Kind.ARGUMENT, argument_name(v.symbol, number, name), v.symbol)
                    for v in symbol
                    if v.symbol
                )
        parts = [self.evaluate(facts, each) for each in operands]
        match op:
            case Op.UNION:
                return merge(parts)
            case Op.INSTANCE:
                return instances(parts[0])
            case Op.VARIABLE:
                return (*parts[0], self._defined(facts, number))
            case Op.CLASS_OF:
                return (make(Kind.CLASS_OF, "", None, [instances(parts[0])]),)
            case Op.APPLY:
                return merge([self._apply(value, parts[1:], number) for value in parts[0]])
        if op in _BUILDERS:
            return (make(_BUILDERS[op], name, None, parts),)
        return merge([self._step(op, value, number) for value in self.passed(parts[0])])

    def passed(self, values: Values) -> Values:
        raise NotImplementedError

    def _defined(self, facts: Facts, identity: int) -> Value:
        self.catalogue.consult_symbol(identity)
        symbol = facts.definitions[identity]
        if symbol.kind == "module":
            return Value(Kind.MODULE, symbol.space, symbol)
        if symbol.kind in ("variable", "type"):
            return Value(Kind.VARIABLE, "", symbol)
        return Value(Kind.CLASS if symbol.kind in CLASS_KINDS else Kind.FUNCTION, "", symbol)

    def _seek(self, facts: Facts, name: str, places: int) -> Values:
        for place in facts.expressions[places][3]:
            for value in self.evaluate(facts, place):
                if (found := self.find(value, name)) is not None:
                    return found
        return (Value(Kind.FOREIGN, name),)

    def _step(self, op: int, value: Value, number: int) -> Values:
        """Apply an operator of one operand to one of its values."""
        match op:
            case Op.OWN | Op.SUPER if value.kind not in (Kind.CLASS, Kind.FUNCTION):
                return (value,) if op == Op.OWN else NOTHING
            case Op.OWN:
                return (Value(Kind.CLASS, OWN, *value[2:]),)
            case Op.SUPER:
                return (Value(Kind.SUPER, *value[1:]),)
            case Op.NEW if value.kind == Kind.FUNCTION:
                return (Value(Kind.INSTANCE, "", value.symbol),)
            case Op.NEW:
                return instances((value,)) if value.kind in (Kind.CLASS, Kind.FOREIGN) else NOTHING
            case Op.ITEM if value.kind == Kind.TUPLE:
                return argument(value, number)
            case Op.ITEM if self.language.family == "go":  # `value, ok := ...`
                return NOTHING if number else (value,)
            case Op.ITEM | Op.ELEMENT:
                return self.elements((value,))
            case Op.INDEX:
                return collections.stored(value) or self._special(value, "__getitem__")
            case Op.ENTER if value.kind == Kind.OPAQUE:
                return argument(value, 0) or (value,)
            case Op.ENTER:
                return self._special(value, "__enter__") or self._special(value, "__aenter__")
            case Op.AWAIT:
                return collections.awaited(value)
        return self._parameter(value, number)

    def _special(self, value: Value, method: str) -> Values:
        if value.kind != Kind.INSTANCE:
            return NOTHING
        return merge([self.result_of(found, []) for found in self.find(value, method) or ()])

    def elements(self, values: Values) -> Values:
        found = []
        for value in values:
            iterators: Values = (value,)
            if value.kind == Kind.INSTANCE:
                iterators = self._special(value, "__iter__") or self._special(value, "__aiter__")
                found += [self._special(iterator, "__next__") for iterator in iterators]
                iterators = iterators or tuple(self.lineage(value))
            found += [collections.iterated(iterator, self.language.family) for iterator in iterators]
        return merge(found)

    def _apply(self, value: Value, given: list[Values], position: int) -> Values:
        """Type arguments for a type, or a subscript of anything else."""
        if value.kind == Kind.CLASS:
            return (make(Kind.CLASS, value.name, value.symbol, map(instances, given)),)
        if value.kind == Kind.FOREIGN:
            return collections.applied(value, [instances(each) for each in given])
        if self.language.family != "python":
            return (value,)
        return self._step(
            Op.ITEM if value.kind == Kind.TUPLE and position >= 0 else Op.INDEX, value, position
        )

    def _parameter(self, callee: Value, position: int) -> Values:
        if callee.kind == Kind.LAMBDA:
            return argument(callee, position + 1)
        if callee.kind == Kind.OPAQUE_METHOD:
            return collections.method_parameter(callee)
        if callee.kind == Kind.OPAQUE and callee.name in ("Consumer", "Function", "Predicate", "BiConsumer"):
            return argument(callee, position)
        if callee.kind == Kind.CLASS:
            return merge([self._parameter(found, position) for found in self.constructors(callee)])
        if callee.kind != Kind.FUNCTION or callee.symbol is None:
            return NOTHING
        parameters = self._parameters(callee)[position : position + 1]
        return substitute(merge([self.part(callee.symbol, p) for p in parameters]), self._context(callee))

    def constructors(self, value: Value) -> Values:
        for name in self.language.constructors:
            if found := self.find(value, name):
                return found
        named_alike = value.symbol and self.language.overloads
        return (
            (self.bound(value.symbol.space, value.symbol.name) or ()) if value.symbol and named_alike else ()
        )

    def _parameters(self, function: Value) -> tuple[int, ...]:
        assert function.symbol
        takes_self = (
            self.language.explicit_self and function.arguments and not function.symbol.flags & Flag.STATIC
        )
        return function.symbol.parameters[1 if takes_self else 0 :]

    def _context(self, function: Value) -> dict[str, Values]:
        if not function.arguments or not function.arguments[1]:
            return {}
        return self.type_arguments(function.arguments[1][0]) | {OWN: function.arguments[0]}

    def choose(self, callees: Values, count: int, for_result: bool = False) -> Values:
        """Of functions that share a name, those that a call with so many arguments runs."""
        if len(callees) < 2:
            return callees
        functions = [v.symbol for v in callees if v.kind == Kind.FUNCTION and v.symbol]
        if len(functions) < 2:
            return callees
        if self.language.overloads:
            exact = [f for f in functions if len(f.parameters) == count and not f.flags & Flag.VARIADIC]
            roomy = [f for f in functions if len(f.parameters) > count or f.flags & Flag.VARIADIC]
            functions = exact or roomy or functions
        signatures = [f for f in functions if f.flags & Flag.DECLARATION and len(f.parameters) >= count]
        if for_result and signatures and self.language.family == "js":  # an implementation's types are loose
            return tuple(v for v in callees if v.symbol is signatures[0])
        written = {f.qualified for f in functions if not f.flags & Flag.DECLARATION}
        functions = [f for f in functions if not (f.flags & Flag.DECLARATION and f.qualified in written)]
        if self.language.overloads:  # the nearest class hides the methods that it overrides
            functions = [f for f in functions if f.qualified == functions[0].qualified]
        return tuple(v for v in callees if v.kind != Kind.FUNCTION or v.symbol in functions)

    def _call(self, facts: Facts, count: int, operands: tuple[int, ...]) -> Values:
        results = []
        for callee in self.choose(self.callable(self.evaluate(facts, operands[0])), count, for_result=True):
            needs_arguments = callee.kind in (Kind.FOREIGN, Kind.OPAQUE_METHOD) or (
                callee.kind == Kind.FUNCTION
                and callee.symbol
                and has_generics(self.part(callee.symbol, callee.symbol.returns))
            )
            given = [self.evaluate(facts, each) for each in operands[1:]] if needs_arguments else []
            results.append(self.result_of(callee, given))
        return merge(results)

    def callable(self, values: Values) -> Values:
        """Calling a CommonJS module calls what it exports."""
        if self.language.family != "js":
            return values
        return merge((self.find(v, "default") or ()) if v.kind == Kind.MODULE else (v,) for v in values)

    def result_of(self, function: Value, given: list[Values]) -> Values:
        match function.kind:
            case Kind.FUNCTION if function.symbol:
                result = self.part(function.symbol, function.symbol.returns)
                learnt = {argument_name(function.symbol): NOTHING}
                for parameter, values in zip(self._parameters(function), given, strict=False):
                    infer(self.part(function.symbol, parameter), values, learnt)
                return substitute(result, learnt | self._context(function))
            case Kind.CLASS:
                return instances((function,))
            case Kind.LAMBDA | Kind.CLASS_OF:
                return argument(function, 0)
            case Kind.SUPER:
                return (function,)
            case Kind.FOREIGN:
                return collections.function_result(function, given, [self.elements(each) for each in given])
            case Kind.OPAQUE_METHOD:
                return collections.method_result(function, given, self.language.family)
            case Kind.INSTANCE if self.language.family == "python":
                methods = [v for v in self.find(function, "__call__") or () if v.kind == Kind.FUNCTION]
                return merge([self.result_of(method, given) for method in methods])
        return NOTHING
