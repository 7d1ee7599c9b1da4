import itertools
import os
import random
import string
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from slm_mcp.models.embedder import DEFAULT_MODEL
from slm_mcp.models.fetch import fetch
from slm_mcp.models.loader import cache_folder
from slm_mcp.models.reranker import DEFAULT_RERANKER
from tests.sandbox import PATIENCE, Local, Sandbox, git
from tests.sessions.writers import ClaudeCode

# Tests run with a scratch HOME, so the models need a cache that outlasts it.
os.environ.setdefault("HF_HOME", str(Path(__file__).parent.parent / ".cache" / "huggingface"))

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# How long the product waits before it makes do without something. A busy machine must not change what a test sees.
PATIENCES = (
    "slm_mcp.engine.LOAD_SECONDS",
    "slm_mcp.operations.reranking.LOAD_SECONDS",
    "slm_mcp.sessions.anchoring.SAVING_PATIENCE",
    "slm_mcp.sessions.anchors.MARKING_PATIENCE",
    "slm_mcp.sessions.summaries._GIT_SECONDS",
)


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
def talk(slm, tmp_path):
    """Makes conversations, each with a transcript and hooks."""
    numbers = itertools.count()

    def make(writer=ClaudeCode, folder=None, path=None, on=slm):
        id = f"talk-{next(numbers)}"
        conversation = writer(path or tmp_path / "transcripts" / f"{id}.jsonl", folder or on.project, id)
        conversation.engine = lambda: on.engine
        return conversation

    return make


@pytest.fixture
def slm(request, tmp_path, models, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    for name in ("XDG_CONFIG_HOME", "SLM_LLM_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    for name in PATIENCES:
        monkeypatch.setattr(name, PATIENCE)
    # Ids break ties and order files, so each run gets the same ones.
    chance, letters = random.Random(request.node.name), string.ascii_lowercase + "234567"
    monkeypatch.setattr("slm_mcp.store.memories.new_id", lambda: "".join(chance.choices(letters, k=10)))
    local = Local(tmp_path)
    yield local
    local.engine.close()


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "-b", "trunk", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def machine(slm, tmp_path, remote):
    """Makes another store, with its own clone of one project. They share a scratch HOME."""
    made = []

    def make(origin="git@example.invalid:team/api.git"):
        made.append(local := Local(tmp_path / f"machine-{len(made)}"))
        if origin:
            git(local.project, "remote", "add", "origin", origin)
        local("config set", key="sync.remote", value=str(remote))
        return local

    yield make
    for local in made:
        local.engine.close()
