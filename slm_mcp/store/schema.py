"""Creating and migrating a database. A migration is a named SQL file; released ones never change."""

import contextlib
import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import apsw

from slm_hooks.errors import SlmError
from slm_mcp.store import snapshots

Migrations = Mapping[str, str]

PAGE_BYTES = 8192


class Unreadable(SlmError):
    """The file is damaged, missing or too new. Unlike a full disk or a lock, that does not pass."""


class Damaged(Unreadable):
    """Some of the file's bytes are wrong. The rest may still be read."""


def migrations_in(folder: str) -> Migrations:
    files = sorted((Path(__file__).parent / folder).glob("*.sql"))
    return {file.stem: file.read_text(encoding="utf-8") for file in files}


def create(path: Path, migrations: Migrations, fill: Callable[[Path], None] = lambda draft: None) -> None:
    """Build the file aside and rename it, so that an empty or partial one at `path` always means damage."""
    draft = path.with_name(path.name + ".new")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    with contextlib.closing(apsw.Connection(str(draft))) as db:
        db.execute(f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL")
        db.pragma("journal_mode", "memory")
        db.execute("CREATE TABLE migrations (name TEXT PRIMARY KEY) STRICT")
        _apply(db, migrations)
    fill(draft)
    for suffix in ("-wal", "-shm"):  # a deleted store's log must not be replayed into the new one
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    os.replace(draft, path)


def migrate(db: apsw.Connection, path: Path, migrations: Migrations, backups: Path | None) -> None:
    """Bring an existing file up to date, after a verified backup if there is a folder for them."""
    if not db.table_exists(None, "migrations"):
        raise apsw.CorruptError("it is empty, or not a store")
    applied = {name for (name,) in db.execute("SELECT name FROM migrations")}
    if None in applied:
        raise apsw.CorruptError("its list of migrations is wiped")
    if unknown := applied - set(migrations):
        raise Unreadable(
            f"{path} was written by a newer slm (migration {min(unknown)}); upgrade slm to open it"
        )
    if pending := {name: sql for name, sql in migrations.items() if name not in applied}:
        if backups:
            snapshots.take(db, backups, snapshots.MIGRATION, time.time(), snapshots.KEPT_PRECAUTIONS)
        _apply(db, pending)


def _apply(db: apsw.Connection, migrations: Migrations) -> None:
    with db:
        for name, sql in migrations.items():
            db.execute(sql).fetchall()
            db.execute("INSERT INTO migrations VALUES (?)", (name,))
