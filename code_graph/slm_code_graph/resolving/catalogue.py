"""The facts of all files, as one file's resolution sees them."""

from collections.abc import Callable
from functools import lru_cache

import apsw

from slm_code_graph.facts import Facts, decode, key_of
from slm_code_graph.resolving.values import Values

CACHED_FILES = 300
CACHED_KEYS = 20_000
EXISTS = "/"  # the name under which a namespace's existence is depended on


class Catalogue:
    """Notes in `consulted` the key of everything that is looked up, found or not.

    A file's edges can change only if the file does, or if something under one of those keys does.
    """

    def __init__(self, db: apsw.Connection) -> None:
        self._db = db
        self.consulted: set[int] = set()
        self._remembered: dict[tuple[str, str], tuple[Values, tuple[int, ...]]] = {}
        self.facts = lru_cache(CACHED_FILES)(self._facts)
        self._providers = lru_cache(CACHED_KEYS)(self._query_providers)
        self._has_namespace = lru_cache(CACHED_KEYS)(self._query_namespace)

    def close(self) -> None:
        """Free the caches now; they refer back to this object, so they would wait for the collector."""
        for cache in (self.facts, self._providers, self._has_namespace):
            cache.cache_clear()

    def remember(self, key: tuple[str, str], compute: Callable[[], Values]) -> Values:
        """Share between files an answer that does not depend on who asks, along with what it consulted."""
        if key not in self._remembered:
            outer, self.consulted = self.consulted, set()
            self._remembered[key] = compute(), tuple(self.consulted)
            self.consulted = outer
        answer, consulted = self._remembered[key]
        self.consulted.update(consulted)
        return answer

    def paths_binding(self, space: str, name: str) -> list[str]:
        key, paths = self._providers(space, name)
        self.consulted.add(key)
        return paths

    def has_namespace(self, space: str) -> bool:
        key, exists = self._has_namespace(space)
        self.consulted.add(key)
        return exists

    def consult_symbol(self, symbol: int) -> None:
        self.consulted.add(symbol_key(symbol))

    def _facts(self, path: str) -> Facts:
        return decode(
            self._db.execute("SELECT facts FROM facts JOIN files USING (file) WHERE path = ?", (path,)).get
        )

    def _query_providers(self, space: str, name: str) -> tuple[int, list[str]]:
        key = key_of(space, name)
        if space[0] == "@":
            return key, [space[1 : space.index("\0")]]
        rows = self._db.execute("SELECT path FROM bindings JOIN files USING (file) WHERE key = ?", (key,))
        return key, sorted([path for (path,) in rows])

    def _query_namespace(self, space: str) -> tuple[int, bool]:
        found = self._db.execute("SELECT 1 FROM namespaces WHERE space = ? LIMIT 1", (space,)).get
        return key_of(space, EXISTS), bool(found)


def symbol_key(symbol: int) -> int:
    return symbol & 0xFFFFFFFF


def changed_keys(old: Facts | None, new: Facts | None) -> set[int]:
    """The keys under which two versions of a file give other files different answers."""
    shared: dict[object, int] = {}
    before, after = _interface(old, shared), _interface(new, shared)
    return {key for key, *_ in before ^ after}


def _interface(facts: Facts | None, shared: dict[object, int]) -> set[tuple[int, object]]:
    if facts is None:
        return set()
    # Equal expressions get equal numbers in both versions, wherever they stand in their tables.
    numbers: list[int] = []
    for op, name, number, operands in facts.expressions:
        numbers.append(shared.setdefault((op, name, number, *[numbers[i] for i in operands]), len(shared)))
    found: set[tuple[int, object]] = {
        (key_of(*place), (place, numbers[expression])) for place, expression in facts.bindings.items()
    }
    for d in facts.definitions.values():
        renumbered = d._replace(
            returns=numbers[d.returns],
            owner=numbers[d.owner],
            parameters=tuple(numbers[i] for i in d.parameters),
            bases=tuple(numbers[i] for i in d.bases),
        )
        found.add((symbol_key(d.id), renumbered))
    return found
