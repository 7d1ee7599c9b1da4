"""A new user's computer, on which assistants run beside the product."""

import os
import subprocess
from pathlib import Path

from tests.sandbox import SLM, Sandbox


class Computer(Sandbox):
    def __init__(self, root):
        super().__init__(root / "Test Üser")  # a space and an accent break badly quoted commands
        scratch = root / "scratch"
        scratch.mkdir()
        self.env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))
        self.env["SLM_HOOK_SECONDS"] = "9"  # the assistants allow 10
        self.env["PATH"] = f"{Path(SLM).parent}{os.pathsep}{self.env['PATH']}"

    def execute(self, *command, env=None):
        """Run any program in the project. It must succeed."""
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.project,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{command} failed:\n{done.stdout}\n{done.stderr}"
        return done
