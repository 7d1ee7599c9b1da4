"""JSON Lines, the format of `import` and `export`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from slm_hooks.errors import SlmError
from slm_mcp.ingest.saving import Draft, Prepared, as_record, is_known, prepare
from slm_mcp.store import links, memories
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Kind, Record, Status
from slm_mcp.store.projects import GLOBAL
from slm_mcp.text.moments import parse_moment, seconds

MAX_LINE = 2_000_000


def _moment(value: Any, info: ValidationInfo) -> datetime | None:
    if value is None or isinstance(value, datetime):
        return value
    return parse_moment(str(value), (info.context or {})["zone"]) if str(value).strip() else None


Time = Annotated[datetime | None, BeforeValidator(_moment)]


class Line(BaseModel):
    """One memory. Only `text` is required; fields of other programs are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, validate_by_name=True, serialize_by_alias=True)

    id: str | None = None
    text: str
    kind: Kind | None = None
    is_global: bool = Field(False, alias="global")
    ref: str | None = None
    speaker: str | None = None
    session: str | None = None
    at: Time = None
    tags: tuple[str, ...] = ()
    key: str | None = None
    pinned: bool = False
    importance: float = Field(Draft.importance, ge=0, le=1)
    status: Status = "active"
    source: str | None = None
    branch: str | None = None
    replaces: str | None = None
    derived_from: tuple[str, ...] = ()
    recorded: Time = None
    ended: Time = None
    confirmed: Time = None
    confirmations: int = Field(0, ge=0, le=1_000_000_000)
    origin: str | None = Field(None, pattern=r"^-?[0-9a-f]{1,16}$")


_PLAIN = (
    "text",
    "ref",
    "speaker",
    "session",
    "tags",
    "key",
    "pinned",
    "importance",
    "status",
    "source",
    "branch",
)
_TIMES = ("at", "recorded", "ended", "confirmed")


class Incoming(NamedTuple):
    line: Line
    prepared: Prepared


class Rejected(NamedTuple):
    number: int
    cause: str


def exported(db: Connection, record: Record) -> Line:
    times: dict[str, Any] = {
        name: datetime.fromtimestamp(value, UTC)
        for name in _TIMES
        if (value := getattr(record, name)) is not None
    }
    sources = memories.by_nums(db, links.targets(db, [record.num], links.DERIVED))
    return Line.model_construct(
        **{name: getattr(record, name) for name in (*_PLAIN, "id", "kind", "replaces", "confirmations")}
        | times,
        is_global=record.project == GLOBAL,
        derived_from=tuple(source.id for source in sources),
        origin=None if record.origin is None else f"{record.origin:x}",
    )


def read(raw_lines: Iterable[bytes], project: int, zone: tzinfo) -> Iterator[Incoming | Rejected]:
    """Each line that is not blank, ready to store or with the reason why not."""
    repeats: Counter[int] = Counter()
    for number, raw in enumerate(raw_lines, 1):
        if not raw.removeprefix(b"\xef\xbb\xbf").strip():
            continue
        try:
            yield incoming(_parse(raw, zone), project, repeats)
        except SlmError as error:
            yield Rejected(number, str(error))


def _parse(raw: bytes, zone: tzinfo) -> Line:
    if len(raw) > MAX_LINE:
        raise SlmError(f"it is longer than {MAX_LINE:,} bytes")
    try:
        fields = json.loads(raw.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise SlmError("it is not UTF-8; save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise SlmError(f"it is not JSON ({getattr(error, 'msg', error)}); write one object a line") from None
    if not isinstance(fields, dict):
        raise SlmError('it is not an object like {"text": "..."}')
    try:
        return Line.model_validate(
            {name: value for name, value in fields.items() if value is not None}, context={"zone": zone}
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise SlmError(f"{first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}") from None


def incoming(line: Line, project: int, repeats: Counter[int]) -> Incoming:
    """Prepare a line and fingerprint it. `repeats` keeps equal turns of one conversation apart."""
    draft = Draft(
        project=GLOBAL if line.is_global else project,
        kind=line.kind or ("episode" if line.session else "note"),
        at=seconds(line.at),
        **{name: getattr(line, name) for name in _PLAIN},
    )
    draft, terms, masked = prepare(draft)
    own_id = line.id if line.recorded else None
    origin = memories.fingerprint(
        json.dumps([own_id, draft.ref, draft.session, draft.speaker, draft.at, draft.text])
    )
    repeats[origin] += 1
    if draft.session and repeats[origin] > 1:
        origin = memories.fingerprint(f"{origin} {repeats[origin]}")
    if line.origin and abs(exported_origin := int(line.origin, 16)) < 1 << 63:
        origin = exported_origin
    return Incoming(line, Prepared(replace(draft, origin=origin), terms, masked))


def store(db: Connection, actor: Actor, item: Incoming, renamed: dict[str, str]) -> bool:
    """Store a line unless it is here already or was erased. `renamed` gathers the ids that had to change."""
    line, (draft, terms, _) = item
    if _is_present(db, line, draft):
        return False
    record = as_record(item.prepared, actor)
    if line.id and line.recorded:  # one of our exports, which keeps its id unless another project has it
        if memories.is_id(line.id) and not memories.is_taken(db, line.id):
            record = replace(record, id=line.id)
        else:
            renamed[line.id] = record.id
        record = _with_history(record, line, renamed)
    if (
        record.key
        and record.status == "active"
        and (rival := memories.by_key(db, record.project, record.key))
    ):
        record = _settle(db, actor, record, rival)
    record = memories.insert(db, actor, record, terms)
    sources = filter(None, (memories.by_id(db, renamed.get(id, id)) for id in line.derived_from))
    links.add(
        db, record.num, links.DERIVED, [source.num for source in sources if source.project == record.project]
    )
    return True


def _is_present(db: Connection, line: Line, draft: Draft) -> bool:
    if draft.origin is not None and is_known(db, draft.project, draft.origin):
        return True
    if line.id and line.recorded:
        same = memories.by_id(db, line.id)
        return same.project == draft.project if same else memories.was_erased(db, [draft.project], line.id)
    is_bare = draft.kind != "episode" and draft.ref is None and draft.at is None
    return is_bare and memories.equal_note(db, draft.project, draft.text, draft.key) is not None


def _with_history(record: Record, line: Line, renamed: dict[str, str]) -> Record:
    times: dict[str, Any] = {name: moment.timestamp() for name in _TIMES if (moment := getattr(line, name))}
    replaces = line.replaces and renamed.get(line.replaces, line.replaces)
    return replace(record, confirmations=line.confirmations, replaces=replaces, **times)


def _settle(db: Connection, actor: Actor, record: Record, rival: Record) -> Record:
    """Of two notes with one key, the later stays active."""
    if record.at < rival.at:
        return replace(record, status="superseded", ended=actor.now)
    memories.update(db, actor, "supersede", rival, status="superseded", ended=actor.now)
    return replace(record, replaces=record.replaces or rival.id)
