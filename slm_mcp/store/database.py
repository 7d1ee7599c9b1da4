"""One SQLite file: a single writer, any number of readers, and failures put into words."""

import contextlib
import json
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import apsw

from slm_hooks.errors import SlmError
from slm_mcp.store import schema

Connection = apsw.Connection
Listener = Callable[[set[int]], None]

_IDLE_READERS = 4
_BUSY_MILLISECONDS = 10_000
_KEYED_BY_MEMORY = frozenset({"memories", "vectors"})


def rows(db: Connection, sql: str, *values: Any) -> list[Any]:
    return db.execute(sql, values).fetchall()


def column(db: Connection, sql: str, *values: Any) -> list[Any]:
    return [row[0] for row in db.execute(sql, values)]


def scalar(db: Connection, sql: str, *values: Any) -> Any:
    """The first column of the first row, or None."""
    return next(iter(column(db, sql, *values)), None)


def each(values: Iterable[int | str]) -> str:
    """The parameter for `IN (SELECT value FROM json_each(?))`, which has no limit on its length."""
    return json.dumps(list(values))


class Store:
    """The file is opened on first use and again after a failure, so a repaired store needs no restart."""

    def __init__(self, path: Path, migrations: schema.Migrations | None = None) -> None:
        self.path = path
        self._migrations = migrations or schema.migrations_in("migrations")
        self._lock = threading.RLock()
        self._writer: Connection | None = None
        self._readers: list[Connection] = []
        self._touched: set[int] = set()
        self._listeners: list[Listener] = []

    def listen(self, listener: Listener) -> None:
        """Call `listener` after each commit, with the numbers of the memories whose row or vectors changed."""
        self._listeners.append(listener)

    @contextlib.contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends. Keep it short: no inference inside."""
        with self._lock, self._explained():
            db = self._open()
            db.execute("BEGIN IMMEDIATE")
            self._touched = set()
            try:
                yield db
                db.execute("COMMIT")
            finally:
                if db.in_transaction:
                    db.execute("ROLLBACK")
            for listener in self._listeners:
                listener(self._touched)

    @contextlib.contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent snapshot, which never waits for the writer."""
        with self._explained():
            db = self._reader()
            db.execute("BEGIN")
            try:
                yield db
            finally:
                if db.in_transaction:
                    db.execute("ROLLBACK")
                if len(self._readers) < _IDLE_READERS:
                    self._readers.append(db)
                else:
                    db.close()

    def exclusive(self) -> contextlib.AbstractContextManager[bool]:
        """Keep other writers out across several transactions."""
        return self._lock

    def rewrite(self) -> None:
        """Rebuild the file from its live rows and empty the log, so that deleted bytes are in neither."""
        with self._lock, self._explained():
            db = self._open()
            db.execute("VACUUM")
            db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)

    def close(self) -> None:
        with self._lock:
            while self._readers:
                self._readers.pop().close()
            if self._writer:
                self._writer.close()
                self._writer = None

    def _reader(self) -> Connection:
        with contextlib.suppress(IndexError):
            return self._readers.pop()
        if self._writer is None:
            with self._lock:
                self._open()
        db = self._connect()
        db.pragma("query_only", True)
        return db

    def _open(self) -> Connection:
        if self._writer is None:
            if not self.path.exists():
                schema.create(self.path, self._migrations)
            if self.path.stat().st_size == 0:  # SQLite would take this for a new database, and drop its log
                raise apsw.CorruptError("it is empty")
            with contextlib.ExitStack() as on_failure:
                db = on_failure.enter_context(contextlib.closing(self._connect()))
                schema.migrate(db, self.path, self._migrations)
                db.pragma("journal_mode", "wal")
                db.execute(
                    "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
                    "PRAGMA journal_size_limit = 16777216"
                ).fetchall()
                db.set_update_hook(self._note_change)
                on_failure.pop_all()
            self._writer = db
        return self._writer

    def _connect(self) -> Connection:
        db = Connection(str(self.path), flags=apsw.SQLITE_OPEN_READWRITE)
        db.set_busy_timeout(_BUSY_MILLISECONDS)
        return db

    def _note_change(self, action: int, database: str, table: str, rowid: int) -> None:
        if table in _KEYED_BY_MEMORY:
            self._touched.add(rowid)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except apsw.FullError as error:
            raise SlmError(
                f"the disk that holds {self.path} is full; free some space and try again"
            ) from error
        except (apsw.CorruptError, apsw.NotADBError) as error:
            raise SlmError(
                f"{self.path} is damaged ({error}) and has been left as it is; "
                "run `slm daemon stop`, then restore it from a backup or move it aside"
            ) from error
        except (apsw.IOError, apsw.ReadOnlyError, apsw.CantOpenError) as error:
            raise SlmError(f"cannot use {self.path} ({error}); check free space and permissions") from error
        except apsw.BusyError as error:
            raise SlmError(f"another program holds {self.path} open; close it and try again") from error
