"""Against a real model: behind llama.cpp, and in process. The model is tiny, so little is asked of its wits."""

import importlib.util
import sys

import pytest

from slm_hooks.errors import SlmError
from slm_mcp.llm import tasks
from slm_mcp.llm.consultation import Consultation
from slm_mcp.models.fetch import ModelError
from slm_mcp.models.in_process import InProcess
from tests.llm import llama_server

FACT, QUESTION = "My locker code is 4711.", "What is my locker code?"

needs_server = pytest.mark.skipif(not llama_server.PROGRAM, reason="llama.cpp's llama-server is not on PATH")
needs_extra = pytest.mark.skipif(
    not importlib.util.find_spec("transformers"), reason="the qwen extra is not installed"
)


@needs_server
def test_a_fact_comes_back_after_every_process_has_ended(box, tmp_path):
    def say(message):
        return box.json("chat", message, "--max-new-tokens", 24)

    box.json("config", "set", "llm.background", "false")
    with llama_server.serving(tmp_path) as url:
        assert "SmolLM2" in box.json("mode", "llm", "--url", url)["model"]
        assert say(FACT)["saved"]
    box.json("daemon", "stop")
    assert "cannot reach the LLM" in box.error("ask", QUESTION)
    with llama_server.serving(tmp_path) as url:
        box.json("config", "set", "llm.url", url)
        assert "4711" in say(QUESTION)["reply"]
        assert say("Forget that.")["retracted"]
        after = say(QUESTION)
    assert (after["recalled"], "4711" in after["reply"]) == ([], False)


@needs_server
def test_the_server_keeps_to_schemas_and_reports_its_context(slm, tmp_path):
    slm.now = 1_700_000_000  # the count of tokens starts afresh at midnight
    note = slm("remember", text="Ana adopted a cat called Biscuit.").id
    slm("config set", key="llm.background", value="false")
    with llama_server.serving(tmp_path) as url:
        slm("mode", name="llm", url=url)
        llm = Consultation(slm.engine)
        # This fits llm.context, which is twice what the server has.
        assert isinstance(llm.decide(tasks.RECONCILE, ["Use tabs.", "one two " * 2000]).compatible, bool)
        assert llm.used["calls"] == 1
        assert (
            llama_server.CONTEXT // 4
            < llm.used["prompt"]
            == slm("mode").tokens_today - llm.used["completion"]
        )
        answered = slm("ask", question="What is the name of the cat that Ana adopted?")
    assert answered.tokens.calls >= 2
    assert answered.known == bool(answered.citations)
    assert set(answered.citations) <= {note}


@needs_extra
def test_a_model_in_process_remembers_too(slm):
    for key, value in (("llm.background", "false"), ("models.threads", "1")):
        slm("config set", key=key, value=value)
    assert slm("mode", name="llm", in_process=True, model=llama_server.MODEL).url is None
    slm("chat", message=FACT, max_new_tokens=8)
    answered = slm("chat", message=QUESTION, max_new_tokens=24)
    assert "4711" in answered.reply
    assert 0 < answered.tokens.completion <= 24
    slm("config set", key="llm.timeout", value="0.001")
    with pytest.raises(SlmError, match="timed out"):
        slm("chat", message="Tell me a long story.")


def test_without_the_extra_the_remedy_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ModelError, match=r"qwen extra"):
        InProcess("any", 1)
