"""Giving stored memories their vectors."""

import logging
from collections.abc import Collection, Sequence

from slm_mcp.models.embedder import Embedder
from slm_mcp.store import jobs, memories, vectors
from slm_mcp.store.database import Store
from slm_mcp.store.memories import Record
from slm_mcp.store.vectors import Vectors

BATCH = 32
_BATCH_CHARACTERS = 16_000


def embedded_text(text: str, speaker: str | None) -> str:
    """A turn says "I" where a question says the speaker's name."""
    return f"{speaker}: {text}" if speaker else text


def adopt(store: Store, embedder: Embedder, now: float) -> None:
    """Queue the whole store for re-embedding if another model made its vectors."""
    with store.read() as db:
        if vectors.adopted(db) == embedder.id:
            return
    with store.write() as db:
        vectors.adopt(db, embedder.id, now)


def embed_waiting(store: Store, embedder: Embedder, first: Collection[int] = ()) -> int:
    """Work off one small batch of the queue, and return its size. A memory that keeps failing is set aside."""
    with store.read() as db:
        nums = jobs.among(db, jobs.EMBED, first)[:BATCH] or jobs.waiting(db, jobs.EMBED, BATCH)
        batch = _fitting(memories.by_nums(db, nums))
    if not batch:
        return 0
    results = zip(batch, _embed(embedder, batch), strict=True)
    with store.write() as db:
        # Erasure may have cut a text meanwhile, and its old vector must not be stored.
        current = {
            record.num: record.digest for record in memories.by_nums(db, [record.num for record in batch])
        }
        for record, passages in results:
            if passages is None:
                jobs.fail(db, jobs.EMBED, record.num)
            elif current.get(record.num) == record.digest:
                vectors.put(db, record.num, embedder.id, passages)
    return len(batch)


def _fitting(records: list[Record]) -> list[Record]:
    size = 0
    for count, record in enumerate(records, 1):
        size += len(record.text)
        if size > _BATCH_CHARACTERS:
            return records[:count]
    return records


def _embed(embedder: Embedder, records: list[Record]) -> Sequence[Vectors | None]:
    """If the batch fails, each is tried alone, so that one bad text holds up no other."""
    try:
        return embedder.documents([embedded_text(record.text, record.speaker) for record in records])
    except Exception:
        if len(records) > 1:
            return [_embed(embedder, [record])[0] for record in records]
        logging.getLogger(__name__).exception("memory %s could not be embedded", records[0].id)
        return [None]
