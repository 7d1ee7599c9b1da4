"""Turn what is new in a transcript into episodes, notes, fixes and observations."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from slm_mcp.engine import Engine
from slm_mcp.ingest.policy.statements import statements
from slm_mcp.ingest.saving import Draft, Prepared, is_known, prepare, save
from slm_mcp.places import locate
from slm_mcp.sessions import habits, observing
from slm_mcp.sessions.failures import Fix, FixFinder
from slm_mcp.sessions.tracking import switch_in
from slm_mcp.sessions.transcripts.events import Step, Turn
from slm_mcp.sessions.transcripts.reader import Transcript
from slm_mcp.store import conversations, links, memories, reminders
from slm_mcp.store.audit import Actor
from slm_mcp.store.conversations import Conversation
from slm_mcp.store.database import Connection
from slm_mcp.store.habits import Sighting
from slm_mcp.text.redact import redact

# Of a longer turn, which is nearly always a paste, the two ends are kept.
MAX_TURN = 8000
_NARRATION = 200
_BATCH = 100


@dataclass
class Captured:
    stored: int = 0
    skipped: int = 0
    masked: int = 0
    failing: list[str] = field(default_factory=list)  # commands that failed and have not passed since
    unreadable: list[int] = field(default_factory=list)  # lines, counted from where the reading began


def capture(engine: Engine, conversation: Conversation) -> Captured:
    """Safe to repeat: each memory is known by the record that it came from."""
    if not conversation.transcript or not os.path.isfile(conversation.transcript):
        return Captured()
    transcript = Transcript(Path(conversation.transcript), conversation.client, conversation.position)
    reading = _Reading(engine, conversation, transcript)
    events = _without_narration(reading.while_on())
    while batch := list(islice(events, _BATCH)):
        reading.store(batch)
    observing.note_edits(engine, conversation, reading.edits)
    engine.habits.note(conversation.project, reading.sightings)
    unfixed = reading.finder.offset
    position = transcript.offset if unfixed is None else min(unfixed, transcript.offset)
    if position != conversation.position:
        with engine.store.write() as db:
            conversations.update(db, conversation.id, position=position)
    return replace(reading.counts, failing=reading.finder.failing, unreadable=transcript.unreadable)


def prepare_turn(episode: Draft) -> list[Prepared]:
    """An episode, followed by the notes that its user states in it."""
    text, masked = redact(episode.text)
    kept = text if len(text) <= MAX_TURN else f"{text[: MAX_TURN // 2]}\n[…]\n{text[-MAX_TURN // 2 :]}"
    stated = statements(text) if episode.speaker == "user" else []
    notes = [replace(episode, kind=kind, text=said, origin=None) for kind, said in stated if said in kept]
    return [prepare(replace(episode, text=kept))._replace(masked=masked), *map(prepare, notes)]


def save_turn(db: Connection, actor: Actor, prepared: list[Prepared]) -> int:
    """Store what `prepare_turn` made, and return how many memories are new."""
    episode = save(db, actor, prepared[0]).record
    notes = [save(db, actor, note) for note in prepared[1:]]
    for note in notes:  # a repeated note cites every turn that stated it, so that `forget` finds them all
        links.add(db, note.record.num, links.DERIVED, [episode.num])
    return 1 + sum(note.outcome == "created" for note in notes)


def _without_narration(events: Iterable[tuple[Turn | Step, int]]) -> Iterator[tuple[Turn | Step, int]]:
    """Drop the assistant's "let me look at that" before a tool call."""
    held = None
    for event, offset in events:
        if held and isinstance(event, Turn):
            yield held
        held = None
        if isinstance(event, Turn) and event.speaker == "assistant" and len(event.text) < _NARRATION:
            held = (event, offset)
        else:
            yield event, offset
    if held:
        yield held


