"""The command lines that editors are given, run by real shells."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from slm_installer.errors import InstallError
from slm_installer.trial import try_hook, try_server

SHELLS = {"sh": "-c", "bash": "-c", "zsh": "-c", "pwsh": "-Command", "powershell": "-Command"}
AWKWARD = "Test Üser's ‘$HOME’ `x` (a&b); 100%"


@pytest.fixture(params=[name for name in SHELLS if shutil.which(name)])
def fire(request, tmp_path):
    def run(product):
        flag = SHELLS[request.param]
        line = replace(product, windows=flag == "-Command").hook_command("codex", "Stop")
        command = [shutil.which(request.param), flag, line]
        env = {"PATH": "", "HOME": str(tmp_path)} if sys.platform != "win32" else None
        return subprocess.run(command, input=b"payload", capture_output=True, env=env)

    return run


@pytest.fixture
def echoing(product, tmp_path):
    script = tmp_path / AWKWARD / "slm_hooks/hook.py"
    script.parent.mkdir(parents=True)
    script.write_text("import json, sys; print(json.dumps([*sys.argv[1:], sys.stdin.read()]))", "utf-8")
    return replace(product, hook_script=script, home=tmp_path / AWKWARD)


def test_awkward_paths_and_the_data_folder_reach_the_hook(fire, echoing):
    assert json.loads(fire(echoing).stdout) == ["codex", "Stop", "--home", str(echoing.home), "payload"]


def test_a_hook_left_behind_by_a_removed_package_cannot_block(fire, product):
    done = fire(product)
    assert (done.returncode, done.stdout) == (0, b"")


@pytest.mark.skipif(sys.platform == "win32", reason="needs an echo program")
def test_the_launcher_takes_over_when_an_upgrade_moves_the_script(fire, product):
    assert fire(replace(product, hook_launcher=Path("/bin/echo"))).stdout == b"codex Stop\n"


@pytest.mark.skipif(sys.platform == "win32", reason="tries the POSIX command")
def test_the_trial_reports_commands_that_do_not_run(product):
    with pytest.raises(InstallError, match="the hook command does not run"):
        try_hook(product, "codex", {})
    with pytest.raises(InstallError, match="No such file"):
        try_server(product, {})
    with pytest.raises(InstallError, match="can't open file"):
        try_server(replace(product, launcher=product.python), {})
