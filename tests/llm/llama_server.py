"""A real llama.cpp server on loopback, running a small SmolLM2 that is converted from its published weights."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import gguf
import httpx2
import numpy as np
import safetensors
from huggingface_hub import snapshot_download

from slm_mcp.models.download import configure_hub
from slm_mcp.models.loader import cache_folder
from tests.sandbox import eventually

PROGRAM = shutil.which("llama-server")
MODEL = os.environ.get("SLM_TEST_LLM", "HuggingFaceTB/SmolLM2-135M-Instruct")
CONTEXT = 2048


def converted(name):
    """The model as an 8-bit GGUF file, made once."""
    target = cache_folder() / f"{Path(name).name}.gguf"
    if not target.exists():
        configure_hub()
        source = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))
        config = json.loads((source / "config.json").read_bytes())
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_suffix(f".{os.getpid()}")
        writer = gguf.GGUFWriter(draft, "llama")
        describe(writer, config)
        add_vocabulary(writer, source)
        add_weights(writer, source, config)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        draft.replace(target)
    return target


def describe(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_vocabulary(writer, source):
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)


def add_weights(writer, source, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, tensor in safetensors.deserialize((source / "model.safetensors").read_bytes()):
        assert tensor["dtype"] == "BF16"  # the upper half of a float32
        values = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        values = values.reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring pairs, where transformers pairs the two halves of a head.
            values = values.reshape(-1, 2, half_head, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(values, kind), raw_dtype=kind)


@contextlib.contextmanager
def serving(folder, name=MODEL):
    """The base URL of a server that lasts as long as the block. It keeps its files in `folder`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {"-m": converted(name), "--port": port, "-c": CONTEXT, "-t": 1, "-np": 1, "--host": "127.0.0.1"}
    command = [PROGRAM, *(str(part) for option in options.items() for part in option)]
    log = folder / "llama-server.log"
    environment = {
        "HOME": str(folder),
        "SYSTEMROOT": os.environ.get("SYSTEMROOT", ""),
        "MKL_NUM_THREADS": "1",
    }

    def is_ready():
        assert process.poll() is None, log.read_text(encoding="utf-8")
        with contextlib.suppress(httpx2.TransportError):
            return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process,
    ):
        try:
            eventually(is_ready)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
