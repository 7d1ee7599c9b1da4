"""Whether the embedding model suits the languages in the store."""

from slm_mcp.models.embedder import MULTILINGUAL_MODEL
from slm_mcp.operations.call import Call
from slm_mcp.retrieval.question import foreign_share
from slm_mcp.retrieval.space import background
from slm_mcp.store import memories

_SAMPLE = 300
_ENOUGH = 0.1


def check_languages(call: Call) -> str:
    """Advice, never a failure: keywords find any language."""
    embedder, scope = call.engine.embedder(), call.project.visible
    if embedder is None:
        return "not checked, for want of the model"
    if background(embedder).is_multilingual:
        return "the model is multilingual"
    with call.engine.store.read() as db:
        latest, _ = memories.page(db, scope, _SAMPLE, 0, None)
    share = sum(foreign_share(record.text[:500]) > 0.3 for record in latest) / max(len(latest), 1)
    if share < _ENOUGH:
        return "the model reads English; other languages are found by keyword"
    return (
        f"{share:.0%} of the latest memories are in a script that the model does not read; to find them by "
        f"meaning, run `slm config set models.embedding {MULTILINGUAL_MODEL}`"
    )
