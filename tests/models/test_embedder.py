import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slm_mcp.models.embedder import DEFAULT_MODEL, load_embedder
from slm_mcp.models.fetch import ModelError, fetch, is_cached, prepared_folder
from slm_mcp.models.passages import PASSAGE_TOKENS, passages


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    fetch(DEFAULT_MODEL, folder)
    return folder


@pytest.fixture(scope="module")
def embedder(cache):
    return load_embedder(DEFAULT_MODEL, cache, threads=1)


def test_meaning_beats_wording(embedder):
    notes = embedder.documents(["Invoices are stored in PostgreSQL", "Which bird do we use as a mascot?"])
    query = embedder.query("which database holds the bills")
    assert query.shape == (embedder.dimensions,)
    assert np.linalg.norm(query) == pytest.approx(1, abs=1e-5)
    assert notes[0][0] @ query > notes[1][0] @ query


def test_a_vector_does_not_depend_on_its_batch_or_thread(embedder):
    texts = ["one", "", "a much longer text " * 20, "[SEP] \ud800"]
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: embedder.documents([text])[0], texts))
    assert all(np.array_equal(a, b) for a, b in zip(alone, embedder.documents(texts), strict=True))


def test_the_last_line_of_a_long_text_is_embedded(embedder):
    text = "The build step compiled another module. " * 100 + "The staging password rotates on Fridays."
    scores = embedder.documents([text])[0] @ embedder.query("when does the staging password change")
    assert len(scores) > 4
    assert scores.argmax() == len(scores) - 1


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 30_000))
def test_passages_cover_every_token(count):
    parts = passages(range(count))
    assert {token for part in parts for token in part} == set(range(count))
    assert max(map(len, parts)) <= PASSAGE_TOKENS


def test_a_cached_model_loads_without_the_hub_or_the_builder(cache):
    script = (
        "import sys, pathlib, subprocess; subprocess.Popen = None\n"
        "from slm_mcp.models.embedder import *\n"
        "load_embedder(DEFAULT_MODEL, pathlib.Path(sys.argv[1])).query('x')\n"
        "assert not {'onnx', 'huggingface_hub', 'torch'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, cache], check=False).returncode == 0


def test_a_truncated_graph_is_rebuilt_by_two_starts_at_once(cache, embedder, tmp_path):
    shutil.copytree(cache, tmp_path, dirs_exist_ok=True)
    (prepared_folder(DEFAULT_MODEL, tmp_path) / "graph.onnx").write_bytes(b"cut")
    assert not is_cached(DEFAULT_MODEL, tmp_path)
    with ThreadPoolExecutor(2) as pool:
        healed = list(pool.map(lambda _: load_embedder(DEFAULT_MODEL, tmp_path), range(2)))
    assert all(each.id == embedder.id and each.query("x") @ embedder.query("x") > 0.999 for each in healed)


def test_a_truncated_local_model_is_a_clear_error(cache, tmp_path):
    source = Path(fetch(DEFAULT_MODEL, cache)[1].source)
    (tmp_path / "config.json").write_text(json.dumps(json.loads((source / "config.json").read_bytes())))
    with (source / "model.safetensors").open("rb") as weights:
        (tmp_path / "model.safetensors").write_bytes(weights.read(100_000))
    with pytest.raises(ModelError, match="damaged or incomplete"):
        load_embedder(str(tmp_path), tmp_path / "cache")


def test_no_network_and_no_cache_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ModelError, match="download failed") as raised:
        load_embedder(DEFAULT_MODEL, tmp_path)
    assert "\n" not in str(raised.value)


def test_a_mirror_is_asked_only_for_the_model_even_under_a_timeout_of_years(tmp_path, monkeypatch):
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Refusing) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://localhost:{mirror.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1500000000")
        with pytest.raises(ModelError, match="download failed"):
            load_embedder(DEFAULT_MODEL, tmp_path)
        mirror.shutdown()
    assert {DEFAULT_MODEL in path for path in asked} == {True}


def test_a_missing_runtime_is_a_clear_error(cache, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ModelError, match="reinstall onnxruntime"):
        load_embedder(DEFAULT_MODEL, cache)
