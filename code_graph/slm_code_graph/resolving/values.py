"""What an expression may stand for. No values at all means that nothing is known."""

from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Final, NamedTuple

from slm_code_graph.facts import Definition

MAX_VALUES = 16
MAX_SIZE = 120  # nested type arguments in all; `x = (x, x)` would otherwise double each time
OWN: Final = "Self"  # as a class's or an instance's name: whichever subclass the receiver has


class Kind:
    MODULE: Final = 0  # any space: `name`
    FUNCTION: Final = 1  # as a method, its arguments are the receiver and the class that it was found in
    CLASS: Final = 2
    INSTANCE: Final = 3
    SUPER: Final = 4
    FOREIGN: Final = 5  # a module, type or function from outside the project
    OPAQUE: Final = 6  # an instance of a foreign type, which may be a collection
    OPAQUE_METHOD: Final = 7  # its argument is the receiver
    TUPLE: Final = 8
    LAMBDA: Final = 9  # result, then parameters
    GENERIC: Final = 10  # a type parameter; its argument is the bound
    CLASS_OF: Final = 11  # the type `type[X]`
    VARIABLE: Final = 12  # travels beside a top-level variable's values, to say where they came from
    ARGUMENT: Final = 13  # stands for what callers pass, which is sought only when it matters


OUTSIDE: Final = (Kind.FOREIGN, Kind.OPAQUE, Kind.OPAQUE_METHOD)
_UNKNOWN_KINDS: Final = frozenset({Kind.VARIABLE, Kind.ARGUMENT})


class Value(NamedTuple):
    kind: int
    name: str = ""
    symbol: Definition | None = None
    arguments: tuple[Values, ...] = ()
    size: int = 1


Values = tuple[Value, ...]
NOTHING: Final[Values] = ()
kind_of: Final = attrgetter("kind")
SOMETHING_OPAQUE: Final[Values] = (Value(Kind.OPAQUE),)


def make(kind: int, name: str, symbol: Definition | None, arguments: Iterable[Values]) -> Value:
    given = tuple(arguments)
    size = 1
    for values in given:
        for value in values:
            size += value.size
    return Value(kind, name, symbol, given, size) if size <= MAX_SIZE else Value(kind, name, symbol)


def argument(value: Value, position: int) -> Values:
    count = len(value.arguments)
    return value.arguments[position] if -count <= position < count else NOTHING


def merge(groups: Iterable[Values]) -> Values:
    found = NOTHING
    for group in groups:
        if group:
            found = tuple(dict.fromkeys(found + group))[:MAX_VALUES] if found else group
    return found


def argument_name(function: Definition, position: int | str = "", name: str = "") -> str:
    """The name of an ARGUMENT value; without a position, a mark that the function's arguments are known."""
    return f"{function.id} {position} {name}"


def is_known(values: Values) -> bool:
    return not _UNKNOWN_KINDS.issuperset(map(kind_of, values))


def instances(types: Values) -> Values:
    """Values of these types. What is no type, such as an alias that is already resolved, passes through."""
    return merge(map(_instance, types))


def _instance(value: Value) -> Values:
    if value.kind == Kind.CLASS:
        return (Value(Kind.INSTANCE, *value[1:]),)
    if value.kind == Kind.FOREIGN:
        return (
            NOTHING
            if value.name in ("Any", "any", "Object", "TypeAlias")
            else (Value(Kind.OPAQUE, *value[1:]),)
        )
    if value.kind == Kind.CLASS_OF:
        return classes(argument(value, 0))
    return NOTHING if value.kind == Kind.VARIABLE else (value,)


def classes(values: Values) -> Values:
    """The types of these values. That of a type parameter stays open until the parameter is known."""
    found = [Value(Kind.CLASS, *value[1:]) for value in values if value.kind == Kind.INSTANCE]
    open_ended = [make(Kind.CLASS_OF, "", None, [(v,)]) for v in values if v.kind == Kind.GENERIC]
    return (*found, *open_ended)


def substitute(values: Values, given: Mapping[str, Values]) -> Values:
    """Put in what is known of type parameters and of the receiver."""
    if not given:
        return values
    return merge([_substituted(value, given) for value in values])


def _substituted(value: Value, given: Mapping[str, Values]) -> Values:
    if value.kind == Kind.GENERIC:
        return given.get(value.name) or (value,)
    if value.kind == Kind.ARGUMENT and value.symbol and argument_name(value.symbol) in given:
        return given.get(value.name, NOTHING)
    if value.name == OWN and OWN in given and value.kind in (Kind.INSTANCE, Kind.CLASS):
        return given[OWN] if value.kind == Kind.INSTANCE else classes(given[OWN])
    if not value.arguments:
        return (value,)
    inner = [substitute(values, given) for values in value.arguments]
    return classes(inner[0]) if value.kind == Kind.CLASS_OF else (make(*value[:3], inner),)


def infer(expected: Values, actual: Values, found: dict[str, Values]) -> None:
    """Learn type parameters by laying an argument over the type that is expected of it."""
    for pattern in expected:
        if pattern.kind == Kind.ARGUMENT or (pattern.kind == Kind.GENERIC and is_known(actual)):
            found.setdefault(pattern.name, actual)
        elif pattern.kind == Kind.CLASS_OF:
            infer(argument(pattern, 0), instances(actual), found)
        else:
            for value in actual:
                if value.kind == pattern.kind and value.symbol == pattern.symbol:
                    for inner, given in zip(pattern.arguments, value.arguments, strict=False):
                        infer(inner, given, found)


def has_generics(values: Values) -> bool:
    return any(v.kind in (Kind.GENERIC, Kind.ARGUMENT) or any(map(has_generics, v.arguments)) for v in values)
