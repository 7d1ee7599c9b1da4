"""The management routes and the streaming chat, through a real daemon."""

import httpx2
import pytest

from slm_hooks.link import ADDRESS_FILE, TOKEN_FILE
from tests.llm.scripted import Raw, delta, stream


@pytest.fixture
def http(box):
    box.json("daemon", "start")
    port = (box.home / ADDRESS_FILE).read_text().split()[-1]
    headers = {"Authorization": f"Bearer {(box.home / TOKEN_FILE).read_text()}"}
    options = {"params": {"project": str(box.project)}, "trust_env": False, "timeout": 120}
    with httpx2.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, **options) as client:
        yield client


def test_memories_are_managed_and_a_reset_can_be_undone(box, http):
    def listed(**filters):
        found = http.get("/v1/memory", params=http.params.merge(filters)).json()["memories"]
        return sorted(memory["text"] for memory in found)

    assert http.get("/health").json()["llm"]["mode"] == "local"
    assert http.get("/v1/memory", headers={"Authorization": ""}).status_code == 401
    first, other = (
        http.post("/v1/memory", json={"text": text}).json()["id"] for text in ("Port 1", "Use tabs")
    )
    second = http.post(f"/v1/memory/{first}", json={"text": "Port 2"}).json()["id"]
    assert http.get(f"/v1/memory/{second}").json()["replaces"] == first
    assert (listed(query="port"), listed(status="superseded")) == (["Port 2"], ["Port 1"])
    assert http.delete(f"/v1/memory/{other}").json()["status"] == "retracted"
    assert len(http.get("/v1/memory/export").json()["memories"]) == 3
    assert http.get("/v1/memory/audit").json()["ok"]
    assert http.get("/v1/memory/aaaaaaaaaa").status_code == 404
    assert http.post("/v1/memory", json={"txt": "a slip"}).status_code == 400

    http.post("/v1/memory", json={"text": "Everywhere", "global": True})
    assert http.post("/v1/memory/reset").status_code == 409
    assert "Nothing has changed" in box.run("reset", stdin="n\n").stdout
    assert listed() == ["Everywhere", "Port 2"]
    backup = http.post("/v1/memory/reset", json={"confirm": True}).json()["backup"]
    assert listed() == ["Everywhere"]
    box.json("backup", "restore", backup)
    assert listed() == ["Everywhere", "Port 2"]


def test_chat_streams_as_the_model_writes(http, server):
    def events(message):
        with http.stream("POST", "/v1/chat", json={"message": message, "stream": True}) as response:
            yield from ((event.event, event.json()) for event in httpx2.EventSource(response))

    def slowly():
        yield delta(content="One\n\ndata: x")
        server.released.wait(120)
        yield delta(content=" two") + b"data: [DONE]\n\n"

    assert http.post("/v1/chat", json={"message": "Hello", "stream": True}).status_code == 503
    http.post("/v1/mode", json={"name": "llm", "url": server.url})
    assert http.post("/v1/chat", json={"message": "My name is Ana.", "max_new_tokens": 9}).json()["saved"]
    assert server.asked[0].body["max_tokens"] == 9

    server.script["chat"] = Raw(slowly(), kind="text/event-stream")
    reply = events("What is my name?")
    assert next(reply) == ("token", {"text": "One\n\ndata: x"})
    server.released.set()
    token, (name, done) = reply
    assert (token, name, done["reply"]) == (("token", {"text": " two"}), "done", "One\n\ndata: x two")
    assert done["recalled"]

    server.script["chat"] = stream(delta(content="Half"))
    assert [name for name, _ in events("Hello")] == ["token", "error"]
