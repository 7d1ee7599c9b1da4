"""A search with this call's models, and with what the store has learnt of its memories and its user."""

from dataclasses import replace

from slm_hooks.errors import SlmError
from slm_mcp.engine import Engine
from slm_mcp.ingest.embedding import BATCH
from slm_mcp.lifecycle.standing import adjustment
from slm_mcp.models.reranker import Reranker
from slm_mcp.operations.call import Call
from slm_mcp.operations.reranking import Reranking
from slm_mcp.retrieval.search import SURE, Found, Hit, Query, relevant, search
from slm_mcp.store import jobs


class Searcher:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._engine = engine = call.engine
        self._embedder = engine.embedder()
        self._learnt = engine.adaptation.weights
        self._adjust = adjustment(self._learnt)
        self.degraded = (
            _catch_up(engine)
            if self._embedder
            else [f"keyword search only: the model is {engine.embedder_loading().state}"]
        )

    def find(self, query: Query) -> Found:
        query = self._adjusted(query)
        if query.depth == "auto" and self._engine.is_crowded:
            query = replace(query, depth="light")
        return search(self._engine.indexes, self._embedder, query, lambda: self._reranker(query))

    def relevant(self, query: Query) -> list[Hit]:
        return relevant(self._engine.indexes, self._embedder, self._adjusted(query))

    def _adjusted(self, query: Query) -> Query:
        return replace(query, adjust=self._adjust, hidden=self._call.project.hidden)

    def note_shown(self, found: Found) -> None:
        """A sure first result was used, and feedback on any of them can teach the ranker."""
        engine, project, now = self._engine, self._call.project.num, self._engine.clock()
        used = found.hits[:1] if found.confidence >= SURE else []
        engine.journal.note(project, [hit.record.num for hit in used], now)
        engine.adaptation.note_search(project, found.hits, self._learnt, now)

    def _reranker(self, query: Query) -> Reranker | None:
        if self._embedder is None:
            return None
        reranking, insist = self._engine.part(Reranking), query.depth == "deep"
        model = reranking.model(insist)
        if model is None and insist:
            cause = f"searched without the cross-encoder: it is {reranking.state}"
            self.degraded += [cause] * (cause not in self.degraded)
        return model


def _catch_up(engine: Engine) -> list[str]:
    """Embed a short queue now, so that what was just saved is found by meaning. A long one is only reported."""
    try:
        engine.keep_promises()
        with engine.store.read() as db:
            waiting = len(jobs.waiting(db, jobs.EMBED, BATCH + 1))
        if waiting > BATCH:
            return ["some memories are still being indexed, and are found by keyword only"]
        while waiting > 0 and (done := engine.embed_waiting()):
            waiting -= done
    except SlmError as error:  # a store that cannot be written can still be searched
        return [f"the newest memories are found by keyword only: {error}"]
    return []
