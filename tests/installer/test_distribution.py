"""The package as users get it, installed away from the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.sandbox import git, repository

ROOT = Path(__file__).parents[2]
# Dependencies and the build backend come from this environment, so that no registry is needed.
OFFLINE = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments)], check=True)


def wheel(folder):
    pip("wheel", *OFFLINE, "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    clone = repository(folder / "clone")
    for name in ("slm_mcp", "hooks", "code_graph", "installer"):
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in (*ROOT.glob("*.md"), *ROOT.glob("LICENSE*"), ROOT / "pyproject.toml", ROOT / ".gitignore"):
        shutil.copy(path, clone)
    git(clone, "add", ".")
    git(clone, "commit", "-qm", "Release")
    return f"git+{clone.as_uri()}"


def install(requirement, prefix):
    """Returns the folder of the new environment's programs."""
    venv.create(prefix, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": prefix, "platbase": prefix})
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    pip("--python", prefix, "install", *OFFLINE, "--ignore-installed", "--no-compile", requirement)
    return Path(paths["scripts"])


async def remember_and_recall(server):
    async with Client(server) as client:
        await client.call_tool("remember", {"text": "Staging listens on port 6432."})
        return (await client.call_tool("recall", {"query": "staging port"})).content[0].text


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_registered_command_serves_a_real_client(box, tmp_path, source):
    prefix = tmp_path / "Test Üser"
    slm = install(source(tmp_path), prefix) / "slm"
    subprocess.run(
        [slm, "install", "--yes", "--client", "claude-code"], env=box.env, cwd=box.project, check=True
    )
    entry = json.loads((box.user / ".claude.json").read_bytes())["mcpServers"]["slm"]
    hooks = (box.user / ".claude/settings.json").read_text("utf-8")
    assert Path(entry["command"]).is_relative_to(prefix)
    assert prefix.name in hooks
    assert str(ROOT / "hooks") not in hooks
    box.close()

    # All that a desktop editor would give it.
    env = {"HOME": str(box.user), "USERPROFILE": str(box.user), "PATH": ""} | entry["env"]
    server = StdioServerParameters(command=entry["command"], args=entry["args"], env=env, cwd=box.project)
    assert "port 6432" in anyio.run(remember_and_recall, server)
