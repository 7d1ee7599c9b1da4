"""Summaries and facts from conversations. They are stored beside the turns, which never change."""

from collections.abc import Sequence
from dataclasses import replace

from slm_mcp.ingest.saving import Draft
from slm_mcp.llm import evidence, tasks
from slm_mcp.llm.consultation import Consultation
from slm_mcp.llm.support import supports_fact, supports_summary
from slm_mcp.store import memories, readings, traits
from slm_mcp.store.database import Connection
from slm_mcp.store.memories import LLM, Record

_MOST_PARTS = 40
_IMPORTANCE = 0.3  # below anything that was saved on purpose


def unread_turns(db: Connection, turn: Record) -> list[Record]:
    """The turns of its event that have not been summarised."""
    turns = evidence.event_turns(db, turn)
    unread = readings.among(db, readings.DIGEST, [one.num for one in turns])
    return evidence.standing(db, [one for one in turns if one.num in unread and one.status == "active"])


def digest(llm: Consultation, turns: Sequence[Record]) -> list[Draft]:
    texts = [evidence.line(turn, None) for turn in turns]
    reply = llm.decide(tasks.DIGEST, texts)
    drafts = _summarised(reply, turns, texts)
    for fact in reply.facts:
        entity, attribute, value = (
            " ".join(part.split()) for part in (fact.entity, fact.attribute, fact.value)
        )
        cited = list(turns[fact.cite - 1 : fact.cite]) if fact.cite > 0 else []
        holds = bool(cited) and supports_fact(cited[0].text, "\n".join(texts), entity, attribute, value)
        if entity and value:
            draft = _draft(f"{entity} {attribute} = {value}", cited if holds else turns, is_supported=holds)
            drafts.append(replace(draft, kind="fact"))
    return drafts


def conversation_parts(db: Connection, turn: Record) -> list[Record]:
    """The summaries of its conversation's events, if there are several. A long one gives an even sample."""
    turns = memories.by_nums(db, [num for num, _ in traits.conversation(db, turn)])
    parts = [one for one in _summaries(db, turns) if evidence.RECAP not in one.tags]
    parts = sorted(
        evidence.standing(db, parts), key=lambda one: min(o.num for o in evidence.origins(db, one))
    )
    return parts[:: -(-len(parts) // _MOST_PARTS)] if len(parts) > 1 else []


def recap(llm: Consultation, parts: Sequence[Record]) -> list[Draft]:
    texts = [evidence.line(part, None) for part in parts]
    drafts = _summarised(llm.decide(tasks.RECAP, texts), parts, texts)
    return [replace(draft, tags=(evidence.RECAP,)) for draft in drafts]


def completed(db: Connection, draft: Draft) -> Draft | None:
    """The draft as it is to be stored now, or None if it is known. The model's repeats confirm nothing."""
    if memories.equal_note(db, draft.project, draft.text, None):
        return None
    if evidence.RECAP not in draft.tags:
        return draft
    parts = memories.by_nums(db, draft.derived_from)
    turns = [turn for part in parts for turn in evidence.origins(db, part)]
    earlier = [one.id for one in _summaries(db, turns) if evidence.RECAP in one.tags]
    cited = draft.derived_from + tuple(turn.num for turn in turns)
    return replace(draft, derived_from=cited, replaces=next(iter(earlier), None))


def _summaries(db: Connection, turns: Sequence[Record]) -> list[Record]:
    found = evidence.offshoots(db, turns)
    return [one for one in found if (one.source, one.kind, one.status) == (LLM, "summary", "active")]


def _summarised(reply: tasks.Summary, sources: Sequence[Record], texts: Sequence[str]) -> list[Draft]:
    cited = "\n".join(text for number, text in enumerate(texts, 1) if number in reply.cites)
    draft = _draft(reply.summary, sources, is_supported=supports_summary(cited, reply.summary))
    return [draft] if reply.summary.strip() else []


def _draft(text: str, sources: Sequence[Record], *, is_supported: bool) -> Draft:
    """It is tied to all that the model read for it, so that erasing any of that erases it too."""
    return Draft(
        text=text,
        project=sources[0].project,
        kind="summary",
        status="active" if is_supported else "quarantined",
        source=LLM,
        branch=sources[-1].branch,
        at=sources[-1].at,
        importance=_IMPORTANCE,
        derived_from=tuple(source.num for source in sources),
    )
