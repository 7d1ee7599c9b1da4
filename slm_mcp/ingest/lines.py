"""A memory as it is written in files: the record of `import`, `export` and `sync`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from slm_hooks.errors import SlmError
from slm_mcp.ingest.saving import Draft, Prepared, as_record, prepare
from slm_mcp.store import links, memories
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Kind, Record, Status
from slm_mcp.store.projects import GLOBAL
from slm_mcp.text.moments import parse_moment, seconds


def _moment(value: Any, info: ValidationInfo) -> datetime | None:
    if value is None or isinstance(value, datetime):
        return value
    return parse_moment(str(value), (info.context or {}).get("zone", UTC)) if str(value).strip() else None


Time = Annotated[datetime | None, BeforeValidator(_moment)]
Words = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value)
]


class Line(BaseModel):
    """One memory. Only `text` is required; fields of other programs are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, validate_by_name=True, serialize_by_alias=True)

    id: str | None = None
    text: str
    kind: Kind | None = None
    is_global: bool = Field(default=False, alias="global")
    ref: str | None = None
    speaker: str | None = None
    session: str | None = None
    at: Time = None
    tags: Words = ()
    key: str | None = None
    pinned: bool = False
    importance: float = Field(default=Draft.importance, ge=0, le=1)
    status: Status = "active"
    source: str | None = None
    branch: str | None = None
    replaces: str | None = None
    replaced: tuple[str, ...] = ()
    derived_from: tuple[str, ...] = ()
    recorded: Time = None
    ended: Time = None
    confirmed: Time = None
    confirmations: int = Field(default=0, ge=0, le=1_000_000_000)
    origin: str | None = Field(default=None, pattern=r"^-?[0-9a-f]{1,16}$")

    @property
    def own_id(self) -> str | None:
        """Its id, if slm wrote it. Other programs' lines have ids too, but not `recorded` as well."""
        return self.id if self.recorded else None

    @property
    def stated_origin(self) -> int | None:
        origin = int(self.origin, 16) if self.origin else None
        return origin if origin is not None and -1 << 63 <= origin < 1 << 63 else None

    def written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


LINKS = {"derived_from": links.DERIVED, "replaced": links.REPLACED}
"""The fields that list other memories, and their kinds of link."""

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


def exported(db: Connection, records: Iterable[Record]) -> Iterator[Line]:
    linked = {name: links.target_ids(db, kind) for name, kind in LINKS.items()}
    for record in records:
        fields = {
            name: getattr(record, name) for name in (*_PLAIN, "id", "kind", "replaces", "confirmations")
        }
        for name in _TIMES:
            fields[name] = (
                None if (value := getattr(record, name)) is None else datetime.fromtimestamp(value, UTC)
            )
        fields |= {name: tuple(targets.get(record.num, ())) for name, targets in linked.items()}
        yield Line.model_construct(
            **fields,
            is_global=record.project == GLOBAL,
            origin=None if record.origin is None else f"{record.origin:x}",
        )


def checked(fields: dict[str, Any], zone: tzinfo) -> Line:
    try:
        return Line.model_validate(
            {name: value for name, value in fields.items() if value is not None}, context={"zone": zone}
        )
    except ValidationError as error:
        first = error.errors()[0]
        name = first["loc"][0] if first["loc"] else "a field's name"
        raise SlmError(f"{name}: {first['msg'].removeprefix('Value error, ')}") from None


def incoming(line: Line, project: int, repeats: Counter[int]) -> Incoming:
    """Prepare a line and fingerprint it. `repeats` keeps equal turns of one conversation apart."""
    draft = Draft(
        project=GLOBAL if line.is_global else project,
        kind=line.kind or ("episode" if line.session else "note"),
        at=seconds(line.at),
        **{name: getattr(line, name) for name in _PLAIN},
    )
    draft, terms, masked = prepare(draft)
    origin = memories.fingerprint(
        json.dumps([line.own_id, draft.ref, draft.session, draft.speaker, draft.at, draft.text])
    )
    repeats[origin] += 1
    if draft.session and repeats[origin] > 1:
        origin = memories.fingerprint(f"{origin} {repeats[origin]}")
    return Incoming(line, Prepared(replace(draft, origin=line.stated_origin or origin), terms, masked))


def as_exported(item: Incoming, actor: Actor) -> Record:
    """The record that one of our own lines was written from."""
    line = item.line
    times: dict[str, Any] = {name: moment.timestamp() for name in _TIMES if (moment := getattr(line, name))}
    return replace(
        as_record(item.prepared, actor),
        id=line.id or "",
        origin=line.stated_origin,
        confirmations=line.confirmations,
        replaces=line.replaces if memories.is_id(line.replaces or "") else None,
        **times,
    )
