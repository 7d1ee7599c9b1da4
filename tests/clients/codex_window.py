"""Codex's interactive client in a pseudo-terminal, which is what uses its shared background server."""

import contextlib
import json
import os
import re
import subprocess
import threading

from tests.sandbox import eventually

_ESCAPES_AND_SPACE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\s")


class Window:
    def __init__(self, codex, arguments, env):
        import termios  # which Windows lacks

        self._codex, self._output = codex, bytearray()
        self._terminal, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (50, 240))
        self._process = subprocess.Popen(
            [codex.executable, *arguments],
            cwd=codex.box.project,
            env=codex.box.env | codex.env | {"TERM": "xterm-256color"} | env,
            start_new_session=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        )
        os.close(theirs)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.wait_for("GPT-5.5")  # the model is named once the conversation is ready

    def _read(self):
        with contextlib.suppress(OSError):
            while chunk := os.read(self._terminal, 1 << 16):
                self._output += chunk

    def shows(self, words):
        """Whether the words have been drawn. Spaces are ignored, since the cursor often skips them."""
        drawn = _ESCAPES_AND_SPACE.sub("", self._output.decode(errors="replace"))
        return "".join(words.split()) in drawn

    def wait_for(self, words):
        eventually(lambda: self.shows(words) or self._process.poll() is not None)
        assert self.shows(words), self._output.decode(errors="replace")

    def say(self, prompt):
        """Send a prompt, wait until the turn and its hooks are over, and return the conversation's id."""
        before = self._codex.turns()
        os.write(self._terminal, f"\x1b[200~{prompt}\x1b[201~\r".encode())
        (conversation,) = eventually(lambda: self._codex.turns() - before)
        return conversation

    def close(self):
        self._process.terminate()
        self._process.wait()
        if self._reader:
            self._reader.join(5)
            os.close(self._terminal)
            self._reader = None


def hook_hashes(codex):
    """What `/hooks` records on trusting each hook. The flag that bypasses trust also bypasses the server."""
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(codex.box.project)]}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command = [codex.executable, "app-server"]
    with subprocess.Popen(command, env=codex.box.env | codex.env, bufsize=0, **pipes) as server:
        server.stdin.write("".join(json.dumps(request) + "\n" for request in requests).encode())
        reply = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
    return {hook["key"]: hook["currentHash"] for hook in reply["result"]["data"][0]["hooks"]}
