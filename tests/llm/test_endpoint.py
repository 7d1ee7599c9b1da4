"""The client, against replies in the forms that Ollama, llama.cpp and vLLM give them."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slm_mcp.models.endpoint import Endpoint, is_loopback
from slm_mcp.models.language import LlmError, Message, NotStarted, Request, TooLong, WithoutThinking
from tests.llm.scripted import Raw, Scripted, delta, event, stream

DONE = b"data: [DONE]\n\n"


def generate(url, key=None, seconds=60):
    text = WithoutThinking(lambda _: None)
    usage = Endpoint(url, "scripted", key).generate(Request([Message("user", "Hello")], 20, seconds), text)
    return text.text, usage


def error(status, body):
    return Raw(json.dumps(body).encode(), status)


def test_a_reply_is_streamed_with_thinking_turned_off(server):
    assert generate(server.url) == ("Noted.", (100, 10))
    body = server.asked[0].body
    assert (body["reasoning_effort"], body["chat_template_kwargs"]) == ("none", {"enable_thinking": False})
    assert "Authorization" not in server.asked[0].headers


@pytest.mark.parametrize(
    "reply",
    [
        stream(delta(reasoning="Hm.", content=""), b": ping\n\n", delta(content="Four."), DONE),
        stream(delta(reasoning_content="Hm.", content=None), delta(content="Four."), DONE),
        "<think>\nHm.\n</think>\n\nFour.",
        "Hm.\n</think>\n\nFour.",
        Raw(b'{"choices": [{"message": {"content": "Four."}}]}'),
    ],
)
def test_only_the_answer_is_kept(server, reply):
    server.otherwise = reply
    assert generate(f"http://{server.host}")[0] == "Four."


@given(
    st.text("ab <>/think\n"),
    st.text("xy <think>").map("z{}".format),
    st.lists(st.integers(0, 60)),
    st.booleans(),
)
def test_thinking_never_shows_wherever_the_stream_is_cut(thought, answer, cuts, thinks):
    whole = f" <think>{thought.replace('</', '')}</think>\n{answer}" if thinks else answer
    shown = []
    receive = WithoutThinking(shown.append)
    for start, end in itertools.pairwise([0, *sorted(cuts), None]):
        receive(whole[start:end])
    assert "".join(shown) == answer


def test_fields_that_a_server_refuses_are_dropped(server):
    refusals = {
        "chat_template_kwargs": "Unrecognized request argument supplied: chat_template_kwargs",
        "reasoning_effort": 'think value "none" is not supported for this model',
        "max_tokens": "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    }
    server.otherwise = lambda asked: next(
        (error(400, {"error": {"message": said}}) for name, said in refusals.items() if name in asked.body),
        "Fine.",
    )
    assert generate(server.url)[0] == "Fine."
    assert server.asked[-1].body["max_completion_tokens"] == 20


@pytest.mark.parametrize(
    ("reply", "kind", "cause"),
    [
        (error(400, {"error": {"message": "request exceeds the available context size"}}), TooLong, "llm.context"),
        (error(400, {"message": "This model's maximum context length is 8 tokens."}), TooLong, "llm.context"),
        (error(400, {"error": "thinking is broken"}), NotStarted, "thinking is broken"),
        (error(404, {"error": {"message": "model 'scripted' not found"}}), NotStarted, "ollama pull"),
        (error(503, {"error": {"message": "Loading model"}}), NotStarted, "still loading"),
        (Raw(b"", 307), NotStarted, "HTTP 307"),
        (Raw(b"<html>Welcome</html>", kind="text/html"), LlmError, "invalid reply"),
        (Raw(b"{}"), LlmError, "invalid reply"),
        (stream(b"data: \xff{\n\n"), LlmError, "invalid reply"),
        (stream(delta(content="Half")), LlmError, "ended early"),
        (stream(delta(content="Half"), event({"error": {"message": "out of memory"}})), LlmError, "out of memory"),
        (Raw(itertools.repeat(b" " * 65536)), LlmError, "endless"),
    ],
)  # fmt: skip
def test_a_failure_names_its_cause(server, reply, kind, cause):
    server.otherwise = reply
    with pytest.raises(kind, match=cause):
        generate(server.url)


def test_silence_and_a_trickle_both_time_out(server):
    def trickle():
        while not server.released.wait(0.02):
            yield b": ping\n\n"

    for reply in (server.stall, Raw(trickle(), kind="text/event-stream")):
        server.otherwise = reply
        with pytest.raises(LlmError, match="timed out"):
            generate(server.url, seconds=0.2)


def test_a_key_that_the_server_quotes_is_not_shown(server):
    server.otherwise = error(401, {"error": {"message": "Incorrect key: opensesame"}})
    with pytest.raises(LlmError, match="SLM_LLM_API_KEY") as raised:
        generate(server.url, "opensesame")
    assert "opensesame" not in str(raised.value)


def test_a_proxy_does_not_see_loopback_requests(server, monkeypatch):
    proxy = Scripted()
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://{proxy.host}")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    try:
        assert generate(server.url)[0] == "Noted."
    finally:
        proxy.stop()
    assert proxy.asked == []


def test_only_this_machine_is_loopback():
    assert all(
        map(is_loopback, ["http://localhost:1/v1", "http://127.0.0.2", "http://[::1]:1", "http://0.0.0.0:1"])
    )
    assert not any(
        map(is_loopback, ["http://localhost.invalid", "http://127.0.0.1.invalid", "http://192.0.2.1"])
    )
