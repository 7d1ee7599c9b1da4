"""Claude Code's transcripts. Record types are allowed by name, since the others repeat recalled text."""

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

_NOT_SAID = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
# Other errors are refusals and time-outs, which say nothing of the command.
_EXIT = re.compile(r"Exit code \d+\n?")


def action(tool: str, given: object) -> Action:
    match tool, given:
        case "Bash" | "PowerShell", {"command": str(command)}:
            return Action("run", command=command)
        case "Read", {"file_path": str(path)}:
            return Action("read", (path,))
        case "Edit", {"file_path": str(path), "old_string": str(before), "new_string": str(after)}:
            return Action("edit", (path,), before=before, after=after)
        case (("Edit" | "Write" | "MultiEdit"), {"file_path": str(path)}) | (
            "NotebookEdit",
            {"notebook_path": str(path)},
        ):
            return Action("edit", (path,))
    return other_action(tool, given)


def entries(record: Record) -> Iterator[Entry]:
    if record.get("isSidechain"):
        yield Setting(delegated=True)
        return
    match record:
        case {"type": "user" | "assistant", "message": {"content": content}}:
            conversation, folder, branch = (
                str(record.get(key) or "") for key in ("sessionId", "cwd", "gitBranch")
            )
            yield Setting(conversation, folder, "" if branch == "HEAD" else branch)
            if _was_said(record):
                yield Turn(
                    str(record["uuid"]), moment(record["timestamp"]), record["type"], spoken(texts(content))
                )
            if isinstance(content, list):
                yield from _tool_entries(content, record["timestamp"])
        # What the user types while the assistant is working.
        case {
            "type": "attachment",
            "attachment": {"type": "queued_command", "commandMode": "prompt"} as queued,
        }:
            if _was_said(queued):
                text = spoken(texts(queued.get("prompt")))
                yield Turn(str(record["uuid"]), moment(record["timestamp"]), "user", text)


def _was_said(record: Record) -> bool:
    match record:
        case {"origin": {"kind": kind}} if kind != "human":
            return False
        case {"message": {"model": "<synthetic>"}} | {"toolUseResult": _}:
            return False
    return not any(record.get(flag) for flag in _NOT_SAID)


def _tool_entries(blocks: list[object], stamp: str) -> Iterator[Entry]:
    for block in blocks:
        match block:
            case {"type": "tool_use", "id": str(call), "name": str(tool), "input": given}:
                yield Call(call, action(tool, given))
            case {"type": "tool_result", "tool_use_id": str(call), **rest}:
                output = "\n".join(texts(rest.get("content")))
                exited = _EXIT.match(output)
                failed = bool(rest.get("is_error"))
                if failed:
                    output = output[exited.end() :] if exited else ""
                yield Result(call, moment(stamp), output, failed)
