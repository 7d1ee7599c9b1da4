"""Bringing the database up to date with changed files. A first build is the same update, of every file.

An update has two steps: storing facts, then linking the files that this leaves in the table `unlinked`.
"""

from array import array
from collections.abc import Iterable

import apsw

from slm_code_graph.facts import Facts, decode, key_of
from slm_code_graph.languages import MANIFEST
from slm_code_graph.resolving.catalogue import EXISTS, changed_keys
from slm_code_graph.resolving.links import Links
from slm_code_graph.sources import Parsed


class Update:
    """Use inside one transaction: `remove` and `store` files, then `finish`."""

    def __init__(self, db: apsw.Connection) -> None:
        self._db = db
        self._is_first = not db.execute("SELECT 1 FROM files LIMIT 1").get
        self._keys: set[int] = set()
        self._stored: set[str] = set()
        self._existed: dict[str, bool] = {}
        self._words: list[tuple[int, str, str]] = []

    def remove(self, path: str) -> None:
        if file := self._db.execute("SELECT file FROM files WHERE path = ?", (path,)).get:
            self._keys |= changed_keys(self._clear(file), None)
            for table in ("symbols", "files"):
                self._db.execute(f"DELETE FROM {table} WHERE file = ?", (file,))

    def store(self, parsed: Parsed) -> None:
        db = self._db
        known = db.execute("SELECT file, digest FROM files WHERE path = ?", (parsed.path,)).get
        if known and known[1] == parsed.digest:
            db.execute("UPDATE files SET stamp = ? WHERE file = ?", (parsed.stamp, known[0]))
            return
        old = self._clear(known[0]) if known else None
        file = db.execute(
            "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?) RETURNING file", (known and known[0], *parsed[:5])
        ).get
        if not self._is_first:
            self._keys |= changed_keys(old, decode(parsed.facts) if parsed.facts else None)
            self._note_namespaces(parsed.namespaces)
            db.execute("DELETE FROM symbols WHERE file = ?", (file,))
        if parsed.facts:
            db.execute("INSERT INTO facts VALUES (?, ?)", (file, parsed.facts))
            db.executemany("INSERT INTO bindings VALUES (?, ?)", [(key, file) for key in parsed.keys])
            db.executemany("INSERT INTO namespaces VALUES (?, ?)", [(s, file) for s in parsed.namespaces])
            db.executemany(f"INSERT INTO symbols VALUES (?, {file}, ?, ?, ?, ?, ?, ?, ?, ?)", parsed.symbols)
            self._words += parsed.words
            if parsed.language != MANIFEST:
                self._stored.add(parsed.path)

    def _clear(self, file: int) -> Facts | None:
        db = self._db
        blob = db.execute("DELETE FROM facts WHERE file = ? RETURNING facts", (file,)).get
        if not blob:
            return None
        facts = decode(blob)
        self._note_namespaces(facts.namespaces)
        db.executemany(
            "DELETE FROM bindings WHERE key = ? AND file = ?", [(key_of(*k), file) for k in facts.bindings]
        )
        db.executemany(
            "DELETE FROM namespaces WHERE space = ? AND file = ?", [(s, file) for s in facts.namespaces]
        )
        db.execute("DELETE FROM words WHERE rowid IN (SELECT id FROM symbols WHERE file = ?)", (file,))
        _clear_links(db, file)
        return facts

    def _note_namespaces(self, spaces: Iterable[str]) -> None:
        for space in spaces:
            if space not in self._existed:
                self._existed[space] = self._exists(space)

    def _exists(self, space: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM namespaces WHERE space = ? LIMIT 1", (space,)).get)

    def finish(self) -> None:
        """Queue for linking the files that were stored, and those that had looked up something that changed."""
        db = self._db
        keys = self._keys | {key_of(s, EXISTS) for s, was in self._existed.items() if was != self._exists(s)}
        rows = db.execute("SELECT path, keys FROM consulted JOIN files USING (file)") if keys else ()
        affected = self._stored | {path for path, blob in rows if not keys.isdisjoint(array("I", blob))}
        db.executemany(
            "REPLACE INTO unlinked SELECT file FROM files WHERE path = ?", [(p,) for p in affected]
        )
        # The full-text index writes a segment whenever row ids go down, so it gets them in order.
        db.executemany("INSERT INTO words (rowid, name, context) VALUES (?, ?, ?)", sorted(self._words))


def unlinked(db: apsw.Connection) -> list[str]:
    return [path for (path,) in db.execute("SELECT path FROM unlinked JOIN files USING (file) ORDER BY path")]


def save_links(db: apsw.Connection, path: str, links: Links) -> None:
    file = db.execute("SELECT file FROM files WHERE path = ?", (path,)).get
    _clear_links(db, file)
    db.executemany(f"INSERT INTO edges VALUES ({file}, ?, ?, ?, ?)", links.edges)
    db.executemany(f"INSERT INTO unresolved VALUES ({file}, ?, ?, ?)", links.unresolved)
    db.execute("INSERT INTO consulted VALUES (?, ?)", (file, array("I", links.consulted).tobytes()))


def _clear_links(db: apsw.Connection, file: int) -> None:
    for table in ("edges", "unresolved", "consulted", "unlinked"):
        db.execute(f"DELETE FROM {table} WHERE file = ?", (file,))
