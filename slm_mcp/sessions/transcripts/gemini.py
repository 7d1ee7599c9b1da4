"""Gemini CLI's transcripts. A message is written again, whole, each time one of its tool calls moves on."""

import re
from collections.abc import Iterator

from slm_mcp.sessions.transcripts.events import (
    Action,
    Call,
    Entry,
    Record,
    Result,
    Setting,
    Turn,
    moment,
    other_action,
    texts,
)
from slm_mcp.sessions.transcripts.spoken import spoken

_ATTACHED_FILES = "--- Content from referenced files ---"
_FAILED = re.compile(r"^Exit Code: [1-9-]", re.MULTILINE)
_FRAME = re.compile(r"^(?:</?untrusted_context>|Output: |(?:Exit Code|Process Group PGID): .*)", re.MULTILINE)


def action(tool: str, given: object) -> Action:
    match tool, given:
        case "run_shell_command", {"command": str(command), **rest}:
            return Action("run", command=command, folder=str(rest.get("dir_path") or ""))
        case "read_file", {"file_path": str(path)}:
            return Action("read", (path,))
        case "replace", {"file_path": str(path), "old_string": str(before), "new_string": str(after)}:
            return Action("edit", (path,), before=before, after=after)
        case "write_file", {"file_path": str(path)}:
            return Action("edit", (path,))
    return other_action(tool, given)


def shell_output(reply: str) -> tuple[str, bool]:
    """A command's own output, and whether it failed."""
    reply = reply.partition("<hook_context>")[0]
    return _FRAME.sub("", reply).strip(), _FAILED.search(reply) is not None


def entries(record: Record) -> Iterator[Entry]:
    match record:
        case {"sessionId": str(conversation), "projectHash": _}:
            yield Setting(conversation, delegated=record.get("kind") == "subagent")
        case {"type": "user", "id": str(message), "timestamp": str(stamp)}:
            typed = spoken(texts(record.get("displayContent") or record.get("content")))
            yield Turn(message, moment(stamp), "user", typed.partition(_ATTACHED_FILES)[0].strip())
        case {"type": "gemini", "id": str(message), "timestamp": str(stamp)}:
            yield Turn(message, moment(stamp), "assistant", spoken(texts(record.get("content"))))
            for call in record.get("toolCalls") or ():
                yield from _finished(call, stamp)


def _finished(call: object, stamp: str) -> Iterator[Entry]:
    match call:
        case {
            "id": str(key),
            "name": str(tool),
            "args": given,
            "status": "success" | "error" as status,
            "result": [{"functionResponse": {"response": dict(response)}}, *_],
        }:
            output, failed = shell_output(str(response.get("output", "")))
            found = action(tool, given)
            yield Call(key, found)
            yield Result(key, moment(stamp), output, status == "error" or (failed and found.kind == "run"))
