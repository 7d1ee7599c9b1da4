"""`code_graph.db`: a cache of names and positions, which is emptied whenever this package changes."""

import sys
import zlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

import apsw

_SCHEMA = """
CREATE TABLE files (
    file INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, language TEXT NOT NULL,
    stamp INTEGER NOT NULL, digest INTEGER NOT NULL, problem TEXT NOT NULL
);
CREATE TABLE facts (file INTEGER PRIMARY KEY, facts BLOB NOT NULL);
CREATE TABLE consulted (file INTEGER PRIMARY KEY, keys BLOB NOT NULL);
CREATE TABLE bindings (key INTEGER, file INTEGER, PRIMARY KEY (key, file)) WITHOUT ROWID;
CREATE TABLE namespaces (space TEXT, file INTEGER, PRIMARY KEY (space, file)) WITHOUT ROWID;
CREATE TABLE symbols (
    id INTEGER PRIMARY KEY, file INTEGER NOT NULL, parent INTEGER NOT NULL, name TEXT NOT NULL,
    qualified TEXT NOT NULL, kind TEXT NOT NULL, flags INTEGER NOT NULL,
    line INTEGER NOT NULL, end_line INTEGER NOT NULL, digest INTEGER NOT NULL
);
CREATE INDEX symbols_by_file ON symbols (file);
CREATE INDEX symbols_by_name ON symbols (name);
CREATE INDEX symbols_by_digest ON symbols (digest);
CREATE TABLE edges (
    file INTEGER, source INTEGER, kind INTEGER, target INTEGER, line INTEGER,
    PRIMARY KEY (file, source, kind, target, line)
) WITHOUT ROWID;
CREATE INDEX edges_by_target ON edges (target, kind);
CREATE TABLE unresolved (
    file INTEGER, source INTEGER, line INTEGER, name TEXT, PRIMARY KEY (file, source, line, name)
) WITHOUT ROWID;
CREATE INDEX unresolved_by_name ON unresolved (name);
CREATE VIRTUAL TABLE words USING fts5 (
    name, context, content = '', contentless_delete = 1, tokenize = 'porter unicode61'
);
CREATE TABLE vectors (id INTEGER PRIMARY KEY, model TEXT NOT NULL, digest INTEGER NOT NULL, vector BLOB NOT NULL);
CREATE TABLE unlinked (file INTEGER PRIMARY KEY);
"""
BUSY_MILLISECONDS = 600_000  # another process may be in the middle of a full build


def connect(path: Path) -> apsw.Connection:
    """Open the database, starting afresh if it is damaged or was written by other code."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    db = apsw.Connection(str(path))
    db.set_busy_timeout(BUSY_MILLISECONDS)
    try:
        is_current = db.pragma("user_version") == _version()
    except apsw.NotADBError, apsw.CorruptError:
        is_current = False
    if not is_current:
        reset(db)
    db.pragma("synchronous", "normal")
    db.pragma("journal_size_limit", 1 << 20)
    db.transaction_mode = "IMMEDIATE"
    return db


def reset(db: apsw.Connection) -> None:
    db.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 1)
    db.execute("VACUUM")
    db.config(apsw.SQLITE_DBCONFIG_RESET_DATABASE, 0)
    db.pragma("journal_mode", "wal")
    with db:
        db.execute(f"{_SCHEMA} PRAGMA user_version = {_version()}")


@cache
def _version() -> int:
    """Facts depend on the readers and queries, and their encoding on the Python version."""
    checksum = zlib.crc32(f"{sys.version_info[:2]} {version('tree-sitter')}".encode())
    for source in sorted(Path(__file__).parent.rglob("*")):
        if source.suffix in (".py", ".scm", ".toml"):
            checksum = zlib.crc32(source.read_bytes(), checksum)
    return checksum >> 1 or 1
