"""Saving and finding while the model is absent, broken or changing."""

import logging
import shutil
import sys
import threading
from types import SimpleNamespace

import pytest

from slm_mcp import engine as engine_module
from slm_mcp.daemon import log, worker
from slm_mcp.models.embedder import DEFAULT_MODEL
from slm_mcp.models.fetch import prepared_folder
from slm_mcp.models.loader import cache_folder
from slm_mcp.store.database import column

NOTE, PARAPHRASE = "We picked Postgres for orders", "which relational database holds purchases?"


def test_without_a_model_saving_and_keywords_work_and_say_so(slm, tmp_path):
    slm("config set", key="models.embedding", value=str(tmp_path))
    slm.engine.embedder_loading().done.wait()
    assert "keyword" in slm("remember", text=NOTE).render()
    found = slm("recall", query="postgres")
    assert [result.text for result in found.results] == [NOTE]
    assert "unavailable" in found.degraded[0]
    assert "keyword" in slm("recall", query="zebra").render()
    status = slm("status")
    assert (status.notes, status.searchable_by_meaning) == (1, 0)
    assert status.jobs_waiting >= 1
    assert slm("doctor").failure.startswith("model")

    slm.restart()
    slm("config unset", key="models.embedding")
    assert slm.texts(PARAPHRASE, limit=1) == [NOTE]
    assert slm("doctor").ok


def test_a_missing_runtime_leaves_keyword_search(slm, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    slm("remember", text=NOTE)
    found = slm("recall", query="postgres")
    assert found.results
    assert "onnxruntime" in found.degraded[0]


def test_calls_do_not_wait_for_a_download(slm, monkeypatch):
    begun, finish = threading.Event(), threading.Event()
    load = engine_module.load_embedder

    def slow(name, cache, threads, progress):
        progress(1, 4)
        begun.set()
        finish.wait()
        return load(name, cache, threads)

    monkeypatch.setattr(engine_module, "is_cached", lambda *_: False)
    monkeypatch.setattr(engine_module, "load_embedder", slow)
    slm.engine.embedder_loading()
    begun.wait()
    assert "downloading (25%)" in slm("remember", text=NOTE).degraded[0]
    assert slm.texts("postgres") == [NOTE]
    finish.set()
    assert slm("models fetch").degraded == []
    assert slm.texts(PARAPHRASE, limit=1) == [NOTE]


def test_a_truncated_model_is_built_again(slm, tmp_path, monkeypatch):
    prepared = prepared_folder(DEFAULT_MODEL, cache_folder())
    copy = shutil.copytree(prepared, tmp_path / "cache" / prepared.name)
    largest = max(copy.iterdir(), key=lambda path: path.stat().st_size)
    largest.write_bytes(largest.read_bytes()[:1000])
    monkeypatch.setattr(engine_module, "cache_folder", lambda: tmp_path / "cache")
    assert slm("models fetch").degraded == []
    assert largest.stat().st_size > 1000
    slm.load([{"text": NOTE}, {"text": "Lunch is at noon"}])
    assert slm.texts(PARAPHRASE, limit=1) == [NOTE]


def test_an_unembeddable_memory_is_set_aside_and_the_rest_go_on(slm, monkeypatch):
    embedder = slm.engine.embedder()
    documents = embedder.documents
    monkeypatch.setattr(
        embedder, "documents", lambda texts: 1 / 0 if "poison" in texts[0] else documents(texts)
    )
    imported = slm.load([{"text": NOTE}, {"text": "poison"}])
    assert "could not be embedded" in imported.degraded[0]
    status = slm("status")
    assert (status.searchable_by_meaning, status.jobs_set_aside) == (1, 1)
    assert slm.texts("poison")[0] == "poison"


@pytest.mark.parametrize("dimensions", [384, 96])
def test_changing_the_model_re_embeds_and_never_mixes_vectors(slm, monkeypatch, dimensions):
    slm.load([{"text": NOTE}] + [{"text": f"Lunch order number {number}"} for number in range(80)])
    real = slm.engine.embedder()

    class Other:
        """The real model with its coordinates reversed and cut, so that the two cannot be compared."""

        def __init__(self):
            self.id, self.dimensions = "other", dimensions

        def __getattr__(self, name):
            return getattr(real, name)

        def turn(self, vectors):
            cut = vectors[..., ::-1][..., :dimensions]
            return cut / (cut**2).sum(-1, keepdims=True) ** 0.5

        def query(self, text):
            return self.turn(real.query(text))

        def documents(self, texts):
            return [self.turn(vectors) for vectors in real.documents(texts)]

    monkeypatch.setattr(engine_module, "load_embedder", lambda *_: Other())
    slm.restart()
    assert "keyword" in slm("recall", query="postgres").degraded[0]
    slm.engine.embed_waiting()
    slm.restart()
    assert slm.texts("postgres")[0] == NOTE
    slm.settle()
    assert slm("recall", query="postgres").degraded == []
    with slm.engine.store.read() as db:
        assert column(db, "SELECT DISTINCT id FROM vectors JOIN models ON model = num") == ["other"]


def test_the_log_holds_no_text(tmp_path, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    log.start(tmp_path / "daemon.log")
    said = "okapi"
    logging.getLogger("library").warning("bad input: %s", said)
    try:
        raise KeyError(said)
    except KeyError:
        logging.getLogger("slm_mcp.test").exception("recall failed")
    logging.captureWarnings(False)
    written = (tmp_path / "daemon.log").read_text()
    assert "recall failed" in written
    assert "KeyError" in written
    assert said not in written


def test_a_repeating_error_cannot_fill_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    log.start(tmp_path / "daemon.log")
    for _ in range(500):
        logging.getLogger("slm_mcp.test").error("it failed again " * 1000)
    logging.captureWarnings(False)
    assert 1_000_000 < sum(path.stat().st_size for path in tmp_path.iterdir()) <= 2_000_000


def test_a_due_backup_waits_until_the_daemon_has_started(slm, monkeypatch):
    slm("remember", text=NOTE)
    now, seen = [0.0], []

    def sleep(seconds):
        seen.append(len(slm("backup list").backups))
        now[0] += seconds
        if len(seen) == 2:
            raise InterruptedError

    monkeypatch.setattr(worker, "time", SimpleNamespace(monotonic=lambda: now[0], sleep=lambda _: None))
    monkeypatch.setattr(slm.engine.work, "wait", sleep)
    with pytest.raises(InterruptedError):
        worker.run(slm.engine)
    assert seen == [0, 1]
