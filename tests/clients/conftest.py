from contextlib import closing

import pytest

from tests.clients.assistants import ClaudeCode, Codex, Gemini
from tests.clients.sandbox import Computer
from tests.clients.scripted_model import ScriptedModel


@pytest.fixture
def computer(tmp_path, models):
    box = Computer(tmp_path)
    yield box
    box.close()


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(params=[ClaudeCode, Codex, Gemini], ids=lambda kind: kind.name)
def assistant(request, computer, model):
    with closing(request.param(computer, model)) as assistant:
        yield assistant


@pytest.fixture
def claude(computer, model):
    return ClaudeCode(computer, model)


@pytest.fixture
def codex(computer, model):
    with closing(Codex(computer, model)) as assistant:
        yield assistant
