"""SLM_OFF in Codex's terminal windows, whose hooks all run under the server that the first of them started."""

import os

import pytest
from filelock import FileLock

from slm_hooks import link
from tests.sandbox import eventually, files_with

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")

OFF = {"SLM_OFF": "1"}
RULE = "Always use pnpm in this repository, never yarn."
NOTICE = "Send `slm on` as a prompt"


@pytest.fixture(autouse=True)
def installed(codex, computer):
    computer.json("install", "--yes", "--client", codex.name)
    computer.json("remember", RULE, "--pin")
    codex.trust()


def stored(computer, *words):
    """Those of the words that are on disk, once every transcript has been read."""
    computer.json("import", "--past")
    return {word for word in words if files_with(computer.home, word)}


def briefed(model, word):
    return any(word in str(request) and RULE in str(request) for request in model.requests)


@pytest.mark.parametrize("order", [("on", "off"), ("off", "on")], ids="-".join)
def test_only_the_window_with_the_variable_is_off_whichever_started_the_server(codex, computer, model, order):
    variables = {"on": {}, "off": OFF}
    windows = {switch: codex.window(env=variables[switch]) for switch in order}
    (server,) = codex.servers()
    assert ("SLM_OFF" in server.environ()) == (order[0] == "off")
    windows["on"].say("Talk about aardvarks")
    windows["off"].say("Talk about wombats")
    windows["on"].say("Talk about zebras")
    windows["off"].close()
    later = codex.window()
    later.say("Talk about pangolins")
    codex.run(*codex.arguments("Talk about quokkas"), env=OFF)
    codex.run(*codex.arguments("Talk about ocelots"))

    kept = {"aardvark", "zebra", "pangolin", "ocelot"}
    assert stored(computer, *kept, "wombat", "quokka") == kept
    assert {word for word in (*kept, "wombat", "quokka") if briefed(model, word)} == kept
    assert not any(window.shows(NOTICE) for window in (*windows.values(), later))


def test_the_variable_counts_on_resuming_and_is_left_behind_on_resuming_again(codex, computer):
    window = codex.window()
    conversation = window.say("Talk about aardvarks")
    window.close()
    window = codex.window("resume", conversation, env=OFF)
    window.say("Talk about wombats")
    assert not window.shows(NOTICE)
    window.close()
    window = codex.window("resume", conversation)
    window.say("slm on")
    window.say("Talk about zebras")
    assert stored(computer, "aardvark", "wombat", "zebra") == {"aardvark", "zebra"}


def test_in_doubt_memory_is_off_and_the_user_is_told_the_way_out(codex, computer):
    window = codex.window()
    conversation = window.say("Talk about aardvarks")
    guest = codex.window("resume", conversation, env=OFF)
    guest.say("Talk about wombats")
    guest.wait_for(NOTICE)
    window.say("Talk about quokkas")
    window.say("slm on")
    window.say("Talk about zebras")
    assert stored(computer, "aardvark", "wombat", "quokka", "zebra") == {"aardvark", "zebra"}


def test_off_holds_when_the_daemon_comes_back_only_after_the_window_has_closed(codex, computer):
    computer.env["SLM_HOOK_SECONDS"] = "1"
    staying, leaving = codex.window(), codex.window(env=OFF)
    link.stop(str(computer.home))
    with FileLock(computer.home / "daemon.lock"):
        staying.say("Talk about aardvarks")
        leaving.say("Talk about wombats")
        leaving.close()
    computer.json("daemon", "start")
    eventually(lambda: not list((computer.home / "spool").iterdir()))
    assert stored(computer, "aardvark", "wombat") == {"aardvark"}
    assert "may have been launched with SLM_OFF" in computer.run("status").stdout
