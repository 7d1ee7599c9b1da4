"""The one way in which text becomes a memory: masked, checked, and stored with its keywords."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from slm_hooks.errors import SlmError
from slm_mcp.ingest import tombstones
from slm_mcp.ingest.doubts import doubt
from slm_mcp.store import claims, links, memories, moving, trust, usage
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import Kind, Record, Status
from slm_mcp.text.claims import claim
from slm_mcp.text.fix_notes import without_values
from slm_mcp.text.redact import redact
from slm_mcp.text.terms import terms

MAX_TEXT = 100_000
MAX_LABEL = 500
MAX_TAGS = 32

# A repeat this soon is a client's retry or a flood, not a second opinion.
_ECHO_SECONDS = 60.0
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True, kw_only=True)
class Draft:
    """A memory not yet stored. See `Record` for the fields."""

    text: str
    project: int
    kind: Kind = "note"
    status: Status = "active"
    source: str | None = None  # the actor's own, unless given
    speaker: str | None = None
    session: str | None = None
    branch: str | None = None
    ref: str | None = None
    key: str | None = None
    replaces: str | None = None
    at: float | None = None
    importance: float = 0.5
    pinned: bool = False
    tags: tuple[str, ...] = ()
    origin: int | None = None
    derived_from: tuple[int, ...] = ()
    folder: str | None = None  # where it was saved or said


class Prepared(NamedTuple):
    draft: Draft
    terms: list[str]
    masked: int


class Saved(NamedTuple):
    record: Record
    outcome: Literal["created", "confirmed"]
    replaced: list[Record]


def index_terms(text: str, tags: tuple[str, ...], key: str | None) -> list[str]:
    return terms("\n".join((text, *tags, key or "")))


def prepare(draft: Draft) -> Prepared:
    """The work that needs no transaction. Nothing may be stored that has not passed through here."""
    masked = 0

    def clean(name: str, value: str, limit: int) -> str:
        nonlocal masked
        if len(value) > limit:
            raise SlmError(
                f"the {name} has {len(value):,} characters and the limit is {limit:,}; shorten or split it"
            )
        redacted = redact(_UNSTORABLE.sub("\ufffd", value))
        masked += redacted.masked
        return redacted.text.strip()

    text = clean("text", draft.text, MAX_TEXT)
    if (draft.kind, draft.source) == memories.CAPTURED_FIX:  # an export or a sync may bring an old one
        text = without_values(text)
    if not text:
        raise SlmError("the text is empty; say what to remember")
    if len(draft.tags) > MAX_TAGS:
        raise SlmError(f"there are {len(draft.tags)} tags and the limit is {MAX_TAGS}; drop some")
    tags = tuple(dict.fromkeys(filter(None, (clean("tag", tag, MAX_LABEL) for tag in draft.tags))))
    labels = {
        name: clean(name, value, MAX_LABEL) or None
        for name in memories.LABELS
        if (value := getattr(draft, name))
    }
    draft = replace(draft, text=text, tags=tags, **labels)  # type: ignore[arg-type]
    return Prepared(draft, index_terms(text, tags, draft.key), masked)


def as_record(prepared: Prepared, actor: Actor) -> Record:
    draft = prepared.draft
    given = {name: getattr(draft, name) for name in Draft.__annotations__ if name in Record.__annotations__}
    given |= {"source": draft.source or actor.source, "at": actor.now if draft.at is None else draft.at}
    return Record(
        num=0,
        id=memories.new_id(),
        recorded=actor.now,
        ended=None,
        confirmed=None,
        confirmations=0,
        length=len(prepared.terms),
        digest=memories.fingerprint(draft.text),
        **given,
    )


def screened(db: Connection, prepared: Prepared, record: Record) -> Prepared | None:
    """Text that is read from elsewhere, and would become `record`, less its forgotten sentences."""
    left = tombstones.screened(db, record)
    if left is None:
        return None
    if left.text == prepared.draft.text:
        return prepared
    terms = index_terms(left.text, left.tags, left.key)
    return prepared._replace(draft=replace(prepared.draft, text=left.text), terms=terms)


def is_known(db: Connection, project: int, origin: int) -> bool:
    """Whether what came from this turn or line is stored already, or was erased and must stay so."""
    return memories.by_origin(db, project, origin) is not None or memories.was_erased(
        db, [project], None, origin
    )


def save(db: Connection, actor: Actor, prepared: Prepared, hidden: Container[int] = ()) -> Saved:
    """Store a memory. An equal note is confirmed instead, which also makes a retried save harmless."""
    saved = _save(db, actor, prepared, hidden)
    moving.note_folder(db, saved.record.num, prepared.draft.folder)
    return saved


def _save(db: Connection, actor: Actor, prepared: Prepared, hidden: Container[int]) -> Saved:
    draft = prepared.draft
    usage.note_work(db, draft.project, actor.now)
    record = as_record(prepared, actor)
    equal = None
    if draft.kind != "episode":
        equal = memories.equal_note(db, draft.project, draft.text, draft.key)
        if equal and equal.num in hidden:  # confirming it would leave nothing to be found here
            equal = None
        if not equal and draft.status == "active" and doubt(db, record.source, draft.text):
            record = replace(record, status="quarantined")
    if record.status == "quarantined" and (held := trust.held_note(db, draft.project, draft.text)):
        return Saved(held, "confirmed", [])
    outdated = _outdated(db, draft, equal)
    is_backdated = draft.at is not None and not draft.replaces and outdated and outdated[0].at > draft.at
    if is_backdated and not equal and record.status == "active":
        return _save_backdated(db, actor, record, prepared)
    if equal:
        record = equal if draft.status == "quarantined" else _confirm(db, actor, equal, prepared)
    else:
        record = insert(db, actor, _inheriting(record, outdated[0]) if outdated else record, prepared.terms)
        links.add(db, record.num, links.DERIVED, draft.derived_from)
    if draft.status == "quarantined" or record.status == "quarantined":
        outdated = []  # it takes their place only once it is approved
    supersede(db, actor, outdated, record, actor.now if draft.at is None else draft.at)
    return Saved(record, "confirmed" if equal else "created", outdated)


def _save_backdated(db: Connection, actor: Actor, record: Record, prepared: Prepared) -> Saved:
    versions = memories.versions_of_key(db, record.project, record.key or "")
    if same := next((one for one in versions if (one.text, one.at) == (record.text, record.at)), None):
        return Saved(same, "confirmed", [])
    record = insert_earlier_version(db, actor, record, prepared.terms)
    links.add(db, record.num, links.DERIVED, prepared.draft.derived_from)
    return Saved(record, "created", [])


def insert_earlier_version(db: Connection, actor: Actor, record: Record, terms: Sequence[str]) -> Record:
    """A value from before the key's present one goes into its history, between the versions around its time."""
    versions = memories.versions_of_key(db, record.project, record.key or "")
    later = next(one for one in versions if one.at > record.at)
    for one in versions:
        if one.at <= record.at < (one.ended or 0):
            memories.update(db, actor, "supersede", one, ended=record.at)
    record = insert(db, actor, replace(record, status="superseded", ended=later.at), terms)
    links.add(db, later.num, links.REPLACED, [record.num])
    return record


