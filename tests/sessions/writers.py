"""Write conversations in each client's transcript format."""

import json
from datetime import UTC, datetime

from slm_mcp.operations import hook
from slm_mcp.sessions.payloads import event_from


class Writer:
    def __init__(self, path, folder, conversation="talk-1"):
        self.path, self.folder, self.id = path, folder, conversation
        self._count = 0
        path.parent.mkdir(parents=True, exist_ok=True)
        self.begin()

    def begin(self):
        self.path.touch()

    def key(self):
        self._count += 1
        return f"{self.id}-{self._count}"

    def write(self, **record):
        stamp = datetime.now(UTC).isoformat().replace("+00:00", "Z")
        with self.path.open("a", encoding="utf-8", newline="") as file:
            file.write(json.dumps({"timestamp": stamp, **record}) + "\n")

    def payload(self, **fields):
        return {"session_id": self.id, "cwd": str(self.folder), "transcript_path": str(self.path), **fields}

    def fire(self, name, *, off=False, waiting=True, **fields):
        """What the hook injects. `engine` must have been set."""
        answers = []
        event = event_from(self.client, name, self.payload(**fields), off=off)
        hook.answer(self.engine(), event, lambda text: answers.append(text) or waiting)
        return answers[0]

    def exchange(self, prompt, reply=None, **options):
        """A whole turn with its hooks. Returns what came with the prompt."""
        injected = self.fire("UserPromptSubmit", prompt=prompt, **options)
        self.user(prompt)
        if reply:
            self.assistant(reply)
        self.fire("Stop", **options)
        return injected

    def user(self, text, **more):
        self.say("user", text, **more)

    def assistant(self, text):
        self.say("assistant", text)


class ClaudeCode(Writer):
    client = "claude-code"

    def say(self, role, content, **more):
        where = {"sessionId": self.id, "cwd": str(self.folder), "gitBranch": "main"}
        self.write(type=role, uuid=self.key(), message={"role": role, "content": content}, **where, **more)

    def fork_from(self, parent):
        """As `--fork-session` does: ids and times are kept, and the folder and the conversation's id are not."""
        for line in parent.path.read_text(encoding="utf-8").splitlines():
            self.write(**json.loads(line) | {"sessionId": self.id, "cwd": str(self.folder)})

    def call(self, tool, given):
        call = self.key()
        self.say("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": given}])
        return call

    def result(self, call, output, code=0):
        content = f"Exit code {code}\n{output}" if code else output
        self.say(
            "user", [{"type": "tool_result", "tool_use_id": call, "content": content, "is_error": code != 0}]
        )

    def run(self, command, output="", code=0):
        self.result(self.call("Bash", {"command": command}), output, code)

    def edit(self, path, before, after):
        given = {"file_path": str(self.folder / path), "old_string": before, "new_string": after}
        self.result(self.call("Edit", given), "Updated.")


class Codex(Writer):
    client = "codex"

    def begin(self):
        self.write(
            type="session_meta", payload={"id": self.id, "cwd": str(self.folder), "git": {"branch": "main"}}
        )

    def item(self, **payload):
        self.write(type="response_item", payload={"id": self.key(), **payload})

    def say(self, role, text, **more):
        self.item(type="message", role=role, content=[{"type": "input_text", "text": text}], **more)

    def run(self, command, output="", code=0):
        call = self.key()
        self.item(
            type="function_call", call_id=call, name="exec_command", arguments=json.dumps({"cmd": command})
        )
        self.item(
            type="function_call_output",
            call_id=call,
            output=f"Process exited with code {code}\nOutput:\n{output}",
        )

    def edit(self, path, before, after):
        call = self.key()
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{before}\n+{after}\n*** End Patch\n"
        self.item(type="custom_tool_call", call_id=call, name="apply_patch", input=patch)
        self.item(type="custom_tool_call_output", call_id=call, output="Exit code: 0\nOutput:\nDone.")


class Gemini(Writer):
    client = "gemini"

    def begin(self):
        self.write(sessionId=self.id, projectHash="0", kind="main")

    def say(self, role, text):
        speaker, content = ("user", [{"text": text}]) if role == "user" else ("gemini", text)
        record = {"id": self.key(), "type": speaker, "content": content}
        self.write(**record)
        self.write(**record)

    def tool(self, name, args, output):
        message, call = (
            {"id": self.key(), "type": "gemini", "content": ""},
            {"id": self.key(), "name": name, "args": args},
        )
        self.write(**message, toolCalls=[call | {"status": "scheduled"}])
        done = call | {
            "status": "success",
            "result": [{"functionResponse": {"response": {"output": output}}}],
        }
        self.write(**message, toolCalls=[done])
        self.write(**message, toolCalls=[done])

    def run(self, command, output="", code=0):
        ending = f"\nExit Code: {code}" if code else ""
        reply = f"<untrusted_context>\nOutput: {output}{ending}\n</untrusted_context>"
        self.tool("run_shell_command", {"command": command}, reply)

    def edit(self, path, before, after):
        self.tool("replace", {"file_path": path, "old_string": before, "new_string": after}, "Done.")


WRITERS = [ClaudeCode, Codex, Gemini]
