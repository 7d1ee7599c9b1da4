"""Memory rows. Every change made here is entered in the audit log."""

import base64
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, Literal

from slm_hooks.errors import SlmError
from slm_mcp.store import audit, jobs, keywords, traits, vectors
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection, each, rows, scalar
from slm_mcp.text.fix_notes import without_values
from slm_mcp.text.redact import redact

NoteKind = Literal[
    "note", "fact", "decision", "convention", "rule", "preference", "correction", "fix", "task"
]
Kind = Literal[NoteKind, "summary", "episode"]
Status = Literal["active", "superseded", "retracted", "quarantined"]

LLM = "llm"
"""The source of what a language model wrote about other memories."""

CAPTURED_FIX = ("fix", "tool")  # its kind and source
LABELS = ("source", "speaker", "session", "branch", "ref", "key")

IN_PROJECTS = "project IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True, slots=True)
class Record:
    """A stored note or episode. Times are seconds since the epoch."""

    num: int
    id: str
    project: int
    kind: Kind
    status: Status
    source: str
    speaker: str | None
    session: str | None
    branch: str | None
    ref: str | None
    key: str | None
    replaces: str | None
    at: float  # when it happened
    recorded: float  # when it was stored
    ended: float | None  # when it was superseded or retracted
    confirmed: float | None
    confirmations: int
    importance: float
    pinned: bool
    length: int  # in index terms
    digest: int  # fingerprint of the text
    origin: int | None  # fingerprint of the transcript turn or import line that it came from
    tags: tuple[str, ...]
    text: str

    @property
    def is_retelling(self) -> bool:
        """Whether it puts what it is derived from in other words, as a model's summary or reply does. Notes quote."""
        return self.source == LLM or self.kind == "episode"


class Unknown(SlmError):
    """No such memory."""


COLUMNS = [field.name for field in fields(Record)]
_LISTED = ", ".join(COLUMNS)
_EQUAL = "digest = ?2 AND kind != 'episode' AND text = ?3 AND (?4 IS NULL OR key IS NULL OR key = ?4)"
_PINNED, _TAGS = COLUMNS.index("pinned"), COLUMNS.index("tags")


def new_id() -> str:
    return base64.b32encode(os.urandom(10))[:10].decode().lower()


def is_id(text: str) -> bool:
    return re.fullmatch("[a-z2-7]{10}", text) is not None


