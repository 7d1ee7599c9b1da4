import os
from pathlib import Path

import pytest
from hypothesis import settings

from slm_mcp.models.embedder import DEFAULT_MODEL
from slm_mcp.models.fetch import fetch
from slm_mcp.models.loader import cache_folder
from slm_mcp.models.reranker import DEFAULT_RERANKER
from tests.sandbox import Local, Sandbox

# Tests run with a scratch HOME, so the models need a cache that outlasts it.
os.environ.setdefault("HF_HOME", str(Path(__file__).parent.parent / ".cache" / "huggingface"))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def models():
    fetch(DEFAULT_MODEL, cache_folder())
    fetch(DEFAULT_RERANKER, cache_folder())


@pytest.fixture
def box(tmp_path, models):
    sandbox = Sandbox(tmp_path)
    yield sandbox
    sandbox.close()


@pytest.fixture
def slm(tmp_path, models, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    local = Local(tmp_path)
    yield local
    local.engine.close()
