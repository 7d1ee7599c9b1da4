"""The real assistants against a scripted model: what reaches the model is what counts."""

import json
import shlex
import shutil
import sys
from pathlib import Path

from slm_hooks import link
from tests.clients.scripted_model import ToolCall
from tests.sandbox import eventually, files_with, git

ROOT = Path(__file__).parents[2]
RULE = "Always use pnpm in this repository, never yarn."
QUESTION = "What should we work on today?"


def test_one_conversation_reaches_the_next_until_the_hooks_are_removed(assistant, computer):
    computer.json("install", "--yes", "--client", assistant.name)
    write = assistant.write("src/tariffs.py", "RATE = 3\n")
    assistant.converse(f"{RULE} Now add the rate table.", write, "Added it.")
    assert git(computer.project, "status", "--porcelain", "--ignored", "-uall") == "?? src/tariffs.py\n"
    # Assistants show the model the state of the project, which must not be how it learns of the file.
    (computer.project / ".git/info/exclude").write_text("src/\n", encoding="utf-8")
    computer.json("daemon", "stop")  # as on the next morning
    computer.json("daemon", "start")  # a hook would, but on a busy machine it does not wait long enough

    (request,) = assistant.converse(QUESTION, "Anything.")
    assert "Always use pnpm" in request
    assert "tariffs.py" in request

    computer.json("hooks", "remove")
    (request,) = assistant.converse(QUESTION, "Anything.")
    assert "Always use pnpm" not in request
    assert "tariffs.py" not in request


def test_notes_arrive_with_the_file_and_the_error_that_they_are_about(assistant, computer):
    computer.json("install", "--yes", "--client", assistant.name)
    (computer.project / "check.py").write_text("import yamll\n", encoding="utf-8")
    check = assistant.shell(f"{shlex.quote(sys.executable)} -B check.py")  # a login shell resets PATH
    assistant.converse("Get the check going.", check, assistant.write("yamll.py", "\n"), check, "It passes.")
    (computer.project / "yamll.py").unlink()
    note = "In src/billing.py amounts are whole cents."

    def save_then_edit():  # after the briefing, which would otherwise have shown the note
        computer.json("remember", note)
        return assistant.write("src/billing.py", "A = 1\n")

    before, after_edit, after_failure = assistant.converse(QUESTION, save_then_edit, check, "It fails.")
    assert (before.count(note), after_edit.count(note)) == (0, 1)
    fix = "It passed after editing yamll.py"
    assert (after_edit.count(fix), after_failure.count(fix)) == (0, 1)


def test_tools_that_read_or_save_need_no_permission_but_forget_does(assistant, computer):
    computer.json("install", "--yes", "--client", assistant.name)
    computer.json("hooks", "remove")
    kept = computer.json("remember", "Staging listens on port 6432.")["id"]

    requests = assistant.converse(
        QUESTION,
        assistant.ours("remember", text="Invoices are numbered per country."),
        assistant.ours("recall", query="staging port"),
        assistant.ours("forget", ids=[kept]),
        "Done.",
    )

    assert "listens on port 6432" in requests[-1]
    stored = {memory["text"] for memory in computer.json("list")["memories"]}
    assert stored == {"Staging listens on port 6432.", "Invoices are numbered per country."}


def test_installing_imports_what_was_said_before(assistant, computer):
    assistant.converse(RULE, "Understood.")
    done = computer.run("install", "--client", assistant.name, stdin="y\ny\n")
    assert "Import this project's 1 past conversation?" in done.stderr
    (request,) = assistant.converse(QUESTION, "Anything.")
    assert "Always use pnpm" in request


def test_uninstalling_takes_effect_in_an_open_conversation(assistant, computer):
    computer.json("install", "--yes", "--client", assistant.name)

    def uninstall():
        computer.json("uninstall")
        (computer.home / link.START_LOG).unlink()
        return assistant.write("later.py", "A = 1\n")

    assistant.converse(QUESTION, uninstall, "The walrus has left.")
    assert not (computer.home / link.START_LOG).exists()  # which every start of the daemon writes
    assert files_with(computer.home, "walrus") == []


def test_a_subagent_is_briefed(claude, computer):
    computer.json("install", "--yes", "--client", claude.name)
    computer.json("remember", RULE, "--pin")
    task = {"description": "Count", "prompt": "Count the files.", "run_in_background": False}
    _, subagent, _ = claude.converse(QUESTION, ToolCall("Agent", task), "None.", "There are none.")
    assert QUESTION not in subagent
    assert RULE in subagent


def test_the_plugin_works_alone_and_stands_down_beside_an_installation(claude, computer):
    claude.run("plugin", "validate", "--strict", ROOT)
    # Installing copies the whole folder, and a checkout may hold a virtual environment.
    for name in (".claude-plugin", "hooks"):
        shutil.copytree(ROOT / name, computer.user / "clone" / name)
    claude.run("plugin", "marketplace", "add", computer.user / "clone")
    claude.run("plugin", "install", "slm@slm")
    computer.json("remember", RULE, "--pin")
    (request,) = claude.converse(QUESTION, "Anything.")
    assert request.count(RULE) == 1
    assert "mcp__plugin_slm_slm__recall" in request

    # The installed hooks get a data folder of their own, so each set of hooks has something else to say.
    elsewhere = {"SLM_HOME": str(computer.user / "elsewhere")}
    try:
        (client,) = computer.json("install", "--yes", "--client", claude.name, env=elsewhere)["clients"]
        computer.json("remember", "Deploy on Tuesdays only.", "--pin", env=elsewhere)
        (request,) = claude.converse(QUESTION, "Anything.")
    finally:
        computer.json("daemon", "stop", env=elsewhere)
    assert (request.count("Deploy on Tuesdays only."), request.count(RULE)) == (1, 0)
    assert "claude plugin uninstall slm@slm" in client["steps"][0]


def test_a_fork_of_a_conversation_that_was_off_stores_only_its_own_turns(claude, computer):
    computer.json("install", "--yes", "--client", claude.name)
    computer.json("daemon", "start")
    first = computer.execute(
        claude.executable,
        "--print",
        "Feed the wombat.",
        "--output-format",
        "json",
        env=claude.env | {"SLM_OFF": "1"},
    )
    claude.run(
        "--resume", json.loads(first.stdout)["session_id"], "--fork-session", "--print", "Count the zebras."
    )
    assert "wombat" in json.dumps(claude.model.requests[-1])
    eventually(lambda: files_with(computer.home, "zebra"))
    assert files_with(computer.home, "wombat") == []