def fingerprint(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _stored(name: str, value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if name == "tags" else value


def select(db: Connection, where: str, *values: Any, as_stored: bool = False) -> Iterator[Record]:
    """Records by a SQL condition, for the other modules of this package.

    Every way out of the store starts here, so here is where the secrets that an older masker missed are masked.
    """
    sql = f"SELECT {_LISTED}, {'false' if as_stored else unmasked_condition(db)} FROM memories WHERE {where}"
    for *row, is_unmasked in db.execute(sql, values):
        row[_PINNED] = bool(row[_PINNED])
        row[_TAGS] = () if row[_TAGS] == "[]" else tuple(json.loads(row[_TAGS]))
        yield masked(Record(*row)) if is_unmasked else Record(*row)


def unmasked_condition(db: Connection) -> str:
    """SQL for whether a row was stored under an older masker, as all were in a backup that lacks the table."""
    return "num IN (SELECT memory FROM unmasked)" if db.table_exists("main", "unmasked") else "true"


@lru_cache(256)
def masked(record: Record) -> Record:
    """The record as it would be stored today."""
    text = redact(record.text).text
    if (record.kind, record.source) == CAPTURED_FIX:
        text = without_values(text)
    labels: dict[str, Any] = {name: redact(value).text for name in LABELS if (value := getattr(record, name))}
    tags = tuple(redact(tag).text for tag in record.tags)
    digest = record.digest if text == record.text else fingerprint(text)
    return replace(record, text=text, digest=digest, tags=tags, **labels)


def first(db: Connection, where: str, *values: Any) -> Record | None:
    return next(iter(list(select(db, f"{where} LIMIT 1", *values))), None)


def insert(db: Connection, actor: Actor, record: Record, terms: Sequence[str]) -> Record:
    """Store the row, its keywords and the job of embedding it. `record.num` is assigned here."""
    values = [_stored(name, getattr(record, name)) for name in COLUMNS[1:]]
    db.execute(f"INSERT INTO memories ({_LISTED}) VALUES (NULL{', ?' * len(values)})", values)
    num = db.last_insert_rowid()
    derive(db, replace(record, num=num), terms)
    jobs.queue(db, jobs.EMBED, num, actor.now)
    audit.append(db, actor, "create", record.id)
    return replace(record, num=num)


def derive(db: Connection, record: Record, terms: Sequence[str]) -> None:
    """Write the index rows of a memory that has none. Repair calls this for each, in the order of storing."""
    keywords.put(db, record.num, record.project, terms)
    traits.add(db, record, terms)


def update(db: Connection, actor: Actor, action: str, record: Record, **changes: Any) -> Record:
    """Change some columns, and log it as `action`."""
    changed = replace(record, **changes)
    assignments = ", ".join(f"{name} = ?" for name in changes)
    values = [_stored(name, value) for name, value in changes.items()]
    db.execute(f"UPDATE memories SET {assignments} WHERE num = ?", (*values, record.num))
    audit.append(db, actor, action, record.id)
    return changed


def reindex(db: Connection, record: Record, terms: Sequence[str]) -> None:
    db.execute("UPDATE memories SET length = ? WHERE num = ?", (len(terms), record.num))
    keywords.put(db, record.num, record.project, terms)
    traits.renew(db, record, terms)


def rewrite(db: Connection, actor: Actor, record: Record, text: str, terms: Sequence[str]) -> None:
    """Change the text in place, keeping no earlier version. Only erasure has cause to."""
    record = update(db, actor, "cut", record, text=text, digest=fingerprint(text))
    reindex(db, record, terms)
    vectors.remove(db, record.num)
    jobs.queue(db, jobs.EMBED, record.num, actor.now)


def delete(db: Connection, actor: Actor, record: Record) -> None:
    db.execute("DELETE FROM memories WHERE num = ?", (record.num,))
    db.execute("INSERT OR REPLACE INTO erased VALUES (?, ?, ?)", (record.id, record.project, record.origin))
    keywords.remove(db, [record.num])
    jobs.finish(db, jobs.EMBED, [record.num])
    audit.append(db, actor, "erase", record.id)


def by_nums(db: Connection, nums: Sequence[int]) -> list[Record]:
    """Those that still exist, in the order given."""
    found = {
        record.num: record for record in select(db, "num IN (SELECT value FROM json_each(?))", each(nums))
    }
    return [found[num] for num in nums if num in found]


def by_id(db: Connection, id: str) -> Record | None:
    return first(db, "id = ?", id)


def by_ids(db: Connection, ids: Iterable[str]) -> list[Record]:
    return list(select(db, "id IN (SELECT value FROM json_each(?))", each(ids)))


def last_num(db: Connection) -> int:
    """The highest number ever given out."""
    return scalar(db, "SELECT seq FROM sqlite_sequence WHERE name = 'memories'") or 0


def require(db: Connection, projects: Sequence[int], id: str) -> Record:
    """The memory with exactly this id, if it is in one of `projects`."""
    record = by_id(db, id)
    if record is None or record.project not in projects:
        raise Unknown(
            f"no memory {id[:40]!r} in this project; give a whole id from `recall` or `list`, without brackets"
        )
    return record


def versions_of_key(db: Connection, project: int, key: str) -> list[Record]:
    """Past and present, by the time from which each held."""
    where = "project = ? AND key = ? AND status IN ('active', 'superseded') ORDER BY at, num"
    return list(select(db, where, project, key))


def equal_note(db: Connection, project: int, text: str, key: str | None) -> Record | None:
    """An active note with the same text, unless its key says that it is about something else."""
    where = f"project = ? AND {_EQUAL} AND status = 'active'"
    return first(db, where, project, fingerprint(text), text, key)


def duplicates(db: Connection, projects: Sequence[int], note: Record) -> list[Record]:
    """The notes of any status with the same text, unless their keys say that they are about something else."""
    where = f"{IN_PROJECTS} AND {_EQUAL}"
    return list(select(db, where, each(projects), note.digest, note.text, note.key))


def by_key(db: Connection, project: int, key: str) -> Record | None:
    return first(db, "project = ? AND key = ? AND status = 'active'", project, key)


def by_origin(db: Connection, project: int, origin: int) -> Record | None:
    return first(db, "origin = ? AND +project = ?", origin, project)


def of_session(db: Connection, project: int, session: str) -> list[Record]:
    return list(select(db, "project = ? AND session = ? ORDER BY num", project, session))


def has_come_from(db: Connection, origin: int) -> bool:
    """Whether any project holds a memory of this origin, or has erased one."""
    sql = "SELECT 1 FROM memories WHERE origin = ?1 UNION ALL SELECT 1 FROM erased WHERE origin = ?1"
    return scalar(db, sql, origin) is not None


def successors(db: Connection, id: str) -> list[Record]:
    return list(select(db, "replaces = ?", id))


def was_erased(db: Connection, projects: Sequence[int], id: str | None, origin: int | None = None) -> bool:
    sql = f"SELECT 1 FROM erased WHERE (id = ? OR origin = ?) AND {IN_PROJECTS}"
    return scalar(db, sql, id, origin, each(projects)) is not None


def is_taken(db: Connection, id: str) -> bool:
    return (
        scalar(db, "SELECT 1 FROM memories WHERE id = ?1 UNION SELECT 1 FROM erased WHERE id = ?1", id)
        is not None
    )


def containing(db: Connection, text: str, limit: int) -> list[Record]:
    """Memories of any project that hold `text`, in any letter case. This reads the whole table."""
    where = "instr(lower(concat_ws(' ', text, tags, key, ref, speaker, session, branch)), lower(?)) LIMIT ?"
    return list(select(db, where, text, limit))


def of_projects(db: Connection, projects: Sequence[int]) -> Iterator[Record]:
    """All of them, in the order of storing."""
    return select(db, f"num IN (SELECT num FROM memories WHERE {IN_PROJECTS}) ORDER BY num", each(projects))


def page(
    db: Connection,
    projects: Sequence[int],
    limit: int,
    offset: int,
    tag: str | None,
    among: Sequence[int] | None = None,
    notes: bool = False,
    hidden: Iterable[int] = (),
    **equal: object,
) -> tuple[list[Record], int]:
    """The newest that have the tag and the given column values (None matches any), and how many there are."""
    conditions: dict[str, object] = {IN_PROJECTS: each(projects)}
    conditions |= {f"{name} = ?": value for name, value in equal.items() if value is not None}
    if tag:
        conditions["? IN (SELECT value FROM json_each(tags))"] = tag
    if among is not None:
        conditions["num IN (SELECT value FROM json_each(?))"] = each(among)
    if hidden:
        conditions["num NOT IN (SELECT value FROM json_each(?))"] = each(hidden)
    where, values = " AND ".join(conditions), conditions.values()
    if notes:
        where += " AND kind NOT IN ('episode', 'summary')"
    found = list(select(db, f"{where} ORDER BY at DESC, num DESC LIMIT ? OFFSET ?", *values, limit, offset))
    return found, scalar(db, f"SELECT count(*) FROM memories WHERE {where}", *values)


def census(db: Connection, projects: Sequence[int]) -> tuple[int, int, int, float | None]:
    """Active notes, active episodes, how many of those await a vector, and when the last was stored."""
    sql = f"""
        SELECT count(*) FILTER (WHERE kind != 'episode'), count(*) FILTER (WHERE kind = 'episode'),
               count(*) FILTER (WHERE num IN (SELECT target FROM jobs WHERE kind = ?)), max(recorded)
        FROM memories WHERE status = 'active' AND {IN_PROJECTS}
    """
    counts: tuple[int, int, int, float | None] = rows(db, sql, jobs.EMBED, each(projects))[0]
    return counts


def columns(db: Connection, names: str, projects: Sequence[int], nums: Iterable[int] | None) -> list[Any]:
    """Chosen columns, by ascending number, of the projects' memories or only of `nums` among them."""
    sql, values = f"SELECT {names} FROM memories WHERE ", [each(projects)]
    if nums is None:
        return rows(db, f"{sql} {IN_PROJECTS} ORDER BY num", *values)
    return rows(
        db,
        f"{sql} +{IN_PROJECTS} AND num IN (SELECT value FROM json_each(?)) ORDER BY num",
        *values,
        each(nums),
    )


def altered(db: Connection) -> list[str]:
    """Ids of the memories whose text no longer matches its fingerprint."""
    found: Iterable[Any] = db.execute("SELECT id, digest, text FROM memories")
    return [id for id, digest, text in found if fingerprint(text) != digest]
