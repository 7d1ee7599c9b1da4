"""The child process that turns a published model into a prepared folder: `prepare NAME FOLDER`."""

import json
import os
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]
from safetensors import SafetensorError
from safetensors.numpy import load_file

from slm_mcp.models.download import PINNED, WEIGHTS, digest, download
from slm_mcp.models.fetch import CARD, Card, ModelError, read_card
from slm_mcp.models.graph import build_graph, is_supported

DAMAGE = (SafetensorError, ValueError, KeyError, FileNotFoundError)


def prepare(name: str, folder: Path) -> None:
    local = Path(name).expanduser()
    try:
        if local.is_dir():
            _build(name, local, folder)
        elif local.is_absolute():
            raise ModelError("there is no such folder.")
        else:
            try:
                _build(name, download(name, afresh=False), folder)
            except DAMAGE:
                _build(name, download(name, afresh=True), folder)
    except DAMAGE as error:
        raise ModelError(f"its files are damaged or incomplete ({error}); replace them.") from error


def _build(name: str, source: Path, folder: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    checksum = digest(source / WEIGHTS)
    if name in PINNED and checksum != PINNED[name][1]:
        raise ValueError(f"{WEIGHTS} has the wrong checksum")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix="building-") as scratch:
        staged = Path(scratch)
        if is_supported(config):
            _write_graph(source, config, staged)
        sizes = {path.name: path.stat().st_size for path in staged.iterdir()}
        card = _describe(name, source, config, checksum, sizes)
        (staged / CARD).write_text(json.dumps(asdict(card)), encoding="utf-8")
        if read_card(folder) != card:  # Else another process has just done the same work.
            folder.mkdir(exist_ok=True)
            for file in (*sizes, CARD):
                os.replace(staged / file, folder / file)


def _write_graph(source: Path, config: dict[str, Any], staged: Path) -> None:
    weights = {key.removeprefix("bert."): value for key, value in load_file(source / WEIGHTS).items()}
    # Uncut and in one layout, the tokenizers of related models are the same bytes, and are loaded once.
    tokenizer = json.loads((source / "tokenizer.json").read_bytes()) | {"padding": None, "truncation": None}
    (staged / "tokenizer.json").write_text(json.dumps(tokenizer, sort_keys=True), encoding="ascii")
    # The vocabulary is half of the weights. Kept outside the graph, only the rows in use are ever read.
    np.save(staged / "words.npy", weights["embeddings.word_embeddings.weight"].astype(np.float16))
    (staged / "graph.onnx").write_bytes(build_graph(config, weights))


def _describe(name: str, source: Path, config: dict[str, Any], checksum: str, sizes: dict[str, int]) -> Card:
    def optional(file: str) -> dict[str, Any]:
        return dict(json.loads((source / file).read_bytes())) if (source / file).is_file() else {}

    # The E5 family is trained with these prefixes, and says so only in prose.
    is_e5 = "e5" in Path(name).name.lower().split("-")
    prompts = optional("config_sentence_transformers.json").get("prompts") or {}
    positions = config.get("max_position_embeddings", 512)
    return Card(
        source=str(source),
        digest=checksum[:12],
        dimensions=config.get("hidden_size", 0),
        window=min(optional("sentence_bert_config.json").get("max_seq_length") or positions, positions),
        pooling="first" if optional("1_Pooling/config.json").get("pooling_mode_cls_token") else "mean",
        query_prefix=prompts.get("query", "query: " if is_e5 else ""),
        document_prefix=prompts.get("document", prompts.get("passage", "passage: " if is_e5 else "")),
        sizes=sizes,
    )


if __name__ == "__main__":
    disable_progress_bars()
    try:
        prepare(sys.argv[1], Path(sys.argv[2]))
    except (ModelError, OSError) as failure:
        sys.exit(" ".join(str(failure).split()))
