"""Each memory's passage vectors, with the model that made them."""

import itertools
import struct
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slm_mcp.maths import turboquant
from slm_mcp.store import facts, jobs
from slm_mcp.store.database import Connection, each, rows, scalar

Vectors = NDArray[np.float32]

_MODEL = "(SELECT num FROM models WHERE id = ?)"
_HEADER = struct.Struct(
    "<H?"
)  # of compressed vectors: their dimensions, and whether they are offsets from the centre
_DECODED_AT_ONCE = 1024
_CENTRE_SAMPLE = 500
_LEAST_FOR_CENTRE = 100  # the centre outlasts `forget`, and the mean of a few texts would tell of each


def adopt(db: Connection, model: str, now: float) -> None:
    """Make `model` the store's own, and queue every memory that another one embedded."""
    db.execute("INSERT OR IGNORE INTO models (id) VALUES (?)", (model,))
    db.execute(
        "INSERT OR IGNORE INTO jobs (kind, target, queued) "
        f"SELECT ?, memory, ? FROM vectors WHERE model != {_MODEL} AND bits > 0",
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
    """The [passages, dimensions] array of each memory that `model` has embedded, at whatever precision it has."""
    found = db.execute(
        "SELECT memory, bits, passages, data FROM vectors "
        f"WHERE memory IN (SELECT value FROM json_each(?)) AND model = {_MODEL} AND bits > 0",
        (each(memories), model),
    )
    while batch := list(itertools.islice(found, _DECODED_AT_ONCE)):
        yield from zip([row[0] for row in batch], _decoded(db, model, batch), strict=True)


def precisions(db: Connection, memories: Iterable[int]) -> dict[int, int]:
    """Bits for each coordinate, of those that have been compressed. 0 means that the vectors are gone."""
    sql = "SELECT memory, bits FROM vectors WHERE bits < 32 AND memory IN (SELECT value FROM json_each(?))"
    return dict(rows(db, sql, each(memories)))


def compress(db: Connection, wanted: Mapping[int, int]) -> int:
    """Store each memory's vectors with fewer bits. Returns how many had vectors to compress."""
    model = adopted(db)
    if model is None:
        return 0
    centre = _centre(db, model)
    if centre is None:
        centre = _fix_centre(db, model)
    loaded = dict(load(db, wanted, model))
    packed: dict[int, bytes] = {}
    for bits in {wanted[memory] for memory in loaded}:
        group = {memory: passages for memory, passages in loaded.items() if wanted[memory] == bits}
        packed |= zip(group, _encoded(list(group.values()), bits, centre), strict=True)
    # A row that shrinks in place leaves its page nearly empty. Taking all out first lets SQLite fill pages anew.
    db.execute("DELETE FROM vectors WHERE memory IN (SELECT value FROM json_each(?))", (each(loaded),))
    db.executemany(
        f"INSERT INTO vectors VALUES (?, {_MODEL}, ?, ?, ?)",
        [(memory, model, wanted[memory], len(loaded[memory]), packed[memory]) for memory in sorted(loaded)],
    )
    return len(loaded)


def _encoded(group: list[Vectors], bits: int, centre: Vectors | None) -> list[bytes]:
    if not bits:
        return [b""] * len(group)
    stacked = np.concatenate(group)
    codes = turboquant.encode(stacked if centre is None else stacked - centre, bits)
    header = _HEADER.pack(stacked.shape[1], centre is not None)
    return [header + part.tobytes() for part in np.split(codes, np.cumsum([len(one) for one in group[:-1]]))]


def _decoded(db: Connection, model: str, batch: list[Any]) -> list[Vectors]:
    """Rows of one format are decoded together, which is many times as fast."""
    arrays: dict[int, Vectors] = {}
    formats: dict[tuple[int, bytes], list[Any]] = {}
    for row in batch:
        memory, bits, passages, data = row
        if bits == 32:
            arrays[memory] = np.frombuffer(data, dtype="<f4").reshape(passages, -1)
        else:
            formats.setdefault((bits, data[: _HEADER.size]), []).append(row)
    for (bits, header), group in formats.items():
        dimensions, is_centred = _HEADER.unpack(header)
        codes = np.frombuffer(b"".join(row[3][_HEADER.size :] for row in group), np.uint8)
        stacked = turboquant.decode(codes.reshape(sum(row[2] for row in group), -1), bits, dimensions)
        if is_centred and (centre := _centre(db, model)) is not None:
            stacked += centre
        start = 0
        for memory, _, passages, _ in group:
            arrays[memory] = stacked[start : start + passages]
            start += passages
    return [arrays[row[0]] for row in batch]


def _centre(db: Connection, model: str) -> Vectors | None:
    data = scalar(db, f"SELECT data FROM centres WHERE model = {_MODEL}", model)
    return None if data is None else np.frombuffer(data, "<f4")


def _fix_centre(db: Connection, model: str) -> Vectors | None:
    """A model's vectors lie in a narrow cone. Spending the bits on their offsets from its axis loses far less."""
    last = scalar(db, "SELECT max(memory) FROM vectors") or 0
    spread = range(last, 0, -max(last // _CENTRE_SAMPLE, 1))
    sample = [passages[0] for _, passages in load(db, spread, model)]
    if len(sample) < _LEAST_FOR_CENTRE:
        return None
    db.execute(
        f"INSERT INTO centres VALUES ({_MODEL}, ?)", (model, np.mean(sample, 0).astype("<f4").tobytes())
    )
    return _centre(db, model)
