"""A new user's computer: an empty home, one git project, and an environment that inherits next to nothing."""

import os
import subprocess

# What Windows programs cannot start without.
INHERITED = ("PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC")


class Sandbox:
    def __init__(self, root):
        self.home = root / "Test Üser"  # a space and an accent break badly quoted commands
        self.project = self.home / "shop"
        self.project.mkdir(parents=True)
        scratch = root / "scratch"
        scratch.mkdir()
        self.env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self.env |= dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
        self.env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))
        self.env |= {"LANG": "C.UTF-8", "HF_HUB_OFFLINE": "1"}
        self.run("git", "init", "--quiet", "--initial-branch=main")

    def run(self, *command, env=None, stdin="", check=True):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.project,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=200,
        )
        assert not check or done.returncode == 0, f"{command} failed:\n{done.stdout}\n{done.stderr}"
        return done

    def save(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path
