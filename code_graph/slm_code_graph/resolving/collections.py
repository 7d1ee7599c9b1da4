"""The little that is assumed of standard libraries: how values go into collections and come out again."""

from slm_code_graph.resolving.values import (
    NOTHING,
    Kind,
    Value,
    Values,
    argument,
    classes,
    instances,
    make,
    merge,
)

_TAKES_ONE = frozenset(
    [
        "get",
        "pop",
        "popleft",
        "shift",
        "at",
        "find",
        "first",
        "last",
        "next",
        "peek",
        "poll",
        "take",
        "remove",
        "setdefault",
        "front",
        "back",
        "unwrap",
        "expect",
        "unwrap_or",
        "unwrap_or_else",
        "unwrap_or_default",
        "orElse",
        "orElseThrow",
        "getOrDefault",
        "computeIfAbsent",
        "getValue",
        "get_nowait",
        "result",
        "borrow",
        "borrow_mut",
        "First",
        "FirstOrDefault",
        "Single",
        "Last",
    ]
)
_KEEPS_ALL = frozenset(
    [
        "copy",
        "clone",
        "cloned",
        "copied",
        "iter",
        "iter_mut",
        "into_iter",
        "iterator",
        "stream",
        "filter",
        "slice",
        "concat",
        "sort",
        "sorted",
        "reverse",
        "rev",
        "skip",
        "drain",
        "as_ref",
        "as_mut",
        "as_deref",
        "as_slice",
        "to_vec",
        "ok",
        "ok_or",
        "ok_or_else",
        "map_err",
        "context",
        "with_context",
        "findFirst",
        "collect",
        "toList",
        "Where",
        "ToList",
        "ToArray",
    ]
)
_VISITS = frozenset(
    [
        "forEach",
        "for_each",
        "foreach",
        "each",
        "map",
        "flatMap",
        "flat_map",
        "filter",
        "filter_map",
        "find",
        "findIndex",
        "some",
        "every",
        "any",
        "all",
        "and_then",
        "then",
        "ifPresent",
        "anyMatch",
        "allMatch",
        "removeIf",
        "retain",
        "sort",
        "Select",
        "Where",
        "Any",
        "ForEach",
    ]
)
_WRAPS_ONE = frozenset(
    [
        "get",
        "get_mut",
        "first",
        "last",
        "next",
        "pop",
        "peek",
        "find",
        "remove",
        "take",
        "lock",
        "read",
        "write",
    ]
)
_COPIES = frozenset(["list", "set", "frozenset", "tuple", "sorted", "reversed", "iter", "deque", "append"])
_PROMISES = frozenset(["Promise", "PromiseLike", "Task", "ValueTask", "Awaitable", "Future", "Coroutine"])


def collection(*contents: Values, name: str = "list") -> Values:
    return (make(Kind.OPAQUE, name, None, contents),)


def _is_mapping(value: Value) -> bool:
    name = value.name.lower()
    return len(value.arguments) == 2 and ("map" in name or "dict" in name or name in ("record", "entry"))


def _pair(value: Value) -> Values:
    return (make(Kind.TUPLE, "", None, value.arguments),)


def stored(value: Value) -> Values:
    """What indexing yields."""
    if value.kind == Kind.TUPLE:
        return merge(value.arguments)
    return argument(value, 1 if _is_mapping(value) else 0) if value.kind == Kind.OPAQUE else NOTHING


def iterated(value: Value, family: str) -> Values:
    if value.kind == Kind.OPAQUE and _is_mapping(value):
        return argument(value, 0) if family == "python" else _pair(value)
    return stored(value)


def awaited(value: Value) -> Values:
    return argument(value, -1) if value.kind == Kind.OPAQUE and value.name in _PROMISES else (value,)


def applied(foreign: Value, types: list[Values]) -> Values:
    """A foreign type with its type arguments."""
    if foreign.name in ("tuple", "Tuple"):
        is_uniform = len(types) == 2 and not types[1]  # tuple[X, ...]
        return collection(types[0]) if is_uniform else (make(Kind.TUPLE, "", None, types),)
    if foreign.name == "Callable" and len(types) == 2:
        return (make(Kind.LAMBDA, "", None, [types[1]]),)
    return (make(Kind.FOREIGN, foreign.name, None, types),)


def method_result(method: Value, given: list[Values], family: str) -> Values:
    name = method.name
    results = []
    for receiver in argument(method, 0):
        if family == "rust" and name in _WRAPS_ONE:
            results.append(collection(stored(receiver), name="Option"))
        elif name in _TAKES_ONE:
            results.append(stored(receiver))
        elif name in _KEEPS_ALL:
            results.append((receiver,))
        elif name in ("values", "values_mut"):
            results.append(collection(stored(receiver)))
        elif name in ("keys", "keySet"):
            results.append(collection(argument(receiver, 0)))
        elif name in ("items", "entries", "entrySet") and _is_mapping(receiver):
            results.append(collection((receiver,) if name == "entrySet" else _pair(receiver)))
        elif name == "enumerate":
            results.append(_zipped([NOTHING, iterated(receiver, family)]))
        elif name == "map" and given:
            results.append(collection(merge(argument(v, 0) for v in given[0] if v.kind == Kind.LAMBDA)))
    return merge(results)


def method_parameter(method: Value) -> Values:
    """The callback that a collection's method takes."""
    if method.name not in _VISITS:
        return NOTHING
    return (make(Kind.LAMBDA, "", None, [NOTHING, merge(map(stored, argument(method, 0)))]),)


def function_result(function: Value, given: list[Values], elements: list[Values]) -> Values:
    """What a foreign function returns, from its arguments and from what iterating over each would yield."""
    name, first, element = function.name, given[0] if given else NOTHING, elements[0] if given else NOTHING
    if name in _COPIES:
        return collection(element)
    if name in ("next", "min", "max"):
        return element
    if name == "enumerate":
        return _zipped([NOTHING, element])
    if name == "zip":
        return _zipped(elements)
    if name in ("copy", "deepcopy", "replace", "closing", "staticmethod", "partial", "proxy"):
        return first
    if name == "type" and len(given) == 1:
        return classes(first)
    if name in ("new", "make", "make_unique", "make_shared"):
        return instances(merge([first, argument(function, 0)]))
    if name in ("Some", "Ok"):
        return collection(first, name="Option")
    if name in ("dict", "str", "int", "float", "bytes", "open") or name[:1].isupper():
        return instances((function,))
    return NOTHING


def _zipped(parts: list[Values]) -> Values:
    return collection((make(Kind.TUPLE, "", None, parts),))
