"""Each memory's passage vectors, with the model that made them."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from slm_mcp.store import facts, jobs
from slm_mcp.store.database import Connection, each

Vectors = NDArray[np.float32]

_MODEL = "(SELECT num FROM models WHERE id = ?)"


def adopt(db: Connection, model: str, now: float) -> None:
    """Make `model` the store's own, and queue every memory that another one embedded."""
    db.execute("INSERT OR IGNORE INTO models (id) VALUES (?)", (model,))
    db.execute(
        f"INSERT OR IGNORE INTO jobs (kind, target, queued) SELECT ?, memory, ? FROM vectors WHERE model != {_MODEL}",
        (jobs.EMBED, now, model),
    )
    facts.put(db, "model", model)


def adopted(db: Connection) -> str | None:
    model: str | None = facts.get(db, "model")
    return model


def put(db: Connection, memory: int, model: str, vectors: Vectors) -> None:
    """Store the vectors and close the memory's job, unless it was erased or the model changed meanwhile."""
    if model == adopted(db):
        db.execute(
            f"INSERT OR REPLACE INTO vectors SELECT num, {_MODEL}, 32, ?, ? FROM memories WHERE num = ?",
            (model, len(vectors), vectors.astype("<f4").tobytes(), memory),
        )
        jobs.finish(db, jobs.EMBED, [memory])


def remove(db: Connection, memory: int) -> None:
    db.execute("DELETE FROM vectors WHERE memory = ?", (memory,))


def load(db: Connection, memories: Iterable[int], model: str) -> Iterator[tuple[int, Vectors]]:
    """The [passages, dimensions] array of each memory that `model` has embedded."""
    found = db.execute(
        "SELECT memory, passages, data FROM vectors "
        f"WHERE memory IN (SELECT value FROM json_each(?)) AND model = {_MODEL}",
        (each(memories), model),
    )
    for memory, passages, data in found:
        yield memory, np.frombuffer(data, dtype="<f4").reshape(passages, -1)
