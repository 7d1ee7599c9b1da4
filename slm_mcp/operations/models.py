"""Waiting for the models, with progress."""

from slm_mcp.operations.call import Call
from slm_mcp.operations.registry import Reply, operation
from slm_mcp.operations.reranking import Reranking
from slm_mcp.store import jobs


def embed_everything(call: Call) -> list[str]:
    """Wait for the model, even through its download, and empty the queue. Returns what is still amiss."""
    engine = call.engine
    loading = engine.embedder_loading()
    while not loading.done.wait(0.1):
        call.progress("preparing the model", *loading.downloaded)
    if engine.embedder() is None:
        return [f"found by keyword only for now: the model is {loading.state}"]
    with engine.store.read() as db:
        total = jobs.backlog(db, jobs.EMBED).waiting
    done = 0
    while batch := engine.embed_waiting():
        done += batch
        call.progress("indexing", min(done, total), total)
        engine.give_way()
    with engine.store.read() as db:
        failed = jobs.backlog(db, jobs.EMBED).set_aside
    return [f"{failed} memories could not be embedded, and are found by keyword only"] if failed else []


class Fetched(Reply):
    embedding: str
    degraded: list[str]

    def render(self) -> str:
        return f"The model {self.embedding} is {'not ' if self.degraded else ''}ready."

    @property
    def failure(self) -> str | None:
        return "; ".join(self.degraded) or None


@operation("models fetch", example="slm models fetch", bulk=True)
def fetch(call: Call) -> Fetched:
    """Download the models now, and finish any indexing that waits for them."""
    call.engine.retry_models()
    degraded = embed_everything(call)
    if loading := call.engine.part(Reranking).loading(retry=True):
        while not loading.done.wait(0.1):
            call.progress("preparing the cross-encoder", *loading.downloaded)
        degraded += [f"the cross-encoder is {loading.state}"] if loading.failure else []
    return Fetched(degraded=degraded, embedding=call.engine.settings.models.embedding)