class _Reading:
    def __init__(self, engine: Engine, conversation: Conversation, transcript: Transcript) -> None:
        self._engine = engine
        self._conversation = conversation
        self._transcript = transcript
        place = locate(conversation.folder)
        # Gemini records no branch. The present one is right only for a conversation that is going on.
        self._branch = place.branch if place and conversation.state != "closed" else None
        self._root = place.root if place else None
        self.counts = Captured()
        self.finder = FixFinder()
        self.edits: list[tuple[str, float]] = []
        self.sightings: list[Sighting] = []

    def while_on(self) -> Iterator[tuple[Turn | Step, int]]:
        """The transcript's events, less those from when memory was off."""
        project, id = self._conversation.project, self._conversation.id
        with self._engine.store.read() as db:
            pauses = conversations.pauses(db, project, id)
        for event, offset in self._transcript:
            at = (event.at if isinstance(event, Turn) else event.result.at).timestamp()
            # The prompt hook has usually seen a switch already, but not if the daemon was down.
            if isinstance(event, Turn) and event.speaker == "user" and (switch := switch_in(event.text)):
                with self._engine.store.write() as db:
                    (conversations.pause if switch == "off" else conversations.resume)(db, project, id, at)
                    pauses = conversations.pauses(db, project, id)
            elif not any(pause.covers(at) for pause in pauses):
                yield event, offset

    def store(self, batch: list[tuple[Turn | Step, int]]) -> None:
        found: list[tuple[Draft, Fix | None]] = []
        for event, offset in batch:
            if isinstance(event, Turn):
                draft = self._draft(event.text, event.id, event.at.timestamp())
                found.append((replace(draft, source=event.speaker, speaker=event.speaker), None))
            elif fix := self._see(event, offset):
                draft = self._draft(
                    self._relative(fix.text), f"fix {event.result.id}", event.result.at.timestamp()
                )
                found.append((replace(draft, kind="fix", source="tool"), fix))
        with self._engine.store.read() as db:
            new = [(draft, fix) for draft, fix in found if not is_known(db, draft.project, draft.origin or 0)]
        self.counts.skipped += len(found) - len(new)
        if ready := [([prepare(draft)] if fix else prepare_turn(draft), fix) for draft, fix in new]:
            self._save(ready)

    def _see(self, step: Step, offset: int) -> Fix | None:
        if step.action.kind == "edit" and not step.result.failed:
            self.edits += [(path, step.result.at.timestamp()) for path in step.action.paths]
        self.sightings += habits.shown_by(step, self._conversation.id)
        return self.finder.see(step, offset)

    def _relative(self, text: str) -> str:
        return text.replace(f"{self._root}{os.sep}", "") if self._root else text

    def _draft(self, text: str, record: str, at: float) -> Draft:
        conversation = self._conversation
        # Claude Code's ids are unique everywhere, and a forked conversation repeats them.
        scope = "" if conversation.client == "claude-code" else conversation.id
        return Draft(
            text=text,
            project=conversation.project,
            kind="episode",
            session=conversation.id,
            branch=(self._transcript.branch or self._branch or "")[:200] or None,
            at=at,
            origin=memories.fingerprint(f"{conversation.client} {scope} {record}"),
        )

    def _save(self, ready: list[tuple[list[Prepared], Fix | None]]) -> None:
        actor = Actor("capture", self._engine.clock())
        with self._engine.store.write() as db:
            for prepared, fix in ready:
                self.counts.masked += prepared[0].masked
                self.counts.stored += (
                    _save_fix(db, actor, prepared[0], fix) if fix else save_turn(db, actor, prepared)
                )
            conversations.update(db, self._conversation.id, captured=actor.now, summarised=False)


def _save_fix(db: Connection, actor: Actor, prepared: Prepared, fix: Fix) -> int:
    draft = prepared.draft
    at = draft.at or actor.now
    saved = save(db, actor, prepared)
    asked = reminders.turn(db, draft.project, draft.session or "", "user", last=True, until=at)
    links.add(db, saved.record.num, links.DERIVED, [asked.num] if asked else [])
    reminders.add_fix(db, fix.failure.signature, saved.record.num, at)
    return saved.outcome == "created"
