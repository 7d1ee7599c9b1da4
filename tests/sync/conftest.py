import pytest

from tests.sandbox import Local, git


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "-b", "trunk", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def machine(slm, tmp_path, remote):
    """Makes another store, with its own clone of one project. They share a scratch HOME."""
    made = []

    def make(origin="git@example.invalid:team/api.git"):
        made.append(local := Local(tmp_path / f"machine-{len(made)}"))
        if origin:
            git(local.project, "remote", "add", "origin", origin)
        local("config set", key="sync.remote", value=str(remote))
        return local

    yield make
    for local in made:
        local.engine.close()
