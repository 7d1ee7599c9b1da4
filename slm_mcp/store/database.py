"""One SQLite file: a single writer, any number of readers, and failures put into words."""

import contextlib
import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import apsw
import numpy as np
from numpy.typing import NDArray

from slm_hooks.errors import SlmError
from slm_mcp.store import schema, snapshots
from slm_mcp.store.schema import Damaged, Unreadable

Connection = apsw.Connection
Listener = Callable[[set[int]], None]

_IDLE_READERS = 4
_BUSY_MILLISECONDS = 10_000
_REMEDY = "`slm repair` saves all that can be read, and `slm backup restore` brings back the latest backup"
_REMEDY_WITHOUT_BACKUPS = "run `slm daemon stop`, then move it aside"
_KEYED_BY_MEMORY = frozenset({"memories", "vectors"})


def rows(db: Connection, sql: str, *values: Any) -> list[Any]:
    return db.execute(sql, values).fetchall()


def column(db: Connection, sql: str, *values: Any) -> list[Any]:
    return [row[0] for row in db.execute(sql, values)]


def scalar(db: Connection, sql: str, *values: Any) -> Any:
    """The first column of the first row, or None."""
    return next(iter(column(db, sql, *values)), None)


def integers(joined: str | None) -> NDArray[np.int64]:
    """The result of `group_concat` as an array."""
    return np.fromstring(joined or "", dtype=np.int64, sep=",")


def each(values: Iterable[int | str]) -> str:
    """The parameter for `IN (SELECT value FROM json_each(?))`, which has no limit on its length."""
    return json.dumps(list(values))


@contextlib.contextmanager
def _explained(path: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except apsw.FullError as error:
        raise SlmError(f"the disk that holds {path} is full; free some space and try again") from error
    except (apsw.CorruptError, apsw.NotADBError) as error:
        raise Damaged(f"{path} is damaged ({error}) and has been left as it is; {remedy}") from error
    except (apsw.IOError, apsw.ReadOnlyError, apsw.CantOpenError) as error:
        raise SlmError(f"cannot use {path} ({error}); check free space and permissions") from error
    except apsw.BusyError as error:
        raise SlmError(f"another program holds {path} open; close it and try again") from error


@contextlib.contextmanager
def plain(path: Path) -> Iterator[Connection]:
    """A copy of the store, opened as it is: not migrated, and with foreign keys unchecked."""
    with _explained(path, _REMEDY), contextlib.closing(_connect(path)) as db:
        if not db.table_exists(None, "migrations"):
            raise apsw.CorruptError("it is empty, or not a store")
        yield db


@contextlib.contextmanager
def unchecked(path: Path) -> Iterator[Connection]:
    """A file that may be too damaged to say what it is. Nothing is written to it."""
    with _explained(path, _REMEDY), contextlib.closing(_connect(path)) as db:
        db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        with contextlib.suppress(apsw.CorruptError, apsw.NotADBError):
            db.pragma("writable_schema", True)  # with which SQLite also reads a file that was cut short
        yield db


def _identity(path: Path) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None


def _connect(path: Path) -> Connection:
    db = Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)
    db.set_busy_timeout(_BUSY_MILLISECONDS)
    return db


