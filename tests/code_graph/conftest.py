import pytest

from slm_code_graph.graph import CodeGraph
from tests.code_graph.projects import SHOP, write
from tests.sandbox import git


@pytest.fixture
def graph_of(tmp_path):
    opened = []

    def build(files):
        root = tmp_path / f"project{len(opened)}"
        root.mkdir()
        write(root, files)
        opened.append(CodeGraph(root, tmp_path / f"graph{len(opened)}.db"))
        return opened[-1]

    yield build
    for graph in opened:
        graph.close()


@pytest.fixture
def shop(slm):
    """The product, in a repository that holds a small committed project."""
    write(slm.project, SHOP)
    git(slm.project, "add", ".")
    git(slm.project, "commit", "-qm", "Open the shop")
    return slm
