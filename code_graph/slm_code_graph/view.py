"""Questions that one SQL query answers."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import apsw

from slm_code_graph.facts import Flag, Link
from slm_code_graph.languages import MANIFEST
from slm_code_graph.sources import read_lines

COLUMNS = "s.id, f.path, s.name, s.qualified, s.kind, s.flags, s.line, s.end_line, s.digest, s.parent"
_SYMBOLS = "symbols s JOIN files f ON f.file = s.file"
_EACH = "(SELECT value FROM json_each(?))"


class Symbol(NamedTuple):
    id: int
    path: str
    name: str
    qualified: str  # within its file; empty for the file itself
    kind: str
    flags: int
    line: int
    end_line: int
    digest: int  # of its code, without its name and white space
    parent: int

    @property
    def address(self) -> str:
        """Names this symbol to `View.find`."""
        return f"{self.path}::{self.qualified}" if self.qualified else self.path

    @property
    def is_test(self) -> bool:
        return bool(self.flags & Flag.TEST)


class Use(NamedTuple):
    """The symbol at the other end of an edge, and the line in the edge's source (0 if it has none)."""

    symbol: Symbol
    line: int


class Summary(NamedTuple):
    languages: dict[str, int]
    problems: dict[str, int]
    symbols: int
    calls: int
    unresolved: int


