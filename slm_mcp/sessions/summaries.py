"""Say where a conversation stopped, from its stored turns, its observations and git. No model is used."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from slm_mcp.checkouts import locate
from slm_mcp.engine import Engine
from slm_mcp.ingest.saving import Draft, prepare, save
from slm_mcp.places import project_at
from slm_mcp.sessions import switches
from slm_mcp.sessions.quoting import shorten
from slm_mcp.store import conversations, links, observations, reminders
from slm_mcp.store.audit import Actor
from slm_mcp.store.conversations import Conversation
from slm_mcp.store.memories import Record
from slm_mcp.store.pauses import Pause
from slm_mcp.text.redact import redact
from slm_mcp.text.sentences import SENTENCE_END

_UNFINISHED = re.compile(
    r"\b(?:todo|next steps?|follow-ups?|remain(?:s|ing)|still (?:need|fail|to|ha)\w*|not yet|left to do|untested"
    r"|(?:have|has|did|could)(?:n't| not)|unable to|you(?:'ll| will)? need to)\b|[?？]$"
    r"|还[没未需要]|尚未|待办|下一步|剩[下余]|未能",
    re.IGNORECASE,
)
_REFLOG_COMMIT = re.compile(r"^(\w+) HEAD@\{(\d+)\} commit[^:\n]*: (.*)", re.MULTILINE)
_GIT_SECONDS = 2.0
# A window left open, or a transcript copied, says nothing of what was done long after the last turn.
_AFTERWARDS_SECONDS = 3600.0


def summarise(engine: Engine, conversation: Conversation, failing: Sequence[str]) -> bool:
    """Store the conversation's summary in place of its last. False if it has no turn to summarise."""
    project, id = conversation.project, conversation.id
    with engine.store.read() as db:
        goal = reminders.turn(db, project, id, "user", last=False)
        asked = reminders.turn(db, project, id, "user", last=True)
        answer = reminders.turn(db, project, id, "assistant", last=True)
        if not goal or not asked:
            return False
        turns = list(filter(None, (goal, asked, answer)))
        ended = max(turn.at for turn in turns)
        span = (goal.at, min(max(ended, conversation.seen), ended + _AFTERWARDS_SECONDS))
        files = observations.during(db, project, id, *span)
        off = switches.periods(db, conversation)
    text = _text(goal, asked, answer, files, _commits(conversation.folder, *span, off), failing)
    draft = Draft(
        text=text,
        project=project,
        kind="summary",
        source="slm",
        session=id,
        branch=turns[-1].branch,
        at=ended,
        tags=(reminders.SUMMARY_TAG,),
        folder=project_at(engine.store, conversation.folder).folder,
    )
    prepared = prepare(draft)
    with engine.store.write() as db:
        previous = reminders.summary_of(db, project, id)
        if reminders.still_stored(db, turns):  # else one was forgotten while git ran
            replacing = prepared._replace(
                draft=replace(prepared.draft, replaces=previous.id if previous else None)
            )
            summary = save(db, Actor("capture", engine.clock()), replacing).record
            # A shortened turn may hold part of a note, which `forget` could not cut out by its text.
            quoted = [turn.num for turn in turns]
            notes = reminders.notes_from(db, quoted)
            links.add(db, summary.num, links.DERIVED, quoted + notes)
            observations.tie(db, project, id, *span, summary.num)
            conversations.update(db, id, summarised=True)
    return True


def _text(
    goal: Record,
    asked: Record,
    answer: Record | None,
    files: list[tuple[str, bool]],
    commits: list[str],
    failing: Sequence[str],
) -> str:
    answered = answer is not None and answer.at >= asked.at
    outcome = shorten(answer.text, 300) if answer else ""
    sentences = [" ".join(part.split()) for part in SENTENCE_END.split(answer.text)] if answer else []
    open_ends = [
        *([] if answered else ["the last request was not answered"]),
        *(f"{command} was last seen failing" for command in failing[-2:]),
        *[shorten(said, 140) for said in sentences if _UNFINISHED.search(said) and said not in outcome][:2],
    ]
    parts = {
        "Goal": shorten(goal.text, 200),
        "Last request": shorten(asked.text, 160) if asked != goal else "",
        "Outcome": outcome,
        "Open ends": "; ".join(open_ends),
        "Files edited": _listed([path for path, own in files if own], 8),
        "Also changed meanwhile": _listed([path for path, own in files if not own], 4),
        "Branch": (answer or asked).branch,
        "Commits": _listed(commits, 3),
    }
    return "\n".join(f"{name}: {value}" for name, value in parts.items() if value)


def _listed(items: list[str], limit: int) -> str:
    return ", ".join(items[:limit]) + (f" and {len(items) - limit} more" if len(items) > limit else "")


def _commits(folder: str, since: float, until: float, off: list[Pause]) -> list[str]:
    """Those made in this working tree while memory was on. The reflog, unlike the log, leaves out what was pulled."""
    place = locate(folder)
    if place is None or not Path(place.root, ".git").exists():
        return []
    command = [
        "git",
        "log",
        "-g",
        "-500",
        "--no-show-signature",
        "--date=unix",
        "--format=%h %gd %gs",
        "HEAD",
    ]
    try:
        done = subprocess.run(
            command, cwd=place.root, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS
        )
    except OSError, subprocess.TimeoutExpired:
        return []
    made = _REFLOG_COMMIT.findall(done.stdout.decode(errors="replace"))
    return [
        f"{commit} {shorten(redact(subject).text, 60)}"
        for commit, at, subject in made
        if since - 1 < int(at) <= until
        if not any(pause._replace(since=int(pause.since)).covers(int(at)) for pause in off)
    ]
