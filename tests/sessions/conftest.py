import pytest

from slm_mcp.operations import hook
from slm_mcp.sessions.payloads import event_from
from tests.sessions.writers import ClaudeCode


@pytest.fixture
def talk(slm, tmp_path):
    """Makes conversations, each with a transcript and a `fire` that returns what a hook injects."""
    made = []

    def make(writer=ClaudeCode, folder=None, path=None):
        id = f"talk-{len(made)}"
        conversation = writer(path or tmp_path / "transcripts" / f"{id}.jsonl", folder or slm.project, id)

        def fire(name, *, off=False, waiting=True, **fields):
            answers = []
            event = event_from(conversation.client, name, conversation.payload(**fields), off=off)
            hook.answer(slm.engine, event, lambda text: answers.append(text) or waiting)
            return answers[0]

        conversation.fire = fire
        made.append(conversation)
        return conversation

    return make
