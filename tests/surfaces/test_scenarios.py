"""The same stories, told through each of the four surfaces."""

import contextlib
import json
import re
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

import httpx2
import mcp
import pytest
from anyio.from_thread import start_blocking_portal
from mcp.client.streamable_http import streamable_http_client

from slm_mcp import Memory, SlmError
from tests.sandbox import PATIENCE, SLM, Sandbox, files_with, repository


class Cli:
    def __init__(self, box, stack):
        self.box = box

    def call(self, name, positional, **flags):
        (value,) = positional.values()
        options = [f"--{flag}={given}" for flag, given in flags.items()]
        done = self.box.run(name, "--json", *options, "--", *([value] if isinstance(value, str) else value))
        if done.returncode:
            raise SlmError(done.stderr.strip())
        return ids_in(json.loads(done.stdout))


class Python:
    def __init__(self, box, stack):
        self.memory = stack.enter_context(Memory(box.project, box.home))

    def call(self, name, positional, **flags):
        return ids_in(getattr(self.memory, name)(*positional.values(), **flags).model_dump())


class Http:
    def __init__(self, box, stack):
        daemon = box.json("daemon", "status")
        self.url = daemon["url"] + "/v1/{}?" + urllib.parse.urlencode({"project": box.project})
        self.headers = {"Authorization": f"Bearer {Path(daemon['token_file']).read_text()}"}

    def call(self, name, positional, **flags):
        request = urllib.request.Request(
            self.url.format(name), json.dumps(positional | flags).encode(), self.headers
        )
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
                return ids_in(json.load(reply))
        except urllib.error.HTTPError as error:
            raise SlmError(json.load(error)["error"]) from None


class Mcp:
    mode = "auto"

    def __init__(self, box, stack):
        self.portal = stack.enter_context(start_blocking_portal())
        client = mcp.Client(self.transport(box), mode=self.mode)
        self.client = stack.enter_context(self.portal.wrap_async_context_manager(client))
        assert self.client.protocol_version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[self.mode]

    def transport(self, box):
        return mcp.StdioServerParameters(command=SLM, args=["mcp"], env=box.env, cwd=box.project)

    def call(self, name, positional, **flags):
        result = self.portal.call(self.client.call_tool, name, positional | flags)
        (block,) = result.content
        assert result.structured_content is None
        if result.is_error:
            raise SlmError(block.text)
        return re.findall(r"\[([a-z2-7]{10})\]", block.text)


class McpLegacy(Mcp):
    mode = "legacy"


class McpOverHttp(Mcp):
    def transport(self, box):
        http = Http(box, None)
        client = httpx2.AsyncClient(headers=http.headers, trust_env=False, timeout=PATIENCE)
        return streamable_http_client(http.url.replace("v1/{}", "mcp"), http_client=client)


class McpOverHttpLegacy(McpOverHttp):
    mode = "legacy"


def ids_in(reply):
    return [reply["id"]] if "id" in reply else [result["id"] for result in reply.get("results", [])]


@pytest.fixture(scope="module")
def shared(tmp_path_factory, models):
    box = Sandbox(tmp_path_factory.mktemp("surfaces"))
    box.json("daemon", "start")
    yield box
    box.close()


@pytest.fixture(params=[Cli, Python, Http, Mcp, McpLegacy, McpOverHttp, McpOverHttpLegacy])
def surface(request, shared, tmp_path):
    shared.project = repository(tmp_path / "Đự án")
    with contextlib.ExitStack() as stack:
        yield request.param(shared, stack)


def test_a_note_is_found_by_meaning_then_corrected_then_erased(surface, shared):
    surface.call("remember", {"text": "Frontend builds use Vite."})
    old = surface.call("remember", {"text": "We picked Postgres for orders → quokka 🎉"}, kind="decision")[0]
    assert surface.call("recall", {"query": "which relational database stores orders?"}, limit=1) == [old]

    new = surface.call("remember", {"text": "Orders moved to CockroachDB, quokka"}, replaces=old)[0]
    found = surface.call("recall", {"query": "quokka"})
    assert found[0] == new
    assert old not in found

    surface.call("forget", {"ids": [new]})
    assert not {old, new} & set(surface.call("recall", {"query": "quokka"}))
    assert files_with(shared.home, "quokka") == []


def test_bad_input_is_named_in_one_line(surface):
    for name, positional, flags, cause in [
        ("remember", {"text": "  "}, {}, "empty"),
        ("remember", {"text": "x" * 100_001}, {}, "limit is 100,000"),
        ("remember", {"text": "fine"}, {"kind": "rumour"}, "kind"),
        ("recall", {"query": ""}, {}, "empty"),
        ("recall", {"query": "fine"}, {"limit": 0}, "limit"),
        ("recall", {"query": "fine"}, {"since": "soonish"}, "not a time"),
        ("forget", {"ids": ["%"]}, {}, "no memory '%'"),
    ]:
        with pytest.raises(SlmError, match=cause) as raised:
            surface.call(name, positional, **flags)
        assert "\n" not in str(raised.value)


def test_http_names_a_missing_project_and_a_wrong_method(box):
    daemon = box.json("daemon", "start")
    headers = {"Authorization": f"Bearer {Path(daemon['token_file']).read_text()}"}
    with httpx2.Client(base_url=daemon["url"], headers=headers, trust_env=False, timeout=PATIENCE) as client:
        typo = client.post("/v1/remember", params={"project": f"{box.project}x"}, json={"text": "lost"})
        wrong = client.get("/v1/status")
    assert (typo.status_code, wrong.status_code) == (400, 405)
    assert "not a folder" in typo.json()["error"]
    assert "POST" in wrong.json()["error"]
