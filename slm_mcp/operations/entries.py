"""A memory as replies show it."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from slm_mcp.operations.call import Call
from slm_mcp.sessions.anchors import Anchors
from slm_mcp.store import claims, projects, trust
from slm_mcp.store.memories import Kind, Record, Status
from slm_mcp.text.budget import clip, printable, shares, tokens

DEFAULT_TOKENS = 2000
_NOTE_TOKENS = 25  # kept back for saying what was cut
_LEAST_TOKENS = 12  # less of a text tells nothing

_COPIED = ("id", "ref", "text", "kind", "status", "source", "speaker", "session", "branch", "tags", "key")
_COPIED_TOO = ("pinned", "importance", "replaces", "confirmations")


class Entry(BaseModel):
    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)

    id: str
    ref: str | None
    text: str
    at: datetime
    kind: Kind
    status: Status
    is_global: bool = Field(alias="global")
    source: str
    speaker: str | None
    session: str | None
    branch: str | None
    tags: list[str]
    key: str | None
    pinned: bool
    importance: float
    replaces: str | None
    confirmations: int
    recorded: datetime
    marks: list[str]  # cautions to show with it, such as that it is from another project

    @property
    def labels(self) -> str:
        labels = [
            self.speaker or self.source,
            f"on {self.branch}" if self.branch not in (None, "main", "master") else None,
            "global" if self.is_global else None,
            "pinned" if self.pinned else None,
            self.status if self.status != "active" else None,
            *self.marks,
        ]
        return " ".join(", ".join(filter(None, labels)).split())

    @cached_property
    def heading(self) -> str:
        return printable(f"[{self.id}] {self.at.date()} {self.kind} ({self.labels}):")

    def line(self, budget: int | None = None) -> str:
        """Further lines are indented, so that a memory's text cannot pass for another entry."""
        text = self.text if budget is None else clip(self.text, budget)
        return f"{self.heading} {printable(text)}".replace("\n", "\n  ")


def entry_fields(call: Call, records: Sequence[Record]) -> list[dict[str, Any]]:
    """The fields of each record's `Entry`, for subclasses that add their own."""
    return [
        {name: getattr(record, name) for name in _COPIED + _COPIED_TOO}
        | {
            "at": call.moment(record.at),
            "recorded": call.moment(record.recorded),
            "global": record.project == projects.GLOBAL,
            "marks": marks,
        }
        for record, marks in zip(records, _marks(call, records), strict=True)
    ]


def entries(call: Call, records: Sequence[Record]) -> list[Entry]:
    return [Entry(**fields) for fields in entry_fields(call, records)]


def _marks(call: Call, records: Sequence[Record]) -> list[list[str]]:
    if not records:
        return []
    stale = call.engine.part(Anchors).marks(call.project, records)
    marks = [[stale[record.num]] if record.num in stale else [] for record in records]
    with call.engine.store.read() as db:
        overruled = claims.overruled(db, [record.num for record in records])
        wrong = trust.called_wrong(db, [record.num for record in records if record.status == "active"])
        for record, own in zip(records, marks, strict=True):
            if record.num in wrong:
                own.append("marked wrong")
            if conflict := overruled.get(record.num):
                own.append(f"{'outdated' if conflict.is_newer else 'disputed'}: see {conflict.id}")
            if record.num in call.project.hidden:
                own.append("only in another working tree")
            if record.project not in call.project.visible:
                own.append(f"project {projects.name(db, record.project)}")
    return marks


def lines(shown: Sequence[Entry], budget: int = DEFAULT_TOKENS) -> list[str]:
    """Entries within a budget: long texts are cut first, then the last entries are left out, and both are said."""
    kept: list[Entry] = []
    spare = budget - _NOTE_TOKENS
    for entry in shown:
        spare -= tokens(entry.heading) + 1 + min(_LEAST_TOKENS, tokens(entry.text))
        if kept and spare < 0:
            break
        kept.append(entry)
    sizes = [tokens(entry.text.replace("\n", "\n  ")) for entry in kept]
    given = shares(
        sizes, max(budget - _NOTE_TOKENS - sum(tokens(entry.heading) + 1 for entry in kept), _LEAST_TOKENS)
    )
    notes = [f"{len(shown) - len(kept)} more did not fit"] if len(kept) < len(shown) else []
    notes += ["`show` gives a cut text in full"] if given != sizes else []
    rendered = [entry.line(share) for entry, share in zip(kept, given, strict=True)]
    return rendered + ([f"({'; '.join(notes)})"] if notes else [])


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
