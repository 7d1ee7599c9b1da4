"""A hook's input, in the same terms for every client."""

import os
import re
from dataclasses import dataclass

from slm_hooks.events import MEANINGS
from slm_mcp.sessions.failures import only_looks
from slm_mcp.sessions.transcripts import gemini
from slm_mcp.sessions.transcripts.events import Action, Record
from slm_mcp.sessions.transcripts.reader import FORMATS
from slm_mcp.sessions.transcripts.spoken import spoken

_ID = re.compile(r"[\w.:-]{1,200}")
_NO_PATH = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Event:
    client: str
    name: str
    conversation: str
    folder: str
    transcript: str | None = None
    agent: str = ""
    source: str = ""  # why a conversation starts: startup, resume, clear or compact
    prompt: str = ""
    action: Action | None = None
    error: str = ""  # the output of a command that failed, or may have
    off: bool = False

    @property
    def meaning(self) -> str:
        return MEANINGS[self.name]


def event_from(client: str, name: str, payload: object, *, off: bool = False) -> Event | None:
    """None for input that names no conversation, as from an editor that borrows another's hooks."""
    if client not in FORMATS or name not in MEANINGS or not isinstance(payload, dict):
        return None
    text = {key: value for key, value in payload.items() if isinstance(value, str)}
    if not _ID.fullmatch(text.get("session_id", "")) or not os.path.isabs(text.get("cwd", "")):
        return None
    if _NO_PATH.search(text["cwd"] + text.get("transcript_path", "") + text.get("agent_id", "")):
        return None
    tool = text.get("tool_name")
    action = FORMATS[client].action(tool, payload.get("tool_input")) if tool else None
    return Event(
        client,
        name,
        conversation=text["session_id"],
        folder=text["cwd"],
        transcript=text.get("transcript_path") or None,
        agent=text.get("agent_id", "")[:200],
        source=text.get("source", ""),
        prompt=spoken([text.get("prompt", "")]),
        action=action,
        error=_error(client, payload)
        if action and action.kind == "run" and not only_looks(action.command)
        else "",
        off=off,
    )


def _error(client: str, payload: Record) -> str:
    match client, payload:
        case "claude-code", {"error": str(output)} if not payload.get("is_interrupt"):
            return output
        case "codex", {"tool_response": str(output)}:  # its hooks are not told the exit code
            return output
        case "gemini", {"tool_response": {"llmContent": str(reply)}}:
            output, failed = gemini.shell_output(reply)
            return output if failed else ""
    return ""
