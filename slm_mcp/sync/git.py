"""Running git for the user: with their credentials, without a terminal, and never for ever."""

import contextlib
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from slm_hooks.errors import SlmError
from slm_mcp.text.budget import printable
from slm_mcp.text.redact import redact

# Set when slm is run from a git hook, these would lead git to the user's own repository. Traces could log secrets.
_DROPPED = re.compile(
    r"GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|PREFIX|QUARANTINE_PATH|\w*OBJECT_DIRECTOR\w+|TRACE\w*|CURL_VERBOSE)"
)
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C",
}
_SETTINGS = ("init.defaultBranch=main", "protocol.ext.allow=never", "gc.auto=0", "maintenance.auto=false")
_OVERTAKEN = re.compile(
    "fetch first|non-fast-forward|cannot lock ref|failed to update ref|incorrect old value"
)


class Overtaken(SlmError):
    """Another machine pushed first."""


class File(NamedTuple):
    blob: str
    size: int
    is_regular: bool  # not a link or a submodule


class Git:
    def __init__(self, scratch: Path, environment: Mapping[str, str], timeout: float) -> None:
        self.scratch = scratch
        self._environment = {
            name: value for name, value in environment.items() if not _DROPPED.fullmatch(name)
        }
        self._environment |= _NO_PROMPTS
        self._timeout = timeout

    def run(self, place: Sequence[str], command: str, *arguments: str, given: bytes = b"") -> bytes:
        """Git's output. Files stand in for pipes, which an SSH connection kept for reuse would hold open."""
        stdin, stdout, stderr = (self.scratch / name for name in ("in", "out", "errors"))
        stdin.write_bytes(given)
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        with stdin.open("rb") as source, stdout.open("wb") as output, stderr.open("wb") as errors:
            try:
                process = subprocess.Popen(
                    ["git", *settings, *place, command, *arguments],
                    cwd=self.scratch,
                    env=self._environment,
                    stdin=source,
                    stdout=output,
                    stderr=errors,
                    start_new_session=True,  # no terminal, so SSH cannot ask either
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except FileNotFoundError:
                raise SlmError("git was not found; install it and put it on PATH") from None
            self._wait(process, command)
        if process.returncode:
            raise _failure(command, stderr.read_text(encoding="utf-8", errors="replace"))
        return stdout.read_bytes()

    def _wait(self, process: subprocess.Popen[bytes], command: str) -> None:
        try:
            process.wait(self._timeout)
        except subprocess.TimeoutExpired:
            for child in psutil.Process(process.pid).children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    child.kill()
            process.kill()
            process.wait()
            raise SlmError(
                f"git {command} did not finish in {self._timeout:g} seconds; check the network, or raise sync.timeout"
            ) from None

    def first_commits(self, folder: str) -> list[str]:
        """What every clone of the repository at `folder` has in common, if there is one."""
        try:
            return (
                self.run(["--git-dir", f"{folder}/.git"], "rev-list", "--max-parents=0", "HEAD")
                .decode()
                .split()
            )
        except SlmError:
            return []


def _failure(command: str, errors: str) -> SlmError:
    said = [
        line
        for line in redact(errors[:20_000]).text.splitlines()
        if line.strip() and not line.startswith("hint:")
    ]
    cause = printable(" ".join(" ".join(said[:3]).split()))[:300]
    if command == "push" and _OVERTAKEN.search(errors):
        return Overtaken(f"the remote kept changing ({cause}); try again")
    return SlmError(
        f"git {command} failed ({cause}); check that `git ls-remote URL` works without asking anything"
    )


class Clone:
    """The tips of a remote's branches, with no working tree: nothing in it ever becomes a path on this disk."""

    def __init__(self, git: Git, url: str, name: str) -> None:
        self._git, self._url = git, url
        self._place = ["--git-dir", str(git.scratch / name)]
        options = (
            "--quiet",
            "--bare",
            "--no-local",
            "--depth=1",
            "--no-single-branch",
            "--no-tags",
            "--template=",
        )
        git.run([], "clone", *options, "--", url, name)

    def _run(self, command: str, *arguments: str, given: bytes = b"") -> bytes:
        return self._git.run(self._place, command, *arguments, given=given)

    def default_branch(self) -> str:
        return self._run("symbolic-ref", "HEAD").decode(errors="replace").strip()

    def branches(self) -> dict[str, str]:
        """The commit of each, by full name."""
        listed = self._run("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads").decode(
            errors="replace"
        )
        return dict(line.split(" ") for line in listed.split("\n") if line)

    def files(self, commit: str) -> dict[str, File]:
        found = {}
        for entry in self._run("ls-tree", "-r", "-l", "-z", commit).decode(errors="replace").split("\0")[:-1]:
            details, _, path = entry.partition("\t")
            mode, _, blob, size = details.split()
            found[path] = File(blob, int(size) if size.isdigit() else 0, mode.startswith("100"))
        return found

    def read(self, files: Sequence[File]) -> list[bytes]:
        if not files:
            return []
        output = self._run("cat-file", "--batch", given="".join(f"{file.blob}\n" for file in files).encode())
        contents, end = [], -1
        for file in files:
            start = output.index(b"\n", end + 1) + 1
            end = start + file.size
            contents.append(output[start:end])
        return contents

    def commit(
        self, parent: str | None, changes: Mapping[str, bytes | None], message: str, now: float
    ) -> str:
        """Write or, for None, delete files. The paths are ours, and need no quoting."""

        def data(content: bytes) -> bytes:
            return b"data %d\n%s\n" % (len(content), content)

        stream = [b"commit refs/slm\ncommitter slm <slm@localhost> %d +0000\n" % now, data(message.encode())]
        stream += [f"from {parent}\n".encode()] if parent else []
        for path, content in changes.items():
            stream += (
                [f"D {path}\n".encode()]
                if content is None
                else [f"M 644 inline {path}\n".encode(), data(content)]
            )
        self._run("fast-import", "--quiet", given=b"".join(stream))
        return self._run("rev-parse", "refs/slm").decode().strip()

    def push(self, commit: str, branch: str) -> None:
        self._run("push", "--quiet", "--", self._url, f"{commit}:{branch}")
