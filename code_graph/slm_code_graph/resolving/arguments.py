"""The type of a parameter that declares none, from the objects that its callers pass."""

from collections.abc import Iterator

from slm_code_graph.facts import Definition, Facts, Flag, Op, alternatives, calls_space
from slm_code_graph.layout import is_test_path
from slm_code_graph.resolving.catalogue import Catalogue
from slm_code_graph.resolving.evaluator import Evaluator
from slm_code_graph.resolving.values import NOTHING, Kind, Value, Values, argument, kind_of, merge

MAX_CALLING_FILES = 12  # for a name more common than this, only the function's own file is read
MAX_HOPS = 4  # of an object being handed on from parameter to parameter

Call = tuple[Facts, tuple[int, ...], int]  # its arguments, and how many parameters come before the first


class Arguments(Evaluator):
    def __init__(self, catalogue: Catalogue, facts: Facts) -> None:
        super().__init__(catalogue, facts)
        self._passed: dict[str, Values] = {}
        self._calls: dict[int, list[Call]] = {}
        self._hops = 0

    def passed(self, values: Values) -> Values:
        if Kind.ARGUMENT not in map(kind_of, values):
            return values
        return merge([self._objects(v) if v.kind == Kind.ARGUMENT else (v,) for v in values])

    def _objects(self, parameter: Value) -> Values:
        if parameter.name not in self._passed and parameter.symbol and self._hops < MAX_HOPS:
            self._passed[parameter.name] = NOTHING
            self._hops += 1
            _, position, name = parameter.name.split(" ", 2)
            given = [self._argument(call, int(position), name) for call in self._calls_of(parameter.symbol)]
            # That one caller passes a string does not show that none passes an object of the project.
            self._passed[parameter.name] = tuple(
                value._replace(name="") if value.symbol else value
                for value in merge([tuple(filter(_is_own, self.passed(values))) for values in given])
            )
            self._hops -= 1
        return self._passed.get(parameter.name, NOTHING)

    def _argument(self, call: Call, position: int, name: str) -> Values:
        facts, given, skipped = call
        for index, expression in enumerate(given):
            op, keyword, _, operands = facts.expressions[expression]
            if keyword == name if op == Op.KEYWORD else index + skipped == position:
                return self.evaluate(facts, operands[0] if op == Op.KEYWORD else expression)
        return NOTHING

    def _calls_of(self, function: Definition) -> list[Call]:
        if function.id not in self._calls:
            self._calls[function.id] = []
            self._calls[function.id] = [
                (facts, operands[1:], skipped)
                for facts, operands in self._calls_named_like(function)
                for skipped in self._runs(facts, operands[0], function)[:1]
            ]
        return self._calls[function.id]

    def _calls_named_like(self, function: Definition) -> Iterator[tuple[Facts, tuple[int, ...]]]:
        names = [function.name]
        if function.name in self.language.constructors:
            names += function.qualified.split(".")[-2:-1]
        space = calls_space(self.language.family)
        for name in names:
            # What tests pass is often a stand-in.
            paths = self.catalogue.paths_binding(space, name)
            paths = [path for path in paths if function.flags & Flag.TEST or not is_test_path(path)]
            is_near = len(paths) > MAX_CALLING_FILES or function.flags & Flag.LOCAL
            for facts in map(self.catalogue.facts, [function.path] if is_near else paths):
                if (space, name) in facts.bindings:
                    calls = alternatives(facts, facts.bindings[space, name])
                    yield from ((facts, facts.expressions[call][3]) for call in calls)

    def _runs(self, facts: Facts, callee: int, function: Definition) -> list[int]:
        """For each way in which the callee is this function, how many parameters its receiver fills."""
        op, _, _, operands = facts.expressions[callee]
        receivers = self.evaluate(facts, operands[0]) if op == Op.MEMBER else NOTHING
        through_class = any(value.kind == Kind.CLASS for value in receivers)
        found = []
        for value in self.callable(self.evaluate(facts, callee)):
            constructs = value.kind in (Kind.CLASS, Kind.SUPER)
            for run in self.constructors(value) if constructs else (value,):
                if run.kind == Kind.FUNCTION and run.symbol and run.symbol.id == function.id:
                    is_bound = constructs or not through_class or function.flags & Flag.CLASS_METHOD
                    takes_self = self.language.explicit_self and run.arguments
                    found.append(1 if takes_self and is_bound and not function.flags & Flag.STATIC else 0)
        return found


def _is_own(value: Value) -> bool:
    """An object of the project, or a collection of such."""
    return value.kind == Kind.INSTANCE or (
        value.kind == Kind.OPAQUE and any(map(_is_own, argument(value, -1)))
    )
