"""The real assistants against a scripted model: what reaches the model is what counts."""

import shutil
import sys
from pathlib import Path

from tests.sandbox import git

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
    check = assistant.shell(f'"{sys.executable}" -B check.py')
    assistant.converse("Get the check going.", check, assistant.write("yamll.py", "\n"), check, "It passes.")
    (computer.project / "yamll.py").unlink()
    note = "In src/billing.py amounts are whole cents."

    def save_then_edit():  # after the briefing, which would otherwise have shown the note
        computer.json("remember", note)
        return assistant.write("src/billing.py", "A = 1\n")

    before, after_edit, after_failure = assistant.converse(QUESTION, save_then_edit, check, "It fails.")
    assert (before.count(note), after_edit.count(note)) == (0, 1)
    assert after_failure.count("yamll.py") > after_edit.count("yamll.py")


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