def insert(db: Connection, actor: Actor, record: Record, terms: Sequence[str]) -> Record:
    """Store a finished record, with the claim that it makes, if any."""
    record = memories.insert(db, actor, record, terms)
    index_claim(db, record)
    return record


def index_claim(db: Connection, record: Record) -> None:
    if record.kind not in ("episode", "summary") and (stated := claim(record.text)):
        claims.put(db, record, stated)


def supersede(db: Connection, actor: Actor, outdated: Sequence[Record], by: Record, since: float) -> None:
    for old in outdated:
        memories.update(db, actor, "supersede", old, status="superseded", ended=max(since, old.at))
        trust.judge(db, old, actor.source, trust.CORRECTED)
        if by.replaces != old.id and old.replaces != by.id:
            links.add(db, by.num, links.REPLACED, [old.num])


def _inheriting(record: Record, old: Record) -> Record:
    """A corrected pin or rule is still a pin or a rule."""
    kind = old.kind if record.kind == Draft.kind and old.kind != "episode" else record.kind
    return replace(
        record, replaces=old.id, key=record.key or old.key, pinned=record.pinned or old.pinned, kind=kind
    )


def _outdated(db: Connection, draft: Draft, equal: Record | None) -> list[Record]:
    """What the draft supersedes: only a named id or an equal key, never mere likeness."""
    found = [memories.require(db, [draft.project], draft.replaces)] if draft.replaces else []
    if found and found[0].status == "superseded" and not equal:
        raise SlmError(f"memory {draft.replaces} has been replaced already; replace its latest version")
    if draft.key and (keyed := memories.by_key(db, draft.project, draft.key)) and keyed not in found:
        found.append(keyed)
    return [old for old in found if old != equal and old.status != "superseded"]


def _confirm(db: Connection, actor: Actor, record: Record, prepared: Prepared) -> Record:
    """Count the repeat, and take over whatever the draft adds to the stored note."""
    draft = prepared.draft
    merged = {
        "pinned": record.pinned or draft.pinned,
        "key": record.key or draft.key,
        "kind": record.kind if draft.kind == Draft.kind else draft.kind,
        "importance": record.importance if draft.importance == Draft.importance else draft.importance,
        "tags": tuple(dict.fromkeys(record.tags + draft.tags))[:MAX_TAGS],
    }
    if draft.replaces == record.id:  # an edit that leaves the text as it is
        merged |= {"kind": draft.kind, "importance": draft.importance, "tags": draft.tags}
    elif actor.now - (record.confirmed or record.recorded) > _ECHO_SECONDS:
        merged |= {"confirmations": record.confirmations + 1, "confirmed": actor.now}
        trust.judge(db, record, draft.source or actor.source, trust.UPHELD)
    elif claims.rivals(db, record.num):  # saying it again after its rival makes it the newer
        merged["confirmed"] = actor.now
    if record.session and not draft.session and not draft.derived_from:
        links.relabel(db, record.num, links.DERIVED, links.QUOTES)
    usage.note_use(db, [record.num], actor.now)
    changes = {name: value for name, value in merged.items() if value != getattr(record, name)}
    if not changes:
        return record
    record = memories.update(db, actor, "confirm", record, **changes)
    if changes.keys() & {"tags", "key"}:
        reindex(db, record)
    return record


def reindex(db: Connection, record: Record) -> None:
    memories.reindex(db, record, index_terms(record.text, record.tags, record.key))
