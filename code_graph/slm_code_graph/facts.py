"""What one file says, in a form that is the same for every language.

Facts hold names and positions, never literals or comments. Local variables are gone by this stage:
`x = Foo(); x.bar()` is recorded as a call of MEMBER("bar", CALL(NAME("Foo"))).

Names live in *spaces*. A module, a package, a class body and an object literal are each a space. One that
starts with "@" belongs to a single file; any file may add names to the others.
"""

import marshal
import zlib
from hashlib import blake2b
from typing import Final, NamedTuple


class Op:
    """Operators of expressions. Plain integers, as facts are marshalled and compared in hot loops."""

    UNKNOWN: Final = 0
    LITERAL: Final = 1
    NAME: Final = 2  # `name`, sought in the places that operand 0 lists
    PLACES: Final = 3
    MEMBER: Final = 4
    CALL: Final = 5  # callee, then arguments
    NEW: Final = 6
    DEFINITION: Final = 7  # the symbol `number`
    VARIABLE: Final = 8  # the symbol `number`, and its value
    SPACE: Final = 9
    IMPORT: Final = 10  # the module that this file calls `name`
    INSTANCE: Final = 11  # a value of the type in operand 0
    APPLY: Final = 12  # type arguments, or a subscript
    UNION: Final = 13
    FIRST: Final = 14  # the first operand of which anything is known
    OWN: Final = 15  # the enclosing class, or whichever subclass the receiver has
    SUPER: Final = 16
    CONTAINER: Final = 17  # a built-in collection called `name`
    TUPLE: Final = 18
    ITEM: Final = 19  # position `number` of a tuple
    ELEMENT: Final = 20  # what iteration yields
    INDEX: Final = 21
    ENTER: Final = 22  # what `with` yields
    AWAIT: Final = 23
    LAMBDA: Final = 24  # result, then parameters
    PARAMETER: Final = 25  # what a callable takes at position `number`
    GENERIC: Final = 26  # the type parameter `name`, and its bound
    CLASS_OF: Final = 27
    ARGUMENT: Final = 28  # whatever callers pass as parameter `name`, at position `number`, of operand 0
    KEYWORD: Final = 29  # an argument that is passed by `name`


class Link:
    """Kinds of edges."""

    CALL: Final = 0
    REFERENCE: Final = 1
    IMPORT: Final = 2
    INHERIT: Final = 3
    OVERRIDE: Final = 4
    CONSTRUCT: Final = 5  # from a class to the constructor that calling it runs


class Flag:
    NONE: Final = 0
    DECLARATION: Final = 1  # a signature without a body
    PROPERTY: Final = 2
    STATIC: Final = 4
    CLASS_METHOD: Final = 8
    DECORATED: Final = 16
    TEST: Final = 32
    LOCAL: Final = 64  # defined inside a function
    VARIADIC: Final = 128


CLASS_KINDS: Final = frozenset({"class", "interface", "enum"})
WILDCARD: Final = "*"
ITSELF: Final = ""  # under this name a module's space holds the module's own symbol
UNKNOWN: Final = 0
LITERAL: Final = 1

# (operator, name, number, operands). Operands index the file's table, and always point backwards.
Expression = tuple[int, str, int, tuple[int, ...]]
# (kind of link, source symbol, line, expression, number of arguments)
Site = tuple[int, int, int, int, int]


class Definition(NamedTuple):
    id: int
    path: str
    name: str
    qualified: str
    kind: str
    flags: int
    space: str
    returns: int
    parameters: tuple[int, ...]
    bases: tuple[int, ...]
    generics: tuple[str, ...]
    owner: int  # the class that a method belongs to


class Placement(NamedTuple):
    """Where a definition is. Kept apart from it, as moving one changes nothing for other files."""

    id: int
    parent: int
    line: int
    end_line: int
    digest: int


class Facts(NamedTuple):
    path: str
    language: str
    expressions: list[Expression]
    definitions: dict[int, Definition]
    bindings: dict[tuple[str, str], int]
    namespaces: list[str]
    sites: list[Site]


def alternatives(facts: Facts, expression: int) -> tuple[int, ...]:
    op, _, _, operands = facts.expressions[expression]
    return operands if op == Op.UNION else (expression,)


def encode(facts: Facts) -> bytes:
    definitions = [tuple(definition) for definition in facts.definitions.values()]
    return zlib.compress(marshal.dumps((*facts[:3], definitions, *facts[4:])), 1)


def decode(blob: bytes) -> Facts:
    path, language, expressions, definitions, *rest = marshal.loads(zlib.decompress(blob))
    return Facts(path, language, expressions, {row[0]: Definition._make(row) for row in definitions}, *rest)


def digest(data: bytes) -> int:
    """A stable hash that fits SQLite's integers."""
    return int.from_bytes(blake2b(data, digest_size=8).digest()) >> 1


def symbol_id(path: str, qualified: str = "", ordinal: int = 0) -> int:
    """Ids follow from names, so that edges into a file outlast edits to it."""
    return digest(f"{path}\0{qualified}\0{ordinal}".encode())


def key_of(space: str, name: str) -> int:
    """A short index key. A collision costs a wasted look at a file, never a wrong answer."""
    return zlib.crc32(f"{space}\0{name}".encode())


def private_space(path: str) -> str:
    return f"@{path}\0"


def extension_space(family: str, type_name: str) -> str:
    """Holds methods written outside their class, for every class of this name."""
    return f"{family}+{type_name}"


def calls_space(family: str) -> str:
    """Holds the calls that pass objects, by the name that is called."""
    return f"{family}()"


def subspace(space: str, name: str) -> str:
    return space + name if space.endswith(":") else f"{space}/{name}"
