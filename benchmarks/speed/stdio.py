"""The smallest MCP client, so that every server is timed with the same negligible overhead."""

import itertools
import json
import subprocess
from pathlib import Path
from typing import Any


class Session:
    def __init__(self, command: list[str], env: dict[str, str], cwd: Path) -> None:
        """Returns when the handshake is done."""
        self.process = subprocess.Popen(
            command,
            env=env,
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._ids = itertools.count(1)
        client = {"name": "benchmark", "version": "1"}
        self.request(
            "initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        )
        self._send({"method": "notifications/initialized"})

    def request(self, method: str, params: dict[str, Any]) -> Any:
        assert self.process.stdout
        self._send({"id": (id := next(self._ids)), "method": method, "params": params})
        for line in self.process.stdout:
            if line.startswith(b"{") and (reply := json.loads(line)).get("id") == id:
                if "error" in reply:
                    raise RuntimeError(reply["error"])
                return reply["result"]
        raise RuntimeError(f"{self.process.args!r} ended")

    def call(self, tool: str, /, **arguments: Any) -> str:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text: str = result["content"][0]["text"]
        if result.get("isError"):
            raise RuntimeError(text)
        return text

    def close(self) -> None:
        self.process.terminate()
        self.process.communicate()

    def _send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()
