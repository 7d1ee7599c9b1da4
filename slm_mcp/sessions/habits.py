"""What the assistant's tool calls show of how work is done in a project."""

from slm_mcp.lifecycle import sightings
from slm_mcp.lifecycle.habit_learning import of_tool_call
from slm_mcp.sessions.transcripts.events import Step
from slm_mcp.store.habits import Sighting


def shown_by(step: Step, conversation: str) -> list[Sighting]:
    """A call that failed, or that the user refused, shows nothing."""
    action, result = step.action, step.result
    call, at = f"{conversation} {result.id}", result.at.timestamp()
    if result.failed:
        return []
    if action.kind == "edit" and len(action.paths) == 1:
        return of_tool_call(sightings.in_edit(action.paths[0], action.before, action.after), "edit", call, at)
    return of_tool_call(sightings.in_command(action.command), "command", call, at)
