"""Who uses a symbol, directly and further out."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from slm_code_graph import languages
from slm_code_graph.facts import CLASS_KINDS, Flag, Link
from slm_code_graph.sources import read_lines
from slm_code_graph.view import Symbol, Use, View

MAX_REACHED = 5000
TEST_DEPTH = 6  # tests are sought this far out, however near the listed dependants are


class Reached(NamedTuple):
    symbol: Symbol
    distance: int


class Mention(NamedTuple):
    path: str
    line: int
    text: str
    is_certain: bool  # the graph has this symbol defined or used on the line


def _ids(uses: Sequence[Use]) -> list[int]:
    return [use.symbol.id for use in uses]


def ways_in(view: View, symbols: Sequence[Symbol]) -> list[Symbol]:
    """What else, when called, may run these: the methods that they override, and a constructor's classes."""
    ids = [symbol.id for symbol in symbols if symbol.kind == "method"]
    if not ids:
        return []
    uses = view.outgoing(ids, Link.OVERRIDE) + view.incoming(ids, Link.CONSTRUCT)
    return [use.symbol for use in uses]


def callers(view: View, symbols: Sequence[Symbol]) -> list[Use]:
    """A class is also called through its constructor, and a constructor through its classes."""
    ids = [symbol.id for symbol in symbols]
    if symbols[0].kind in CLASS_KINDS:
        ids += [use.symbol.id for use in view.outgoing(ids, Link.CONSTRUCT) if use.symbol.parent in ids]
    else:
        ids += _ids(view.incoming(ids, Link.CONSTRUCT))
    return view.incoming(ids, Link.CALL)


def dispatched_callers(view: View, symbols: Sequence[Symbol]) -> list[Use]:
    """Calls of a method that these override."""
    return view.incoming(_ids(view.outgoing([s.id for s in symbols], Link.OVERRIDE)), Link.CALL)


def possible_callers(view: View, symbol: Symbol) -> list[Use]:
    """Calls, in the same family of languages, that match by name alone."""
    found = view.possible_callers(symbol) if not symbol.flags & Flag.LOCAL else []
    if symbol.kind == "method" and symbol.path.endswith(".go"):  # interfaces are met without saying so
        declared = view.where(
            f"s.name = ? AND s.flags & {Flag.DECLARATION} AND s.id != ?", symbol.name, symbol.id
        )
        found += view.incoming([method.id for method in declared], Link.CALL)
    return [use for use in found if _family(use.symbol.path) == _family(symbol.path)]


def _family(path: str) -> str:
    return languages.load(languages.language_of(path) or "").family


def dependants(
    view: View, changed: Sequence[Symbol], depth: int, until_test: bool = False
) -> tuple[list[Reached], bool]:
    """What calls, names or inherits from the changed symbols, nearest first; and whether that is all."""
    seen = {symbol.id for symbol in changed}
    reached: list[Reached] = []
    frontier = list(changed)
    for distance in range(1, depth + 1):
        ids = [symbol.id for symbol in frontier]
        uses = view.incoming(ids, Link.INHERIT, Link.OVERRIDE) if distance == 1 else []
        uses += view.incoming(ids + [s.id for s in ways_in(view, frontier)], Link.CALL, Link.REFERENCE)
        # An import breaks with what it imports, but that does not spread to the whole importing file.
        imports = view.incoming(ids, Link.IMPORT) if distance == 1 else []
        frontier = list({s.id: s for s in _outermost(view, uses + imports) if s.id not in seen}.values())
        seen.update(symbol.id for symbol in frontier)
        reached += [Reached(symbol, distance) for symbol in frontier]
        if len(reached) > MAX_REACHED or (until_test and any(symbol.is_test for symbol in frontier)):
            return reached[:MAX_REACHED], False
    return reached, True


def _outermost(view: View, uses: list[Use]) -> list[Symbol]:
    """A nested function is known to the outside by the one that holds it."""
    symbols = [use.symbol for use in uses]
    while inner := [symbol for symbol in symbols if symbol.flags & Flag.LOCAL]:
        symbols = [s for s in symbols if not s.flags & Flag.LOCAL] + view.symbols({s.parent for s in inner})
    return symbols


def mentions(view: View, symbols: Sequence[Symbol]) -> Iterator[Mention]:
    """Each line of source that holds the name as a word: what a rename would have to look at."""
    name, ids = symbols[0].name, [symbol.id for symbol in symbols]
    roots = ids + _ids(view.outgoing(ids, Link.OVERRIDE))
    family = view.symbols(roots + _ids(view.incoming(roots, Link.OVERRIDE)))
    kinds = (Link.CALL, Link.REFERENCE, Link.IMPORT, Link.INHERIT)
    uses = view.incoming([symbol.id for symbol in family], *kinds)
    certain = {(use.symbol.path, use.line) for use in uses if use.line}
    word = as_word(name)
    for symbol in family + [use.symbol for use in uses if not use.line]:
        lines = enumerate(view.source(symbol), symbol.line)
        certain.add((symbol.path, next((n for n, text in lines if word.search(text) and "@" not in text), 0)))
    namesakes = [s.id for s in view.where("s.name = ?", name) if s not in family]
    others = {(use.symbol.path, use.line) for use in view.incoming(namesakes, *kinds)} - certain
    for path, number, text in lines_naming(view, [name]):
        if (path, number) not in others:
            yield Mention(path, number, text, (path, number) in certain)


def as_word(*names: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w$])(?:{'|'.join(map(re.escape, names))})(?![\w$])")


def lines_naming(view: View, names: Collection[str]) -> Iterator[tuple[str, int, str]]:
    """The path, number and text of each line of source that holds one of these names as a word."""
    wanted = set(names)
    for path in view.paths() if wanted else ():
        lines = read_lines(view.root / path)
        whole = "\n".join(lines)
        if present := [name for name in wanted if name in whole]:
            word = as_word(*present)
            yield from ((path, n, text.strip()) for n, text in enumerate(lines, 1) if word.search(text))


def heirs(view: View, symbols: Sequence[Symbol]) -> list[Symbol]:
    """Subclasses or overriding methods, the direct ones first."""
    found = {symbol.id: symbol for symbol in symbols}
    frontier = list(found)
    while uses := [
        u for u in view.incoming(frontier, Link.INHERIT, Link.OVERRIDE) if u.symbol.id not in found
    ]:
        found |= {use.symbol.id: use.symbol for use in uses}
        frontier = _ids(uses)
    return list(found.values())[len(symbols) :]


def is_tested(view: View, symbol: Symbol) -> bool:
    reached, _ = dependants(view, [symbol], TEST_DEPTH, until_test=True)
    return any(one.symbol.is_test for one in reached)
