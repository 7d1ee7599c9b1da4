"""Codex's transcripts, which it calls rollouts."""

import json
import re
import shlex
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

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)", re.MULTILINE)
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.MULTILINE)
_UUID_7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7")
_VIEWERS = frozenset({"cat", "head", "tail", "sed", "nl", "bat", "less", "Get-Content"})
_EDITOR_REQUEST = "## My request for Codex:"


def action(tool: str, given: object) -> Action:
    match tool, given:
        case "apply_patch", str(patch) | {"command": str(patch)} | {"input": str(patch)}:
            before, after = (
                "\n".join(line[1:] for line in patch.splitlines() if line.startswith(sign)) for sign in "-+"
            )
            return Action("edit", tuple(_PATCHED.findall(patch)), before=before, after=after)
        case (
            "Bash" | "exec_command" | "shell_command" | "shell",
            {"cmd": str(command)} | {"command": str(command) | [_, "-lc" | "-c", str(command)]},
        ):
            return Action("run", _viewed(command), command, folder=_working_folder(given))
    return other_action(tool, given)


def _working_folder(given: object) -> str:
    return str(given.get("workdir") or "") if isinstance(given, dict) else ""


def _viewed(command: str) -> tuple[str, ...]:
    """The words of a command that may name a file it shows: Codex has no tool for reading."""
    try:
        words = shlex.split(command[:1000])
    except ValueError:
        return ()
    return tuple(word for word in words if not word.startswith("-")) if _VIEWERS & set(words) else ()


def entries(record: Record) -> Iterator[Entry]:
    match record:
        case {"type": "session_meta", "payload": {"id": str(conversation), "cwd": str(folder)} as meta}:
            branch = (meta.get("git") or {}).get("branch") or ""
            forked = _time_of(conversation) if meta.get("forked_from_id") else 0.0
            yield Setting(conversation, folder, str(branch), isinstance(meta.get("source"), dict), forked)
        case {"type": "turn_context", "payload": {"cwd": str(folder)} as context}:
            yield Setting(folder=folder, turn_began=_time_of(str(context.get("turn_id"))))
        case {"type": "response_item", "timestamp": str(stamp), "payload": dict(item)}:
            yield from _item_entries(item, stamp)


def _time_of(id: str) -> float:
    """The time in a version 7 UUID, or 0 for any other id."""
    found = _UUID_7.match(id)
    return int(found[1] + found[2], 16) / 1000 if found else 0.0


def _item_entries(item: Record, stamp: str) -> Iterator[Entry]:
    match item:
        case {"type": "message", "role": "user" | "assistant", "content": list()}:
            text = spoken(_said(item)).rpartition(_EDITOR_REQUEST)[2].strip()
            yield Turn(f"{item.get('id') or item['role']}@{stamp}", moment(stamp), item["role"], text)
        case {"type": "function_call", "call_id": str(call), "name": str(tool), "arguments": str(given)}:
            yield Call(call, action(tool, json.loads(given)))
        case {"type": "custom_tool_call", "call_id": str(call), "name": str(tool), "input": given}:
            yield Call(call, action(tool, given))
        case {"type": "function_call_output" | "custom_tool_call_output", "call_id": str(call)}:
            header, _, output = "\n".join(texts(item.get("output"))).partition("Output:\n")
            # With no exit code the command was refused or is still running: neither is a success.
            code = _EXIT.search(header)
            yield Result(call, moment(stamp), output if code else "", failed=not code or code[1] != "0")


def _said(message: Record) -> list[str]:
    """Codex sends its own context under the user's role, and marks where each block came from."""
    blocks = message["content"]
    match message:
        case {
            "role": "user",
            "internal_chat_message_metadata_passthrough": {"content_item_kinds": list(kinds)},
        }:
            blocks = [
                b
                for b, kind in zip(blocks, kinds, strict=False)
                if str(kind).startswith(("user.", "unknown"))
            ]
    return texts(blocks)
