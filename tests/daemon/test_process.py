import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest

from slm_hooks import link
from slm_mcp import Memory
from tests.sandbox import Sandbox, eventually, of_each, repository


@pytest.fixture
def inside(box, monkeypatch):
    """For tests whose own process starts the daemon."""
    monkeypatch.setattr(os, "environ", box.env)
    return box


def pid(box):
    return box.json("daemon", "status")["pid"]


def test_writers_survive_a_killed_daemon_and_nothing_is_stored_twice(inside):
    acknowledged = {}
    source = inside.project / "history.jsonl"
    source.write_text("".join(json.dumps({"text": "ok", "session": "s"}) + "\n" for _ in range(300)))

    def write(writer):
        with Memory(inside.project, inside.home) as memory:
            for number in range(40):
                text = f"writer {writer} wrote note {number}"
                acknowledged[text] = memory.remember(text).id
                if number % 10 == 0:
                    memory.recall(text, depth="light")

    with ThreadPoolExecutor(9) as pool:
        running = [pool.submit(write, writer) for writer in range(8)] + [
            pool.submit(inside.json, "import", source)
        ]
        for count in (20, 160):
            eventually(lambda: len(acknowledged) >= count)  # noqa: B023
            psutil.Process(eventually(lambda: pid(inside))).kill()
        for future in running:
            future.result()
    notes = inside.json("list", "--kind", "note", "--limit", 1000)["memories"]
    assert sorted((note["text"], note["id"]) for note in notes) == sorted(acknowledged.items())
    assert len(notes) == 320
    assert inside.json("list", "--kind", "episode")["total"] == 300
    assert inside.json("audit")["ok"]


def test_stale_state_and_a_hostile_folder_do_not_wedge_it(box, tmp_path):
    bystander = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    box.home.mkdir()
    (box.home / link.ADDRESS_FILE).write_text(f"{port} 0.0.1 a b {bystander.pid} 1\n")
    doomed = repository(tmp_path / "doomed")
    (doomed / "filelock.py").write_text("raise SystemExit('imported from the project')")

    assert box.json("daemon", "stop")["pid"] is None
    box.json("remember", "still works", cwd=doomed, env={"PYTHONPATH": str(doomed), "API_KEY": "x"})
    daemon = psutil.Process(pid(box))
    assert not daemon.cwd().startswith(str(doomed))
    assert "API_KEY" not in daemon.environ()
    shutil.rmtree(doomed, ignore_errors=True)
    assert box.json("status")["notes"] == 0
    assert bystander.poll() is None
    bystander.communicate(b"\n")


def test_whoever_took_a_dead_daemons_port_is_sent_no_text(box):
    heard = []
    with socket.create_server(("127.0.0.1", 0)) as stranger:

        def listen():
            connection, _ = stranger.accept()
            stranger.close()
            with connection:
                connection.sendall(b"guess\n")
                heard.extend(iter(lambda: connection.recv(1000), b""))

        listener = threading.Thread(target=listen)
        box.home.mkdir()
        (box.home / link.ADDRESS_FILE).write_text(f"{stranger.getsockname()[1]} 0.1.0 old proof 1 1\n")
        listener.start()
        box.json("remember", "for the real daemon")
        listener.join()
    assert b"".join(heard) == b"old call\n"


def test_only_the_owner_is_served(box, tmp_path):
    other = Sandbox(tmp_path / "other")
    try:
        box.json("remember", "mine alone")
        assert other.json("list")["total"] == 0
        foreign_token = (other.home / link.TOKEN_FILE).read_text()
    finally:
        other.close()
    host = box.json("daemon", "status")["url"].removeprefix("http://")
    token = {"Authorization": f"Bearer {(box.home / link.TOKEN_FILE).read_text()}"}

    def status(headers, path="/v1/list", body=None):
        connection = HTTPConnection(host)
        connection.request("POST", path, body, headers)
        return connection.getresponse().status

    assert status(token) == 200
    assert status({}) == status({}, "/mcp") == status({"Authorization": f"Bearer {foreign_token}"}) == 401
    assert (
        status(token | {"Host": "example.invalid"})
        == status(token | {"Origin": "http://example.invalid"})
        == 403
    )
    assert status(token, "/v1/nothing") == 404
    assert status(token, body="[" * 100_000) == 400

    port = int((box.home / link.ADDRESS_FILE).read_text().split()[0])
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(b"wrong call\n")
        assert connection.recv(100) == b""
    if sys.platform != "win32":
        stats = of_each(box.home, Path.stat) | {box.home: box.home.stat()}
        assert [path.name for path, stat in stats.items() if stat.st_mode & 0o077] == []


def test_only_a_newer_client_replaces_the_daemon(inside, monkeypatch):
    def connect_as(version):
        monkeypatch.setattr(link, "VERSION", version)
        link.connect(str(inside.home), "ping").close()
        return pid(inside)

    first = connect_as(link.VERSION)
    assert connect_as("0.0.1") == first
    second = connect_as("99.0.0")
    assert second != first
    assert connect_as("0.0.1") == second


def test_it_rests_and_then_leaves_when_idle(box):
    box.json("config", "set", "daemon.idle_minutes", "0.01")
    eventually(lambda: not (box.home / link.ADDRESS_FILE).exists())
    assert box.json("status")["notes"] == 0


def test_a_broken_config_is_named_and_can_be_mended(box):
    box.home.mkdir()
    config = box.home / "config.toml"
    config.write_text("[models\n")
    assert "line 1" in box.error("recall", "x")
    config.write_bytes(b"\xef\xbb\xbf# mine\r\n[models]\r\nthreads = 0 # why\r\n")
    assert "models.threads" in box.error("recall", "x")
    assert "models.threads" in box.error("config", "set", "models.threads", "many")
    assert "no setting" in box.error("config", "set", "model.threads", "1")
    assert box.json("config", "set", "models.threads", "1")["value"] == 1
    assert config.read_text() == "# mine\n[models]\nthreads = 1 # why\n"
    assert box.json("config", "unset", "models.threads")["value"] == 2
