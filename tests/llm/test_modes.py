"""Choosing a mode, what each may reach, and the daily cap."""

import json
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from slm_hooks.errors import SlmError
from slm_mcp.config import LlmSettings
from slm_mcp.llm import access
from slm_mcp.llm.setup import ollama_url
from tests.llm.scripted import Raw
from tests.sandbox import files_with


@pytest.fixture
def no_requests(monkeypatch):
    """Whatever would have been sent fails the test instead."""
    monkeypatch.setattr(httpx2, "stream", lambda *_, **__: pytest.fail("a request was made"))


def test_the_default_mode_loads_no_llm_code_and_connects_nowhere(box):
    script = """
import json, sys
from pathlib import Path

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        attempts.append(event)
        raise OSError("no network")

attempts = []
sys.addaudithook(watch)
from tests.sandbox import Local
slm = Local(Path(sys.argv[1]))
slm("remember", text="Staging runs on port 5433")
slm.load([{"text": "The cat is called Biscuit", "session": "one"}])
found = [slm.texts("Which port does staging use?", depth=depth)[0] for depth in ("light", "deep")]
mode = slm("status").llm.mode
slm("maintain")
slm.settle()
loaded = [name for name in sys.modules if name.startswith(("slm_mcp.llm", "slm_mcp.models.endpoint", "torch"))]
print(json.dumps([found, mode, attempts, loaded]))
"""
    command = [sys.executable, "-c", script, str(box.user)]
    done = subprocess.run(
        command, env=box.env, cwd=Path(__file__).parents[2], capture_output=True, check=True
    )
    assert json.loads(done.stdout) == [["Staging runs on port 5433"] * 2, "local", [], []]


@pytest.mark.parametrize(
    ("operation", "arguments"), [("ask", {"question": "Why?"}), ("chat", {"message": "Hi"})]
)
def test_without_an_llm_the_remedy_is_named(slm, operation, arguments):
    with pytest.raises(SlmError, match="slm mode llm"):
        slm(operation, **arguments)
    assert slm("list").total == 0


def test_two_settings_turn_it_on_and_local_turns_it_off(slm, llm):
    assert slm("mode").mode == "llm"
    assert slm("mode", name="local").mode == "local"
    with pytest.raises(SlmError, match="none is turned on"):
        slm("chat", message="Hi")
    assert llm.asked == []
    assert slm("mode", name="llm").url == llm.url


def test_ollama_is_found_where_the_callers_variable_says(box, server):
    server.models = ["nomic-embed-text:latest", "llama3:8b", "qwen3.5:cloud", "qwen3:8b", "qwen3.5:4b"]
    box.env |= {"OLLAMA_HOST": server.host, "SLM_LLM_API_KEY": "opensesame"}
    chosen = box.json("mode", "llm")
    assert (chosen["mode"], chosen["url"], chosen["model"]) == ("llm", server.url, "qwen3.5:4b")
    assert "Authorization" not in server.listings[0]


def test_setting_up_suggests_qwen_and_changes_nothing_until_it_can_finish(slm, server):
    for server.models in ([], ["llama3:8b", "phi4"]):
        with pytest.raises(SlmError, match=r"ollama pull qwen3\.5:4b"):
            slm("mode", name="llm", variables={"OLLAMA_HOST": server.host})
    with pytest.raises(SlmError, match="no Ollama answers"):
        slm("mode", name="llm", variables={"OLLAMA_HOST": f"{server.host}/elsewhere"})
    assert slm.engine.settings.llm == LlmSettings()


def test_ollama_host_is_read_in_its_short_forms():
    assert ollama_url(None) == ollama_url("0.0.0.0") == "http://127.0.0.1:11434/v1"
    assert ollama_url(":9000") == "http://127.0.0.1:9000/v1"
    assert ollama_url("[::]:9000") == "http://[::1]:9000/v1"
    assert ollama_url("https://models.invalid/ollama/") == "https://models.invalid:443/ollama/v1"


@pytest.mark.usefixtures("no_requests")
@pytest.mark.parametrize(
    "setting",
    [
        ("llm.url", "https://models.invalid/v1"),
        ("llm.model", "qwen3.5:cloud"),
        ("llm.model", "big:120b-Cloud "),
    ],
)
def test_nothing_goes_to_a_remote_model_without_cloud_mode(slm, llm, setting):
    slm("remember", text="Staging runs on port 5433")
    slm("config set", key=setting[0], value=setting[1])
    for operation, arguments in (("ask", {"question": "Port?"}), ("chat", {"message": "Hi"}), ("enrich", {})):
        with pytest.raises(SlmError, match="slm mode cloud"):
            slm(operation, **arguments)
    with pytest.raises(SlmError, match="slm mode cloud"):
        slm("mode", name="llm")
    assert "slm mode cloud" in slm("mode").warnings[0]
    assert "slm mode cloud" in slm("recall", query="staging port", depth="deep").degraded[-1]


@pytest.mark.usefixtures("no_requests")
def test_a_key_never_travels_unencrypted_or_in_the_url(slm, monkeypatch):
    monkeypatch.setenv("SLM_LLM_API_KEY", "opensesame")
    with pytest.raises(SlmError, match="unencrypted"):
        slm("mode", name="cloud", url="http://models.invalid/v1", model="large")
    with pytest.raises(SlmError, match="no password"):
        slm("mode", name="cloud", url="https://me:opensesame@models.invalid/v1", model="large")


def test_cloud_mode_sends_the_key_masks_secrets_and_stores_neither(slm, server, monkeypatch):
    monkeypatch.setenv("SLM_LLM_API_KEY", "opensesame")
    monkeypatch.setattr(access, "is_loopback", lambda _: False)
    with pytest.raises(SlmError, match="slm mode cloud"):
        slm("mode", name="llm", url=server.url, model="scripted")
    assert slm("mode", name="cloud", url=server.url, model="scripted").daily_tokens == 200_000
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    slm("chat", message=f"Is {secret} a valid token?")
    assert server.asked[0].headers["Authorization"] == "Bearer opensesame"
    assert secret not in server.asked[0].text
    assert files_with(slm.home, "opensesame") == files_with(slm.home, secret) == []


def test_the_daily_cap_is_hard_visible_and_outlasts_a_restart(slm, llm):
    slm.now = 1_700_000_000
    slm("config set", key="llm.daily_tokens", value="1000")
    slm("chat", message="Hello", max_new_tokens=700)
    slm.restart()
    assert "110 of 1,000 tokens" in slm("status").render()
    with pytest.raises(SlmError, match="daily token cap"):
        slm("chat", message="Hello", max_new_tokens=850)
    assert len(llm.asked) == 1
    slm.now += 86_400
    assert slm("chat", message="Hello", max_new_tokens=850).reply == "Noted."


def test_a_refused_request_costs_nothing_but_a_broken_one_is_counted(slm, llm):
    slm.now = 1_700_000_000
    for llm.otherwise, is_counted in ((Raw(b"busy", 429), False), (Raw(b"?"), True)):
        with pytest.raises(SlmError):
            slm("chat", message="Hello")
        assert (slm("mode").tokens_today > 0) == is_counted
