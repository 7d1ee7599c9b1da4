"""Turn what is new in a transcript into episodes, notes, fixes and observations."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from slm_mcp.engine import Engine
from slm_mcp.ingest.policy.statements import statements
from slm_mcp.ingest.saving import Draft, Prepared, as_record, prepare, save, screened
from slm_mcp.places import is_collection, project_at
from slm_mcp.sessions import habits, observing, roaming
from slm_mcp.sessions.failures import Fix, FixFinder
from slm_mcp.sessions.switches import Screen
from slm_mcp.sessions.transcripts.events import Step, Turn
from slm_mcp.sessions.transcripts.exchanges import Exchange, exchanges
from slm_mcp.sessions.transcripts.reader import Transcript
from slm_mcp.store import conversations, links, memories, pauses, reminders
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
    if not conversation.position:
        _mark_possible_parents(engine, conversation)
    transcript = Transcript(Path(conversation.transcript), conversation.client, conversation.position)
    screen, reading = Screen(engine, conversation), _Reading(engine, conversation, transcript)
    for exchange in exchanges(transcript, conversation.launched):
        if events := screen.passed(exchange):
            reading.take(exchange, events)
    reading.flush()
    position = min(
        at for at in (transcript.offset, reading.finder.offset, screen.held_from) if at is not None
    )
    if position != conversation.position:
        with engine.store.write() as db:
            conversations.update(db, conversation.id, position=position)
    return replace(reading.counts, failing=reading.finder.failing, unreadable=transcript.unreadable)


def _mark_possible_parents(engine: Engine, fresh: Conversation) -> None:
    """A new conversation may be a fork of one that was killed while off, with records still unmarked."""
    with engine.store.read() as db:
        unfinished = conversations.unfinished(db) if pauses.exist(db) else []
    for other in unfinished:
        if other.id != fresh.id and other.client == fresh.client and other.transcript:
            with contextlib.suppress(OSError):
                transcript, screen = (
                    Transcript(Path(other.transcript), other.client, other.position),
                    Screen(engine, other),
                )
                for exchange in exchanges(transcript, other.launched):
                    screen.passed(exchange)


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
        self._project = project_at(engine.store, conversation.folder)
        self._roams = is_collection(conversation.launched)
        self.counts = Captured()
        self.finder = FixFinder()
        self._waiting: list[tuple[Turn | Step, int]] = []
        self._edits: list[tuple[str, float]] = []
        self._sightings: list[Sighting] = []

    def take(self, exchange: Exchange, events: list[tuple[Turn | Step, int]]) -> None:
        """Queue the events of an exchange, for the project in which it took place."""
        if self._roams:
            self.flush()
            worked = exchange.paths("run") + exchange.paths("edit")
            self._conversation = roaming.follow(
                self._engine, self._conversation, worked, exchange.paths("read")
            )
            self._project = project_at(self._engine.store, self._conversation.folder)
        self._waiting += _without_narration(
            (event, offset)
            for event, offset in events
            if isinstance(event, Turn) or event.action.kind != "other"
        )
        if len(self._waiting) >= _BATCH:
            self.flush()

    def flush(self) -> None:
        for start in range(0, len(self._waiting), _BATCH):
            self._store(self._waiting[start : start + _BATCH])
        observing.note_edits(self._engine, self._conversation, self._edits)
        self._engine.habits.note(self._conversation.project, self._sightings)
        self._waiting, self._edits, self._sightings = [], [], []

    def _store(self, batch: list[tuple[Turn | Step, int]]) -> None:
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
            new = [(draft, fix) for draft, fix in found if not memories.has_come_from(db, draft.origin or 0)]
        self.counts.skipped += len(found) - len(new)
        if ready := [([prepare(draft)] if fix else prepare_turn(draft), fix) for draft, fix in new]:
            self._save(ready)

    def _see(self, step: Step, offset: int) -> Fix | None:
        if step.action.kind == "edit" and not step.result.failed:
            self._edits += [(path, step.result.at.timestamp()) for path in step.action.paths]
        self._sightings += habits.shown_by(step, self._conversation.id)
        return self.finder.see(step, offset)

    def _relative(self, text: str) -> str:
        return text.replace(f"{self._project.root}{os.sep}", "") if self._project.root else text

    def _draft(self, text: str, record: str, at: float) -> Draft:
        conversation = self._conversation
        # Claude Code's ids are unique everywhere, and a forked conversation repeats them.
        scope = "" if conversation.client == "claude-code" else conversation.id
        # Gemini records no branch. The present one is right only for a conversation that is going on.
        present = self._project.branch if conversation.state != "closed" else None
        return Draft(
            text=text,
            project=conversation.project,
            kind="episode",
            session=conversation.id,
            branch=(self._transcript.branch or present or "")[:200] or None,
            at=at,
            folder=self._project.folder,
            origin=memories.fingerprint(f"{conversation.client} {scope} {record}"),
        )

    def _save(self, ready: list[tuple[list[Prepared], Fix | None]]) -> None:
        actor = Actor("capture", self._engine.clock())
        with self._engine.store.write() as db:
            for prepared, fix in ready:
                if kept := _still_wanted(db, actor, prepared):
                    self.counts.masked += kept[0].masked
                    self.counts.stored += (
                        _save_fix(db, actor, kept[0], fix) if fix else save_turn(db, actor, kept)
                    )
            conversations.update(db, self._conversation.id, captured=actor.now, summarised=False)


def _still_wanted(db: Connection, actor: Actor, prepared: list[Prepared]) -> list[Prepared]:
    """A turn and its notes, less what has been forgotten, or stored meanwhile from a fork."""
    whole, *notes = prepared
    if memories.has_come_from(db, whole.draft.origin or 0):
        return []
    if (turn := screened(db, whole, as_record(whole, actor))) is None:
        return []
    stated = [note for note in notes if turn is whole or note.draft.text in turn.draft.text]
    return [turn, *(note for note in stated if screened(db, note, as_record(note, actor)) is note)]


def _save_fix(db: Connection, actor: Actor, prepared: Prepared, fix: Fix) -> int:
    draft = prepared.draft
    at = draft.at or actor.now
    saved = save(db, actor, prepared)
    asked = reminders.turn(db, draft.project, draft.session or "", "user", last=True, until=at)
    links.add(db, saved.record.num, links.DERIVED, [asked.num] if asked else [])
    reminders.add_fix(db, fix.failure.signature, saved.record.num, at)
    return saved.outcome == "created"
