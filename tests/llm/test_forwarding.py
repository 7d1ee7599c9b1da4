"""An Ollama on this machine can forward a model of any name to another. Only cloud mode may use such a model."""

import json

import pytest

from slm_hooks.errors import SlmError
from slm_mcp.config import LlmSettings
from slm_mcp.models.ollama import Tags
from tests.llm.scripted import Raw

ABSENT = Raw(b"404 page not found", 404, "text/plain")


def test_an_alias_is_refused_at_set_up_and_never_chosen(slm, server):
    found = {"OLLAMA_HOST": server.host}
    server.be_ollama(remote=["qwen3.5:4b"])
    with pytest.raises(SlmError, match="choose a model"):
        slm("mode", name="llm", variables=found)
    for where in ({"variables": found}, {"url": server.url}, {"url": f"http://{server.host}"}):
        with pytest.raises(SlmError, match="slm mode cloud"):
            slm("mode", name="llm", model="qwen3.5:4b", **where)
    assert slm.engine.settings.llm == LlmSettings()
    server.be_ollama(local=["qwen3:8b"], remote=["qwen3.5:4b"])
    assert slm("mode", name="llm", variables=found).model == "qwen3:8b"


@pytest.mark.usefixtures("history")
def test_nothing_is_sent_once_the_name_has_become_an_alias(slm, llm):
    llm.be_ollama(local=["scripted:latest"])
    assert slm("chat", message="Hi").reply == "Noted."
    spent = slm("mode").tokens_today
    llm.asked.clear()
    llm.be_ollama(remote=["scripted:latest"])
    for operation, arguments in (("ask", {"question": "Cat?"}), ("chat", {"message": "Hi"}), ("enrich", {})):
        with pytest.raises(SlmError, match="slm mode cloud"):
            slm(operation, **arguments)
    assert "slm mode cloud" in slm("recall", query="cat", depth="deep").degraded[-1]
    assert (llm.asked, slm("mode").tokens_today) == ([], spent)


def test_cloud_mode_may_use_an_alias_until_it_is_left(slm, llm):
    llm.be_ollama(remote=["scripted:latest"])
    slm("mode", name="cloud")
    assert slm("chat", message="Hi").reply == "Noted."
    slm("config set", key="llm.mode", value="llm")
    with pytest.raises(SlmError, match="slm mode cloud"):
        slm("chat", message="Hi")
    assert len(llm.asked) == 1


@pytest.mark.parametrize(
    ("listed", "given"),
    [
        ("mine:latest", "mine"),
        ("Mine:latest", " MINE:Latest "),
        ("mine:latest", "library/mine"),
        ("mine:8b", "https://registry.ollama.ai/library/mine:8b"),
        ("mine:8b", "mine:8b:local"),
        ("me/mine:latest", "registry.ollama.ai/me/mine"),
        ("models.invalid:5000/me/mine:latest", "models.invalid:5000/Me/mine"),
    ],
)
def test_names_are_matched_as_ollama_matches_them(listed, given):
    remote = {"remote_host": "https://models.invalid"}
    assert Tags(models=[{"name": listed} | remote, {"name": "mine:1b"}]).may_forward(given)
    assert not Tags(models=[{"name": listed}, {"name": "mine:1b"} | remote]).may_forward(given)


def test_an_unlisted_name_is_refused_only_by_a_server_that_forwards_some():
    assert Tags(models=[{"name": "other", "remote_host": "https://models.invalid"}]).may_forward("mine")
    assert not Tags(models=[{"name": "other"}]).may_forward("mine")


@pytest.mark.parametrize(
    "pages",
    [
        {"/api/tags": Raw(b'{"error": "model list unavailable"}', 500)},
        {"/api/tags": Raw(b'{"models": [{"na')},
        {
            "/api/tags": ABSENT,
            "/": ABSENT,
            "/v1/models": Raw(json.dumps({"data": [{"id": "scripted", "owned_by": "library"}]}).encode()),
        },
    ],
    ids=["failing", "cut short", "behind a proxy"],
)
def test_an_ollama_that_does_not_say_is_sent_nothing(slm, llm, pages):
    llm.be_ollama(local=["scripted:latest"])
    llm.pages |= pages
    with pytest.raises(SlmError, match="does not say"):
        slm("chat", message="Hi")
    assert llm.asked == []


@pytest.mark.parametrize(
    "reply",
    [
        ABSENT,
        Raw(b"Unauthorized", 401),
        Raw(b"Internal error", 500),
        Raw(b"<html></html>", kind="text/html"),
        Raw(b'{"error": "Unexpected endpoint"}'),
        Raw(b'{"models": [{"name": "/models/small.gguf"}]}'),
    ],
)
def test_other_servers_work_whatever_they_make_of_the_question(slm, server, reply):
    server.pages = {"/api/tags": reply, "/": reply}
    assert slm("mode", name="llm", url=server.url).model == "scripted"
    assert slm("chat", message="Hi").reply == "Noted."
