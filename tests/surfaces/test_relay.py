import json
import subprocess

import mcp
import psutil
import pytest
from mcp import types

from tests.sandbox import SLM, eventually

INITIALIZE = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


def server(box, cwd=None):
    return mcp.StdioServerParameters(command=SLM, args=["mcp"], env=box.env, cwd=cwd or box.project)


def request(id, method, params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params})


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_session_outlives_the_daemon(box, mode):
    async with mcp.Client(server(box), mode=mode) as client:
        await client.call_tool("remember", {"text": "The okapi queue is FIFO"})
        psutil.Process(box.json("daemon", "status")["pid"]).kill()
        assert "FIFO" in (await client.call_tool("recall", {"query": "okapi"})).content[0].text
        box.json("daemon", "stop")
        assert not box.json("daemon", "status")["running"]
        assert "FIFO" in (await client.call_tool("recall", {"query": "okapi"})).content[0].text


@pytest.mark.anyio
async def test_an_editor_that_starts_in_the_home_folder_is_asked_for_its_workspace(box):
    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=box.project.as_uri())])

    async with mcp.Client(server(box, box.user), mode="legacy", list_roots_callback=roots) as client:
        await client.call_tool("remember", {"text": "Filed by its root"})
    assert box.json("list")["total"] == 1


def test_every_request_is_answered_and_stdout_holds_nothing_else(box):
    lines = [
        request(1, "initialize", INITIALIZE),
        json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        "not json",
        "",
        request(2, "tools/call", {"name": "remember", "arguments": {"text": "Đ → 🎉 nul\0byte"}}),
        request(3, "tools/call", {"name": "remember", "arguments": {"text": "lone \ud83d"}}),
        request(4, "tools/call", {"name": "nothing"}),
        request(5, "no/such", {}),
    ]
    # Once its input has ended the relay waits only so long, which a cold start on a busy machine could use up.
    box.json("recall", "x")
    box.run("mcp", stdin=lines[0])
    done = box.run("mcp", stdin="\r\n".join(lines), env={"LC_ALL": "POSIX", "PYTHONIOENCODING": "cp1252"})
    replies = {reply["id"]: reply for reply in map(json.loads, done.stdout.splitlines())}
    assert set(replies) == {None, 1, 2, 3, 4, 5}
    assert "error" in replies[3]
    assert "the tools are" in replies[4]["result"]["content"][0]["text"]
    assert [entry["text"] for entry in box.json("list")["memories"]] == ["Đ → 🎉 nul\ufffdbyte"]


def test_twenty_clients_share_one_daemon_and_leave_nothing_behind(box):
    relays = [
        subprocess.Popen(
            [SLM, "mcp"], env=box.env, cwd=box.project, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        for _ in range(20)
    ]
    for relay in relays:
        relay.stdin.write(request(1, "initialize", INITIALIZE).encode() + b"\n")
        relay.stdin.flush()
    assert all(
        json.loads(relay.stdout.readline())["result"]["serverInfo"]["name"] == "slm" for relay in relays
    )

    def daemons():
        found = [
            p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [""])[-1] == str(box.home)
        ]
        return [process.pid for process in found]

    pid = box.json("daemon", "status")["pid"]
    eventually(lambda: daemons() == [pid])
    for relay in relays:
        relay.communicate()
    assert [relay.returncode for relay in relays] == [0] * 20
    box.json("daemon", "stop")
    eventually(lambda: not daemons())
