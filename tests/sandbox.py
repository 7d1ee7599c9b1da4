"""The product in a scratch home: as real processes (`Sandbox`), or in this one with a settable clock (`Local`)."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from slm_hooks import link
from slm_mcp.daemon import worker
from slm_mcp.daemon.dispatch import Dispatcher
from slm_mcp.engine import Engine
from slm_mcp.operations.call import Sender

SLM = str(Path(sys.executable).with_name("slm"))
PASSED_ON = ("PATH", "HF_", "SSL_", "SYSTEMROOT", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "LD_LIBRARY_PATH")
PATIENCE = 120  # seconds for what must happen, however busy the machine
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]


def git(folder, *args):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment["GIT_CONFIG_GLOBAL"] = os.devnull
    return subprocess.run(
        [*GIT, *args], cwd=folder, env=environment, check=True, capture_output=True
    ).stdout.decode()


def repository(folder):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-qb", "main")
    return folder


def of_each(folder, read):
    """What `read` gives for each path under `folder`, less those that a running daemon removes meanwhile."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            with contextlib.suppress(FileNotFoundError):
                found[path] = read(path)
    return found


def files_with(folder, needle):
    """The names of the files under `folder` whose bytes hold `needle`, in any letter case."""
    needle = (needle.encode() if isinstance(needle, str) else needle).lower()

    def holds(path):
        return path.is_file() and path.stat().st_size and needle in path.read_bytes().lower()

    return sorted(path.name for path, found in of_each(folder, holds).items() if found)


def eventually(condition, seconds=PATIENCE):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


class Sandbox:
    def __init__(self, root):
        self.user = root / "user"
        self.user.mkdir(parents=True)
        self.home = root / "data"
        self.project = repository(root / "project")
        self.env = {name: value for name, value in os.environ.items() if name.upper().startswith(PASSED_ON)}
        self.env |= {"HOME": str(self.user), "USERPROFILE": str(self.user), "SLM_HOME": str(self.home)}

    def run(self, *args, cwd=None, stdin="", env=None):
        """Run `slm`, and return the finished process."""
        return subprocess.run(
            [SLM, *map(str, args)],
            cwd=cwd or self.project,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def json(self, *args, **options):
        done = self.run(*args, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def error(self, *args, **options):
        """The one line with which a command must fail."""
        done = self.run(*args, **options)
        assert done.returncode != 0, done.stdout
        assert done.stderr.count("\n") == 1, done.stderr
        return done.stderr

    def save(self, name, text):
        """Write a file in the user's home folder."""
        path = self.user / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def close(self):
        link.stop(str(self.home))


class Local:
    """Call it with an operation's name and arguments. Set `now` to move the clock."""

    def __init__(self, root):
        self.home = root / "data"
        self.home.mkdir(0o700, parents=True, exist_ok=True)
        self.project = repository(root / "project")
        self.now = None
        self.start()

    def start(self):
        self.engine = Engine(self.home, lambda: self.now or time.time())
        self.dispatcher = Dispatcher(self.engine)

    def restart(self):
        self.engine.close()
        self.start()

    def __call__(self, operation, /, *, folder=None, surface="cli", zone="UTC", person=False, **arguments):
        arguments = {name.rstrip("_"): value for name, value in arguments.items()}
        sender = Sender(surface, str(folder or self.project), zone, wants_text=person)
        return self.dispatcher.run(operation, arguments, sender)

    def texts(self, query, **arguments):
        return [result.text for result in self("recall", query=query, **arguments).results]

    def load(self, lines, **arguments):
        return self("import", content="".join(json.dumps(line) + "\n" for line in lines), **arguments)

    def settle(self):
        """Do what the daemon's job loop would."""
        self.engine.embedder()
        while worker.run_steps(self.engine):
            pass
