"""The subjects that conversations keep returning to."""

from typing import Annotated

from pydantic import BaseModel, Field

from slm_mcp.operations.call import Call
from slm_mcp.operations.entries import Entry, counted, entries
from slm_mcp.operations.registry import Param, Reply, operation
from slm_mcp.store import gists, memories
from slm_mcp.store.memories import Record
from slm_mcp.text.budget import clip, printable
from slm_mcp.text.terms import query_terms

_TOKENS = 60


class Gist(BaseModel):
    text: str  # from the member that has most in common with the others
    conversations: int
    members: list[Entry]


class Gists(Reply):
    gists: list[Gist]
    total: int

    def render(self) -> str:
        listed = [
            f"{printable(gist.text)}\n  {counted(gist.conversations, 'conversation')}, "
            f"{gist.members[0].at:%Y-%m-%d} to {gist.members[-1].at:%Y-%m-%d}: "
            + ", ".join(member.id for member in gist.members)
            for gist in self.gists
        ]
        return (
            "\n".join(listed)
            or "No gists yet. Maintenance makes them when conversations return to a subject."
        )


@operation("gists", example="slm gists")
def list_gists(
    call: Call, *, limit: Annotated[int, Field(ge=1, le=1000), Param("The most to give.")] = 20
) -> Gists:
    """List the subjects that several conversations have returned to, each with its episodes."""
    scope = call.project.visible
    with call.engine.store.read() as db:
        firsts = gists.latest(db, scope)
        groups = [memories.by_nums(db, gists.around(db, [first])[0]) for first in firsts[:limit]]
    current = [sorted((r for r in group if r.status == "active"), key=lambda r: r.at) for group in groups]
    return Gists(
        gists=[
            Gist(
                text=clip(" ".join(_most_typical(group).text.split()), _TOKENS),
                conversations=len({member.session for member in group}),
                members=entries(call, group),
            )
            for group in current
            if group
        ],
        total=len(firsts),
    )


def _most_typical(members: list[Record]) -> Record:
    words = {member.num: set(query_terms(member.text)) for member in members}

    def shared(member: Record) -> float:
        own = words[member.num]
        return sum(len(own & other) / len(own | other) for other in words.values() if other)

    return max(reversed(members), key=shared)
