"""The ranker with this call's models, for operations that search several times."""

from slm_mcp.operations.call import Call
from slm_mcp.operations.recall import _catch_up
from slm_mcp.retrieval.search import Found, Hit, Query, relevant, search


class Searcher:
    def __init__(self, call: Call) -> None:
        self._engine = engine = call.engine
        self._embedder = engine.embedder()
        absent = [f"keyword search only: the model is {engine.embedder_loading().state}"]
        self.degraded = _catch_up(engine) if self._embedder else absent

    def find(self, query: Query) -> Found:
        return search(self._engine.indexes, self._embedder, query)

    def relevant(self, query: Query) -> list[Hit]:
        return relevant(self._engine.indexes, self._embedder, query)
