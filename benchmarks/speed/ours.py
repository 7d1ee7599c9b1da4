"""Our own interfaces, each driven as its users would."""

import json
import re
import shutil
import subprocess
import sys
import time
import urllib.parse
from collections.abc import Callable
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from benchmarks.speed.peers import Arguments, Served
from benchmarks.speed.stdio import Session
from slm_hooks import hook
from slm_mcp import Memory
from tests.sandbox import SLM, Sandbox

CALLS: dict[str, Arguments] = {
    "remember": lambda text: ("remember", {"text": text}),
    "recall": lambda text: ("recall", {"query": text, "limit": 10}),
    "light recall": lambda text: ("recall", {"query": text, "limit": 10, "depth": "light"}),
    "deep recall": lambda text: ("recall", {"query": text, "limit": 10, "depth": "deep"}),
    "show": lambda saved: ("show", {"id": _id_in(saved)}),
    "forget": lambda saved: ("forget", {"ids": _id_in(saved)}),
    "list": lambda _: ("list", {}),
    "status": lambda _: ("status", {}),
}
_POSITIONAL = ("text", "query", "id", "ids")


def _id_in(saved: str) -> str:
    return str(re.findall(r"""(?:\[|id=.|"id": ?.)([a-z2-7]{10})""", saved)[0])


class Interface:
    def __init__(self, call: Callable[[str, dict[str, Any]], object]) -> None:
        self._call = call

    def time(self, operation: str, argument: str) -> tuple[float, str]:
        name, arguments = CALLS[operation](argument)
        start = time.perf_counter()
        reply = self._call(name, arguments)
        return time.perf_counter() - start, str(reply)


class Ours:
    def __init__(self, root: Path, project: Path, store: Path | None) -> None:
        shutil.rmtree(root, ignore_errors=True)
        self.box, self.project = Sandbox(root), project
        if store:
            self.box.home.mkdir(0o700)
            shutil.copy(store, self.box.home / "memory.db")

    def mcp(self) -> Served:
        return Served(Session([SLM, "mcp"], self.box.env, self.project), CALLS)

    def python(self) -> Interface:
        memory = Memory(self.project, self.box.home)
        return Interface(lambda name, arguments: getattr(memory, name)(**arguments))

    def cli(self) -> Interface:
        def call(name: str, arguments: dict[str, Any]) -> str:
            flags = [f"--{flag}={value}" for flag, value in arguments.items() if flag not in _POSITIONAL]
            words = [value for flag, value in arguments.items() if flag in _POSITIONAL]
            done = self.box.run(name, *flags, *(["--", *words] if words else []), cwd=self.project)
            done.check_returncode()
            return str(done.stdout)

        return Interface(call)

    def http(self) -> Interface:
        daemon = self.box.json("daemon", "start")
        headers = {"Authorization": f"Bearer {Path(daemon['token_file']).read_text()}"}
        query = urllib.parse.urlencode({"project": self.project})

        def call(name: str, arguments: dict[str, Any]) -> str:
            connection = HTTPConnection(daemon["url"].removeprefix("http://"))
            connection.request("POST", f"/v1/{name}?{query}", json.dumps(arguments).encode(), headers)
            with connection.getresponse() as reply:
                assert reply.status == 200, reply.read()
                return reply.read().decode()

        return Interface(call)

    def hook(self, event: str, **fields: object) -> float:
        payload = {"session_id": "timed", "cwd": str(self.project), "hook_event_name": event, **fields}
        command = [sys.executable, "-I", "-S", hook.__file__, "claude-code", event]
        start = time.perf_counter()
        subprocess.run(
            command, env=self.box.env, input=json.dumps(payload).encode(), capture_output=True, check=True
        )
        return time.perf_counter() - start