class View:
    def __init__(
        self, db: apsw.Connection, root: Path, generation: int, every_file: Callable[[], list[str]]
    ) -> None:
        self.db = db
        self.root = root
        self.every_file = every_file  # of the project, whether source or not
        self.generation = generation  # changes whenever the graph does

    def where(self, condition: str, *values: str | int) -> list[Symbol]:
        query = f"SELECT {COLUMNS} FROM {_SYMBOLS} WHERE {condition} ORDER BY f.path, s.line, s.end_line DESC"
        return [Symbol._make(row) for row in self.db.execute(query, values)]

    def symbols(self, ids: Iterable[int]) -> list[Symbol]:
        return self.where(f"s.id IN {_EACH}", json.dumps([*ids]))

    def in_file(self, path: str) -> list[Symbol]:
        return self.where("f.path = ?", path)

    def with_digest(self, digest: int) -> list[Symbol]:
        return self.where("s.digest = ?", digest)

    def at(self, path: str, qualified: str) -> list[Symbol]:
        """The definitions, overloads included, of one name in one file."""
        return self.where("f.path = ? AND s.qualified = ?", path, qualified)

    def find(self, address: str) -> list[Symbol]:
        """The symbols meant by `name`, `Class.name`, `package.module.name`, `path`, `path::name` or `path:line`."""
        address = address.strip().strip("`").removesuffix("()").replace("\\", "/")
        path, _, line = address.rpartition(":")
        if line.isdecimal() and len(line) < 10 and (files := self._files(path)):
            inside = [[s for s in self.in_file(f.path) if s.line <= int(line) <= s.end_line] for f in files]
            return [
                min(found, key=lambda s: (s.end_line - s.line, not s.qualified)) for found in inside if found
            ]
        path, _, rest = address.partition("::")
        if files := self._files(path):
            return [s for s in self._named(rest) if s.path in {f.path for f in files}] if rest else files
        return self._named(address)

    def _files(self, path: str) -> list[Symbol]:
        path = path.removeprefix(f"{self.root.as_posix()}/").removeprefix("./")
        if "." not in path:
            return []
        alike = self.where("s.name = ? AND s.kind = 'module'", path.rpartition("/")[2])
        return [s for s in alike if s.path == path] or [s for s in alike if s.path.endswith(f"/{path}")]

    def _named(self, dotted: str) -> list[Symbol]:
        dotted = dotted.replace("::", ".").replace("#", ".#" if ".#" not in dotted else "#").replace("/", ".")
        name = dotted.rpartition(".")[2]
        alike = self.where("s.name = ?", name)
        if name == dotted:
            return [s for s in alike if not s.flags & Flag.LOCAL] or alike
        prefix = dotted.split(".")[:-1]
        exact = [s for s in alike if f".{s.qualified}".endswith(f".{dotted}")]
        return exact or [s for s in alike if _in_order(prefix, f"{s.path}.{s.qualified}")]

    def incoming(self, targets: Iterable[int], *kinds: int) -> list[Use]:
        query = f"""SELECT {COLUMNS}, e.line FROM edges e JOIN symbols s ON s.id = e.source
            JOIN files f ON f.file = s.file WHERE e.target IN {_EACH} AND e.kind IN {_EACH}"""
        return self._uses(query, json.dumps([*targets]), json.dumps(kinds))

    def outgoing(self, sources: Iterable[int], *kinds: int) -> list[Use]:
        query = f"""SELECT {COLUMNS}, e.line FROM symbols origin
            CROSS JOIN edges e ON e.file = origin.file AND e.source = origin.id
            CROSS JOIN symbols s ON s.id = e.target JOIN files f ON f.file = s.file
            WHERE origin.id IN {_EACH} AND e.kind IN {_EACH}"""
        return sorted(self._uses(query, json.dumps([*sources]), json.dumps(kinds)), key=lambda use: use.line)

    def possible_callers(self, symbol: Symbol) -> list[Use]:
        """Calls of this name whose target could not be told. They are never edges."""
        query = f"""SELECT {COLUMNS}, u.line FROM unresolved u JOIN symbols s ON s.id = u.source
            JOIN files f ON f.file = s.file WHERE u.name = ?"""
        return self._uses(query, symbol.name)

    def _uses(self, query: str, *values: str) -> list[Use]:
        uses = {Use(Symbol._make(row[:-1]), row[-1]) for row in self.db.execute(query, values)}
        return sorted(uses, key=lambda use: (use.symbol.is_test, use.symbol.path, use.line, use.symbol.line))

    def unresolved_in(self, sources: Iterable[int]) -> list[str]:
        """The name in each call that could not be resolved; empty where the callee is computed."""
        query = f"""SELECT u.name FROM symbols s CROSS JOIN unresolved u ON u.file = s.file AND u.source = s.id
            WHERE s.id IN {_EACH} ORDER BY u.line, u.name"""
        return [name for (name,) in self.db.execute(query, (json.dumps([*sources]),))]

    def inside(self, symbol: Symbol) -> list[Symbol]:
        """The symbol, and all that is defined within it or, as with Go's methods, for it."""
        if symbol.kind == "module":
            return self.in_file(symbol.path)
        prefix = f"{symbol.qualified}."
        return [
            symbol,
            *self.where("f.path = ? AND substr(s.qualified, 1, ?) = ?", symbol.path, len(prefix), prefix),
        ]

    def source(self, symbol: Symbol) -> list[str]:
        return read_lines(self.root / symbol.path)[symbol.line - 1 : symbol.end_line]

    def paths(self) -> list[str]:
        query = "SELECT path FROM files JOIN facts USING (file) WHERE language != ? ORDER BY path"
        return [path for (path,) in self.db.execute(query, (MANIFEST,))]

    def problem(self, path: str) -> str:
        """Why a file was passed over or only partly read; empty if it was not."""
        return str(self.db.execute("SELECT problem FROM files WHERE path = ?", (path,)).get or "")

    def calls(self) -> list[tuple[str, int, str, int]]:
        """Each resolved call as the file and first line of caller and callee; line 0 is the file itself."""
        query = """SELECT DISTINCT fa.path, iif(a.kind = 'module', 0, a.line), fb.path, b.line FROM edges e
            JOIN symbols a ON a.id = e.source JOIN files fa ON fa.file = a.file
            JOIN symbols b ON b.id = e.target JOIN files fb ON fb.file = b.file
            WHERE e.kind = ? ORDER BY 1, 2, 3, 4"""
        return list(self.db.execute(query, (Link.CALL,)))

    def summary(self) -> Summary:
        def counts(column: str, condition: str) -> dict[str, int]:
            query = f"SELECT {column}, count(*) FROM files WHERE {condition} GROUP BY 1 ORDER BY 2 DESC, 1"
            return dict(self.db.execute(query))

        return Summary(
            counts("language", f"language != '{MANIFEST}' AND file IN (SELECT file FROM facts)"),
            counts("problem", "problem != ''"),
            self.db.execute("SELECT count(*) FROM symbols WHERE kind != 'module'").get,
            self.db.execute("SELECT count(*) FROM edges WHERE kind = ?", (Link.CALL,)).get,
            self.db.execute("SELECT count(*) FROM unresolved").get,
        )


def _in_order(parts: list[str], place: str) -> bool:
    remaining = iter(place.replace("/", ".").split("."))
    return all(part in remaining for part in parts)
