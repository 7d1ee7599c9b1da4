import json
import subprocess
import sys

from tests.sandbox import SLM


def test_help_needs_no_daemon_and_shows_an_example(box):
    assert "remember" in box.run("--help").stdout
    assert "example:\n  slm recall" in box.run("recall", "--help").stdout
    assert not box.home.exists()


def test_mistakes_get_one_line(box):
    assert "did you mean `slm recall`" in box.error("recal", "x")
    assert "required: TEXT" in box.error("remember")
    assert "--colour" in box.error("recall", "x", "--colour")
    assert "is not a file" in box.error("import", "missing.jsonl")
    (box.user / "file").write_text("")
    assert "check SLM_HOME" in box.error("status", env={"SLM_HOME": str(box.user / "file" / "data")})


def test_text_stays_text_under_any_locale(box):
    odd = "--force Đ → 🎉 $(id) %s"
    assert box.run("remember", "--", odd, env={"LC_ALL": "POSIX"}).returncode == 0
    box.json("remember", "-", "--tag", "a,b", "--tag", "c", stdin="\ufeffpiped in\n")
    listed = box.json("list", env={"PYTHONIOENCODING": "cp1252"})["memories"]
    assert [(entry["text"], entry["tags"]) for entry in listed] == [("piped in", ["a", "b", "c"]), (odd, [])]


def test_forgetting_by_query_previews_then_asks(box):
    box.json("remember", "The narwhal service is retired")
    box.json("remember", "The billing service is not")
    for answer in ("", "n\n"):
        assert "narwhal" in box.run("forget", "--query", "narwhal service", stdin=answer).stdout
    assert box.json("forget", "--query", "narwhal service")["erased"] == []
    assert box.json("list")["total"] == 2
    assert "Erased 1 memory" in box.run("forget", "--query", "narwhal service", stdin="y\n").stdout
    assert len(box.json("forget", "--query", "billing", "--yes")["erased"]) == 1


def test_demo_leaves_the_real_store_alone(box):
    steps = box.json("demo")["steps"]
    assert "Postgres" in steps[3]["reply"]["results"][0]["text"]
    assert steps[-1]["reply"]["receipt"]["verified"]
    assert not box.home.exists()


def test_a_command_and_the_relay_import_nothing_heavy(box):
    box.json("daemon", "start")
    for command in (["recall", "x"], ["mcp"]):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "slm_mcp", *command],
            env=box.env,
            cwd=box.project,
            input="",
            capture_output=True,
            text=True,
            check=True,
        )
        imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
        assert not imported & {"numpy", "pydantic", "mcp", "apsw", "onnxruntime", "asyncio", "subprocess"}


def test_export_pipes_into_import(box, tmp_path):
    box.json("remember", "Piped across")
    exported = subprocess.run(
        [SLM, "export"], env=box.env, cwd=box.project, capture_output=True, check=True
    ).stdout
    assert json.loads(exported)["text"] == "Piped across"
    assert box.json("import", "-", stdin=exported.decode(), cwd=tmp_path / "user")["imported"] == 1
