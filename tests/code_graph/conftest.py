import pytest

from slm_code_graph.graph import CodeGraph
from tests.code_graph.projects import write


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