class Store:
    """The file is opened on first use and again after a failure, so a repaired store needs no restart."""

    def __init__(
        self, path: Path, migrations: schema.Migrations | None = None, backups: Path | None = None
    ) -> None:
        self.path = path
        self.migrations = migrations or schema.migrations_in("migrations")
        self.backups = backups
        self.copying = threading.RLock()
        """Held while text is copied elsewhere, and while erased text is cleared. Take it before `exclusive`."""
        self.fill_new: Callable[[Path], None] = lambda draft: None
        """Called with the file of a store that is being created, before it takes its place."""
        self.on_replaced: Callable[[], None] = lambda: None
        """Called when the file turns out to have been deleted or replaced while it was open."""
        self._files: dict[Path, int | None] = {}  # the inodes of the open file and of its log
        self._gate = threading.Condition()
        self._reading = 0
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
            self._follow_file()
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
        with self._explained(), self._admitted():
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

    def size(self) -> int:
        """In bytes, once the log has been written back."""
        with self.read() as db:
            size: int = db.pragma("page_count") * db.pragma("page_size")
            return size

    def shrink(self, pages: int) -> bool:
        """Hand some free pages back to the file system, and say whether any are left."""
        with self._lock, self._explained():
            db = self._open()
            db.execute(f"PRAGMA incremental_vacuum({pages})").fetchall()
            if db.pragma("freelist_count") and db.pragma("auto_vacuum"):
                return True
            db.set_busy_timeout(0)  # a long-lived reader must not hold writers up; the log can wait
            try:
                with contextlib.suppress(apsw.BusyError):
                    db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
            finally:
                db.set_busy_timeout(_BUSY_MILLISECONDS)
            return False

    def close(self) -> None:
        with self._lock:
            while self._readers:
                self._readers.pop().close()
            if self._writer:
                self._writer.close()
                self._writer, self._files = None, {}

    @contextlib.contextmanager
    def closed(self) -> Iterator[None]:
        """Nobody has the file open inside this block, so it can be replaced. Callers wait, then open the new one."""
        with self._lock, self._gate:
            if not self._gate.wait_for(lambda: not self._reading, _BUSY_MILLISECONDS / 1000):
                raise SlmError("the store is busy with a long read, so nothing was changed; try again")
            self.close()
            yield

    @contextlib.contextmanager
    def _admitted(self) -> Iterator[None]:
        """Counts a reader, once the file is open."""
        self._follow_file()
        while True:
            with self._gate:
                if self._writer is not None:
                    self._reading += 1
                    break
            with self._lock:
                self._open()
        try:
            yield
        finally:
            with self._gate:
                self._reading -= 1
                self._gate.notify_all()

    def _has_moved(self) -> bool:
        return any(_identity(path) != inode for path, inode in self._files.items())

    def _follow_file(self) -> None:
        """Let go of a file that is no longer at its path. SQLite would go on writing to it, for nobody to read."""
        if not self._has_moved():
            return
        with self._lock:
            if not (self._writer and self._has_moved()):
                return
            log = snapshots.companions(self.path)[0]
            is_log_ours = _identity(log) == self._files[log]
            with contextlib.suppress(apsw.Error):  # a file that was moved aside must be whole without its log
                self._writer.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
            with self.closed():
                for companion in snapshots.companions(self.path) if is_log_ours else ():
                    companion.unlink(missing_ok=True)
            self.on_replaced()

    def _reader(self) -> Connection:
        with contextlib.suppress(IndexError):
            return self._readers.pop()
        db = _connect(self.path)
        db.pragma("query_only", True)
        return db

    def _open(self) -> Connection:
        if self._writer is None:
            if not self.path.exists():
                if self.backups and snapshots.listed(self.backups):
                    raise Unreadable(
                        f"{self.path} is missing; `slm backup restore` brings it back, "
                        f"or delete {self.backups} too to start afresh"
                    )
                schema.create(self.path, self.migrations, self.fill_new)
            if self.path.stat().st_size == 0:  # SQLite would take this for a new database, and drop its log
                raise apsw.CorruptError("it is empty")
            with contextlib.ExitStack() as on_failure:
                db = on_failure.enter_context(contextlib.closing(_connect(self.path)))
                schema.migrate(db, self.path, self.migrations, self.backups)
                db.pragma("journal_mode", "wal")
                db.execute(
                    "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
                    "PRAGMA journal_size_limit = 16777216"
                ).fetchall()
                column(db, "SELECT 1 FROM migrations LIMIT 1")  # the first read makes the log
                self._files = {
                    path: _identity(path) for path in (self.path, snapshots.companions(self.path)[0])
                }
                db.set_update_hook(self._note_change)
                on_failure.pop_all()
            self._writer = db
        return self._writer

    def _explained(self) -> contextlib.AbstractContextManager[None]:
        return _explained(self.path, _REMEDY if self.backups else _REMEDY_WITHOUT_BACKUPS)

    def _note_change(self, action: int, database: str, table: str, rowid: int) -> None:
        if table in _KEYED_BY_MEMORY:
            self._touched.add(rowid)
