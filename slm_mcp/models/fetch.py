"""Models on disk: a prepared model is found at once, and any other is prepared by a child process."""

import hashlib
import json
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from slm_hooks.errors import SlmError

Progress = Callable[[int, int], None]

# Part of the folder's name, so that a change to the graph builder never meets an old graph.
GRAPH_FORMAT = 2
CARD = "card.json"


class ModelError(SlmError):
    """A model cannot be downloaded, read or run."""


@dataclass(frozen=True)
class Card:
    """What is known of a prepared model. `sizes` is empty where there is no graph for its architecture."""

    source: str
    digest: str
    dimensions: int
    window: int
    pooling: str
    query_prefix: str
    document_prefix: str
    sizes: dict[str, int]


def prepared_folder(name: str, cache: Path) -> Path:
    """Where `name` is kept. A local model is prepared again when its weights change."""
    weights = Path(name).expanduser() / "model.safetensors"
    stamp = (
        (weights.resolve(), weights.stat().st_size, weights.stat().st_mtime_ns) if weights.is_file() else name
    )
    key = hashlib.sha256(f"{GRAPH_FORMAT} {stamp}".encode()).hexdigest()[:12]
    return cache / f"{re.sub(r'[^A-Za-z0-9.-]', '_', Path(name).name)[:60]}-{key}"


def read_card(folder: Path) -> Card | None:
    """The folder's card, unless it or a file that it lists is missing or cut short."""
    try:
        card = Card(**json.loads((folder / CARD).read_bytes()))
        whole = all((folder / file).stat().st_size == size for file, size in card.sizes.items())
    except OSError, ValueError, TypeError:
        return None
    return card if whole else None


def is_cached(name: str, cache: Path) -> bool:
    """Whether `name` loads without downloading or building anything."""
    return read_card(prepared_folder(name, cache)) is not None


def fetch(name: str, cache: Path, progress: Progress | None = None) -> tuple[Path, Card]:
    """The prepared model's folder and card, downloading and building it first if need be."""
    folder = prepared_folder(name, cache)
    card = read_card(folder)
    if card is None:
        failure = _prepare(name, folder, progress)
        card = read_card(folder)
        if card is None:
            raise ModelError(f"Cannot prepare the model {name}: {failure}")
    return folder, card


def _prepare(name: str, folder: Path, progress: Progress | None) -> str:
    """Run the builder and return its last words.

    It is a process of its own because the float weights, the hub client and `onnx` would otherwise
    stay in the daemon's memory for life.
    """
    last = "the builder stopped without a message"
    with subprocess.Popen(
        [sys.executable, "-P", "-X", "utf8", "-m", "slm_mcp.models.prepare", name, str(folder)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as child:
        for line in child.stdout or ():
            if counts := re.fullmatch(r"progress (\d+) (\d+)\n", line):
                if progress:
                    progress(int(counts[1]), int(counts[2]))
            elif line.strip():
                last = line.strip()
    return last
