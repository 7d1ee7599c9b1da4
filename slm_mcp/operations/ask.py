"""Questions and chat, answered by the language model. `slm_mcp.llm` loads only when one of these runs."""

import secrets
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from slm_hooks.errors import SlmError
from slm_mcp.ingest.saving import MAX_TEXT, Draft
from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, counted, entries
from slm_mcp.operations.mode import Tokens
from slm_mcp.operations.registry import Param, Reply, Time, operation
from slm_mcp.operations.searching import Searcher
from slm_mcp.retrieval.search import Query
from slm_mcp.store import chats
from slm_mcp.store.memories import Record
from slm_mcp.text.budget import clip, printable

UNKNOWN = "I don't know: the memories do not say."

_CHAT_CANDIDATES = 16
_JUST_NOW_SECONDS = 3600.0


class Answered(Reply):
    answer: str
    known: bool
    checked: bool  # the model found the answer complete
    citations: list[str]
    sources: list[Entry]
    steps: list[str]
    tokens: Tokens
    degraded: list[str]

    def render(self) -> str:
        said = [" ".join([self.answer, *(f"[{id}]" for id in self.citations)]).replace("\n", "\n  ")]
        said += ["", *(source.line(60) for source in self.sources)] if self.sources else []
        said += [f"Note: {cause}." for cause in self.degraded]
        return "\n".join([*said, f"({'; '.join(self.steps)}. {self.tokens}.)"])


@operation("ask", example='slm ask "why did we leave Redis?"', bulk=True)
def ask(
    call: Call,
    question: Annotated[str, Field(max_length=2000), Param("What to find out.", stdin="question")],
    *,
    now: Annotated[Time | None, Param('The moment that "yesterday" counts from.')] = None,
) -> Answered:
    """Have the LLM answer a question from the memories. It cites them, or says that it does not know."""
    from slm_mcp.llm.consultation import Consultation
    from slm_mcp.llm.inquiry import Inquiry

    if not question.strip():
        raise SlmError("the question is empty; say what to find out")
    llm, searcher = Consultation(call.engine), Searcher(call)
    inquiry = Inquiry(
        llm, call.engine.store, searcher.find, Query(question, call.project.visible, now or call.now)
    )
    finding = inquiry.answer()
    cited = finding.cited if finding else []
    return Answered(
        answer=finding.answer if finding else UNKNOWN,
        known=finding is not None,
        checked=inquiry.is_checked,
        citations=[record.id for record in cited],
        sources=entries(call, cited),
        steps=inquiry.steps,
        tokens=Tokens(**llm.used),
        degraded=searcher.degraded,
    )


class Chatted(Reply):
    reply: str
    session: str
    recalled: list[str] = Field(default_factory=list)
    saved: list[str] = Field(default_factory=list)
    retracted: list[str] = Field(default_factory=list)
    tokens: Tokens = Tokens()
    degraded: list[str] = Field(default_factory=list)

    def render(self) -> str:
        return printable(self.reply)


@operation("chat", example='slm chat "My locker code is 4711."', bulk=True)
def chat(
    call: Call,
    message: Annotated[str, Field(max_length=MAX_TEXT), Param("What to say.")],
    *,
    session: Annotated[
        str | None,
        Field(pattern=r"^[\w.-]{1,64}$"),
        Param("The chat to continue or start. A new one if left out."),
    ] = None,
    max_new_tokens: Annotated[int, Field(ge=1, le=32_768), Param("The longest reply.")] = 512,
) -> Chatted:
    """Say something to the LLM, which remembers. "Forget that" retracts the last thing said."""
    from slm_mcp.llm import chatting, listening
    from slm_mcp.llm.consultation import Consultation

    if not message.strip():
        raise SlmError("the message is empty; say something")
    engine, project, llm = call.engine, call.project, Consultation(call.engine)
    session = chats.PREFIX + (session or secrets.token_hex(5)).removeprefix(chats.PREFIX)
    if (topic := listening.to_forget(message)) is not None:
        return _forget(call, session, topic)
    # The search comes before the message is stored, which would otherwise be its own best match.
    searcher = Searcher(call)
    ranked = _look_up(searcher, Query(clip(message, 500), project.visible, call.now, _CHAT_CANDIDATES))
    turn = Draft(
        text=message,
        project=project.num,
        kind="episode",
        session=session,
        branch=project.branch,
        folder=project.folder,
    )
    said, notes = chatting.hear(engine.store, call.actor, replace(turn, speaker="user"))
    prompt = chatting.Prompt(engine.store, said, ranked, call.now)
    text = llm.say(prompt, max_new_tokens, lambda piece: call.stream(piece) if piece else None)
    reply = replace(turn, text=text[:MAX_TEXT], speaker="assistant", source="assistant")
    return Chatted(
        reply=chatting.keep_reply(prompt, call.actor, reply),
        session=session,
        recalled=[record.id for record in prompt.recalled],
        saved=[note.id for note in notes],
        tokens=Tokens(**llm.used),
        degraded=searcher.degraded,
    )


def _look_up(searcher: Searcher, query: Query) -> list[Record]:
    """A question gets a search. Anything else gets only what would be shown unasked, which is usually nothing."""
    from slm_mcp.llm import listening

    hits = searcher.find(query).hits if listening.asks(query.text) else searcher.relevant(query)
    return [hit.record for hit in hits]


def _forget(call: Call, session: str, topic: str) -> Chatted:
    """The model has no part in this, so it cannot claim to have forgotten what it has not."""
    from slm_mcp.llm import retracting

    project, actor = call.project, call.actor
    with call.engine.store.write() as db:
        if topic:
            named = retracting.about(db, project.visible, topic)
        else:
            said = chats.last_said(db, project.num, session, actor.now - _JUST_NOW_SECONDS)
            named = retracting.meant_by_that(db, said) if said else []
        gone = retracting.retract(db, actor, named)
    ids = [record.id for record in gone]
    reply = "I found nothing to forget."
    if gone:
        quoted = clip(" ".join(next(one for one in reversed(named) if one.id in ids).text.split()), 40)
        reply = (
            f'Forgotten: "{quoted}" ({counted(len(ids), "memory", "memories")}). '
            f"`slm restore ID` brings one back, and `slm forget {' '.join(ids)}` erases them for good."
        )
    call.stream(reply)
    return Chatted(reply=reply, session=session, retracted=ids)
