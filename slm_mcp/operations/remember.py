"""Saving a note."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from slm_hooks.errors import SlmError
from slm_mcp.ingest import saving
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, counted, entries
from slm_mcp.operations.registry import Param, Reply, Time, Tool, operation
from slm_mcp.sessions.anchoring import Linker
from slm_mcp.store import claims, memories
from slm_mcp.store.memories import NoteKind, Status
from slm_mcp.store.projects import GLOBAL, UNFILED
from slm_mcp.store.usage import DAY
from slm_mcp.text.moments import seconds
from slm_mcp.text.secret_names import MASK

_MOST_SIMILAR = 3


class Remembered(Reply):
    id: str
    status: Status
    pinned: bool
    outcome: Literal["created", "confirmed"]
    project: str
    replaced: list[str]
    conflicts: list[str]  # those of `similar` that give the same subject another value
    similar: list[Entry]
    masked: int
    degraded: list[str]

    def render(self) -> str:
        parts = [
            f"{'Saved' if self.outcome == 'created' else 'Already known as'} [{self.id}] ({self.project})."
        ]
        if self.status == "quarantined":
            parts.append(
                "It is in quarantine, and will not be recalled until the user approves it (`slm review`)."
            )
        if self.status == "superseded":
            parts.append("Its key has a later value, so it is kept as an earlier version.")
        if self.conflicts:
            parts.append(f"It conflicts with {', '.join(self.conflicts)}.")
        if self.replaced:
            parts.append(f"It replaces {', '.join(self.replaced)}.")
        if self.masked:
            parts.append(
                f"Masked {counted(self.masked, 'secret or private passage', 'secrets or private passages')}."
            )
        parts += [f"Note: {cause}." for cause in self.degraded]
        if self.similar:
            parts.append(
                "If one of these is now wrong, save the same text again with `replaces` set to its id:"
            )
        return "\n".join([" ".join(parts), *(entry.line(60) for entry in self.similar)])


@operation(
    "remember",
    example='slm remember "Staging runs Postgres 16 on port 5433" --kind fact --key staging-db',
    tool=Tool(
        "adds",
        description="Save a decision, convention, preference or fix for later conversations. "
        "One self-contained fact per call, with the reason and the names of files or symbols.",
        always_load=True,
    ),
)
def remember(
    call: Call,
    text: Annotated[str, Param("What to remember.", stdin="text")],
    *,
    kind: Annotated[NoteKind, Param("")] = "note",
    tags: Annotated[list[str] | None, Param("Words to find or list it by.", flag="tag")] = None,
    importance: Annotated[
        float, Field(ge=0, le=1), Param("From 0 to 1.", in_tool=False)
    ] = saving.Draft.importance,
    pin: Annotated[bool, Param("Show it at the start of every conversation.")] = False,
    global_: Annotated[bool, Param("For every project, not only this one.")] = False,
    key: Annotated[str | None, Param("A name for the subject; replaces the note with the same key.")] = None,
    replaces: Annotated[str | None, Param("The id of the memory that this corrects.")] = None,
    at: Annotated[Time | None, Param("When it happened, if not now.", in_tool=False)] = None,
) -> Remembered:
    """Save a note.

    It is on disk and can be recalled when the reply comes. Secrets and <private> passages are masked first.
    """
    draft = saving.Draft(
        text=text,
        project=GLOBAL if global_ or _is_global(call, replaces) else call.project.num,
        kind=kind,
        tags=tuple(tags or ()),
        importance=importance,
        pinned=pin,
        key=key,
        replaces=replaces or None,
        at=seconds(at),
        branch=None if global_ else call.project.branch,
    )
    return store_note(call, draft)


def store_note(call: Call, draft: saving.Draft) -> Remembered:
    """Save it, and find the notes that it may contradict. Its vector is left to the job loop or the next search."""
    engine, project = call.engine, call.project
    prepared = saving.prepare(replace(draft, folder=project.folder))
    if not any(
        letter.isprintable() and not letter.isspace() for letter in prepared.draft.text.replace(MASK, "")
    ):
        raise SlmError(
            "the text is all secret, private or invisible, so nothing would be kept; say what to remember"
        )
    with engine.store.write() as db:
        record, outcome, replaced = saving.save(db, call.actor, prepared, project.hidden)
        rivals = memories.by_nums(db, claims.rivals(db, record.num)[:_MOST_SIMILAR])
    engine.part(Linker).note_saved(project, record)
    alike = []
    if twins := engine.twins.of(record.num, project.visible, _MOST_SIMILAR):
        with engine.store.read() as db:
            alike = memories.by_nums(db, twins)
    state = engine.embedder_trouble()
    degraded = [f"found by keyword only for now: the model is {state}"] if state else []
    if record.at > engine.clock() + DAY:
        degraded.append("its date is in the future, so it will outrank the notes made until then")
    if not state:
        engine.promise_vector(record.num)
    scopes = {GLOBAL: "global", UNFILED: "outside any project; save it as global for projects to see it"}
    return Remembered(
        id=record.id,
        status=record.status,
        pinned=record.pinned,
        outcome=outcome,
        project=scopes.get(record.project, project.name),
        replaced=[old.id for old in replaced],
        conflicts=[rival.id for rival in rivals],
        similar=entries(call, list({other.num: other for other in rivals + alike}.values())[:_MOST_SIMILAR]),
        masked=prepared.masked,
        degraded=degraded,
    )


def _is_global(call: Call, id: str | None) -> bool:
    """A correction stays in the scope of what it corrects."""
    if not id:
        return False
    with call.engine.store.read() as db:
        return memories.require(db, call.project.visible, id).project == GLOBAL
