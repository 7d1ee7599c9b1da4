"""Answer a hook. Not an operation of the catalogue: only the hook command sends these."""

from collections.abc import Callable, Sequence

from slm_mcp.engine import Engine
from slm_mcp.lifecycle import patterns
from slm_mcp.operations.call import Call, Sender
from slm_mcp.operations.entries import entries
from slm_mcp.places import Project, root_of
from slm_mcp.sessions import briefing, catching_up, observing, quoting, reminders, switches, tracking
from slm_mcp.sessions.payloads import Event
from slm_mcp.sessions.quoting import Group, Quote
from slm_mcp.store import conversations, injections
from slm_mcp.store.conversations import Conversation
from slm_mcp.store.injections import Injection, Occasion
from slm_mcp.store.memories import Record

Deliver = Callable[[str], bool]
"""Sends the text for the model's context, once, and says whether the hook was still waiting for it."""


def answer(engine: Engine, event: Event, deliver: Deliver) -> None:
    """Deliver what the event calls for, if anything. Work that the client need not wait for comes after that."""
    if event.meaning != "tool":
        tracking.read_spool(engine)
    conversation, off = tracking.track(engine, event, engine.clock())
    reply = _Reply(Call(engine, Sender("hook", conversation.folder)), event, conversation, deliver)
    watcher = engine.part(observing.Watcher)
    if event.meaning in ("stop", "end"):
        catching_up.settle(engine, conversation.id)
    elif switches.switch_in(event.prompt):
        deliver(
            f"slm has seen this message, and nothing is left to do: memory is {'off' if off else 'on'} here."
        )
    elif not off:
        with engine.foreground():
            reply.send()
    deliver("")
    if off or event.meaning == "end":
        watcher.release(conversation.id)
    elif event.meaning in ("start", "prompt"):
        watcher.keep(conversation)
    elif event.action and event.action.kind == "edit":
        edits = [(path, engine.clock()) for path in event.action.paths]
        observing.note_edits(engine, conversation, edits, event.folder)
    if event.meaning == "start" and not off:
        catching_up.prune(engine, conversation.project)


class _Reply:
    def __init__(self, call: Call, event: Event, conversation: Conversation, deliver: Deliver) -> None:
        self._call, self._event, self._conversation, self._deliver = call, event, conversation, deliver
        self._engine = call.engine

    def send(self) -> None:
        event, engine = self._event, self._engine
        if event.meaning == "start":
            catching_up.before_briefing(engine, self._conversation.project, event.conversation)
        # Clients run hooks in parallel, and a memory is to be shown once.
        with engine.part(tracking.Locks).of("showing", event.conversation):
            if event.meaning == "start":
                self._start()
            elif event.meaning == "delegate":
                self._show("briefing", _briefing(self._call, event.conversation, set()), briefing.MAX_TOKENS)
            elif event.meaning == "prompt":
                self._prompt()
            elif event.action:
                self._tool(event.action.paths)

    def _start(self) -> None:
        # Gemini does not keep the opening context in a conversation's history.
        if self._event.source != "resume" or self._event.client == "gemini":
            with self._engine.store.write() as db:
                conversations.update(db, self._conversation.id, briefed=None)
        shown = self._shown()
        self._show("briefing", _briefing(self._call, self._conversation.id, shown), briefing.MAX_TOKENS)

    def _prompt(self) -> None:
        call, shown = self._call, self._shown()
        conversation = self._conversation
        if conversation.briefed is None:  # the opening hook ran out of time, or memory was off then
            catching_up.before_briefing(self._engine, conversation.project, conversation.id)
        found = reminders.about_prompt(
            self._engine, call.project, conversation, self._event.prompt, call.now, shown
        )
        groups = [Group("Possibly relevant", _quotes(call, found), reserved=reminders.MAX_TOKENS // 2)]
        if conversation.briefed is None:
            opening = _briefing(call, conversation.id, {record.num for record in found})
            self._show("briefing", opening + groups, briefing.MAX_TOKENS)
        else:
            self._show("prompt", groups, reminders.MAX_TOKENS)

    def _tool(self, paths: Sequence[str]) -> None:
        engine, project = self._engine, self._conversation.project
        fixes = reminders.about_error(engine, project, self._event.error) if self._event.error else []
        found = {"What fixed this error last time": fixes}
        root = root_of(engine.store, self._conversation.folder) if paths else None
        for given in paths[:10]:
            if root and (path := observing.relative(root, self._event.folder, given)):
                found[f"Notes about {path}"] = reminders.about_file(
                    engine, Project(project, root.name, root, hidden=self._call.project.hidden), path
                )
        if not any(found.values()):
            return
        shown, groups = self._shown(), []
        for heading, records in found.items():
            if new := [record for record in records if record.num not in shown]:
                groups.append(Group(heading, _quotes(self._call, new), max_chars=800))
                shown |= {record.num for record in new}
        self._show("error" if fixes else "file", groups, reminders.MAX_TOKENS)

    def _shown(self) -> set[int]:
        """What the assistant's present context holds already."""
        with self._engine.store.read() as db:
            self._conversation = conversations.find(db, self._conversation.id) or self._conversation
            since = 0.0 if self._event.agent else self._conversation.briefed
            return (
                set()
                if since is None
                else injections.shown(db, self._conversation.id, self._event.agent, since)
            )

    def _show(self, occasion: Occasion, groups: list[Group], max_tokens: int) -> None:
        text, ids = quoting.block(groups, max_tokens)
        opens = occasion == "briefing" and not self._event.agent and self._conversation.briefed is None
        now = self._engine.clock()
        if self._deliver(text) and (ids or opens):
            with self._engine.store.write() as db:
                injections.add(db, self._conversation.id, self._event.agent, Injection(now, occasion, ids))
                if opens:
                    conversations.update(db, self._conversation.id, briefed=now)


def _briefing(call: Call, conversation: str, shown: set[int]) -> list[Group]:
    scope = call.project.visible
    with call.engine.store.read() as db:
        sections = briefing.sections(db, scope, conversation, call.project.hidden)
    return [
        group._replace(quotes=_quotes(call, [record for record in records if record.num not in shown]))
        for group, records in sections
    ] + [_habits(call)]


def _habits(call: Call) -> Group:
    engine = call.engine
    engine.journal.note(call.project.num, [], engine.clock())
    found = patterns.for_briefing(engine.store, engine.learning, call.project.visible)
    quotes = [Quote(pattern.id, f"[{pattern.id}]", pattern.prompt) for pattern in found]
    return Group("Habits seen in this project", quotes, reserved=200)


def _quotes(call: Call, records: Sequence[Record]) -> list[Quote]:
    return [Quote(entry.id, entry.heading, entry.text) for entry in entries(call, records)] if records else []
