"""The other memories, each installed from PyPI into its own environment and home, with telemetry off."""

import json
import re
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

from benchmarks.speed.corpus import Corpus
from benchmarks.speed.stdio import Session
from slm_mcp.models.download import configure_hub

PEER_SIDE = str(Path(__file__).with_name("peer_side.py"))
OWN_INTERFACE = 1_000
"""This many memories go in through a peer's own interface. The rest are padding."""

_QUIET = {
    "ANONYMIZED_TELEMETRY": "False",
    "HF_HUB_OFFLINE": "1",
    "MCP_MDNS_ENABLED": "false",
    "MCP_MEMORY_OFFLINE": "1",
    "MCP_MEMORY_USE_ONNX": "1",
    "MEM0_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
}

Arguments = Callable[[str], tuple[str, dict[str, Any]]]


@dataclass(frozen=True)
class Peer:
    name: str
    requirements: tuple[str, ...]
    model_folder: str
    command: tuple[str, ...] = ()
    tools: dict[str, Arguments] | None = None  # None for a library without a server


PEERS = (
    Peer(
        "mcp-memory-service",
        ("mcp-memory-service==12.4.0", "tokenizers<1", "onnxruntime"),
        ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx",
        ("memory", "server"),
        {
            "remember": lambda text: ("memory_store", {"content": text}),
            "recall": lambda text: ("memory_search", {"query": text, "limit": 10}),
            "forget": lambda saved: ("memory_delete", {"content_hash": re.findall("[0-9a-f]{64}", saved)[0]}),
        },
    ),
    Peer(
        "mempalace",
        ("mempalace==3.11.0", "tokenizers<1"),
        ".cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx",
        ("mempalace-mcp",),
        {
            "remember": lambda text: ("mempalace_add_drawer", {"wing": "w", "room": "r", "content": text}),
            "recall": lambda text: ("mempalace_search", {"query": text[:250], "limit": 10}),
            "forget": lambda saved: (
                "mempalace_delete_drawer",
                {"drawer_id": json.loads(saved)["drawer_id"]},
            ),
        },
    ),
    Peer("mem0", ("mem0ai==2.2.1", "fastembed"), "model"),
)


class Served:
    """A memory behind MCP. `time` gives a call's seconds and its reply."""

    def __init__(self, session: Session, tools: dict[str, Arguments]) -> None:
        self.session, self.process, self._tools = session, session.process, tools

    def time(self, operation: str, argument: str) -> tuple[float, str]:
        tool, arguments = self._tools[operation](argument)
        start = time.perf_counter()
        try:
            reply = self.session.call(tool, **arguments)
        except RuntimeError as error:
            if "Duplicate content" not in str(error):  # one peer turns away what resembles a stored text
                raise
            reply = ""
        return time.perf_counter() - start, reply

    def close(self) -> None:
        self.session.close()


class Library:
    """A memory in a Python process of its own, which does its own timing."""

    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        self.process = subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def time(self, operation: str, argument: str) -> tuple[float, str]:
        assert self.process.stdin
        assert self.process.stdout
        print(json.dumps([operation, argument]), file=self.process.stdin, flush=True)
        seconds, reply = json.loads(self.process.stdout.readline())
        return seconds, reply

    def close(self) -> None:
        self.process.communicate()


class Installed:
    def __init__(self, peer: Peer, work: Path, python: str) -> None:
        self.peer, self._work = peer, work
        self._bin = work / peer.name / "bin"
        if not self._bin.exists():
            subprocess.run([python, "-m", "venv", self._bin.parent], check=True)
            subprocess.run([self._bin / "pip", "install", "--quiet", *peer.requirements], check=True)

    def open(self, home: Path) -> Served | Library:
        if self.peer.tools is None:
            return Library([str(self._bin / "python"), PEER_SIDE, f"serve-{self.peer.name}"], self._env(home))
        program, *arguments = self.peer.command
        return Served(Session([str(self._bin / program), *arguments], self._env(home), home), self.peer.tools)

    def empty_home(self, home: Path) -> Path:
        shutil.rmtree(home, ignore_errors=True)
        (folder := home / self.peer.model_folder).mkdir(parents=True)
        configure_hub()
        model = snapshot_download(
            "Xenova/all-MiniLM-L6-v2", allow_patterns=["*.json", "*.txt", "onnx/model.onnx"]
        )
        for file in [*Path(model).glob("*.*"), Path(model) / "onnx/model.onnx"]:
            (folder / file.name).symlink_to(file)
        return home

    def filled_home(self, corpus: Corpus, size: int) -> Path:
        """A home whose store holds `size` memories, made once."""
        finished, home = self._work / f"{self.peer.name}-{size}", self._work / f"{self.peer.name}-filling"
        if finished.exists():
            return finished
        texts = [turn["text"] for turn in corpus.first(size)]
        if size <= OWN_INTERFACE:
            memory = self.open(self.empty_home(home))
            for text in texts:
                memory.time("remember", text)
            memory.close()
        else:
            copy(self.filled_home(corpus, OWN_INTERFACE), home)
            padding = "\n".join(map(json.dumps, texts[OWN_INTERFACE:]))
            command = [str(self._bin / "python"), PEER_SIDE, f"pad-{self.peer.name}"]
            subprocess.run(command, env=self._env(home), input=padding, text=True, check=True)
        return home.rename(finished)

    def _env(self, home: Path) -> dict[str, str]:
        return {"PATH": "/usr/bin:/bin", "HOME": str(home), **_QUIET}


def copy(home: Path, to: Path) -> Path:
    shutil.rmtree(to, ignore_errors=True)
    return Path(shutil.copytree(home, to, symlinks=True))
