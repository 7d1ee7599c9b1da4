"""Each memory's passage vectors, with the model that made them."""

import itertools
import struct
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slm_mcp.maths import turboquant
from slm_mcp.store import facts, jobs
from slm_mcp.store.database import Connection, each, integers, rows, scalar

Vectors = NDArray[np.float32]

_MODEL = "(SELECT num FROM models WHERE id = ?)"
# Of compressed vectors: their dimensions, and whether they are offsets from the centre.
_HEADER = struct.Struct("<H?")
_DECODED_AT_ONCE = 512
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


class Stack(NamedTuple):
    """The vectors of several memories, one after another."""

    memories: NDArray[np.int64]
    passages: NDArray[np.int64]  # how many each has
    bits: int  # the precision at which they are stored
    vectors: Vectors


def stacks(db: Connection, memories: Iterable[int], model: str) -> Iterator[Stack]:
    """What `model` has made of the memories. Rows of one format are decoded together, which is many times as fast."""
    sql = f"""SELECT bits, substr(data, 1, {_HEADER.size}) AS header, group_concat(memory),
                     group_concat(passages), CAST(group_concat(substr(data, {_HEADER.size} + 1), '') AS BLOB)
              FROM json_each(?) CROSS JOIN vectors ON memory = value
              WHERE model = {_MODEL} AND bits IN (2, 4, 8) GROUP BY bits, header"""
    whole = f"""SELECT total(bits < 32), group_concat(memory) FILTER (WHERE bits = 32),
                       group_concat(passages) FILTER (WHERE bits = 32),
                       CAST(group_concat(data, '') FILTER (WHERE bits = 32) AS BLOB)
                FROM json_each(?) CROSS JOIN vectors ON memory = value WHERE model = {_MODEL}"""
    waiting = iter(memories)
    while batch := list(itertools.islice(waiting, _DECODED_AT_ONCE)):
        compressed, *exact = rows(db, whole, chosen := each(batch), model)[0]
        groups: list[Any] = [(32, b"", *exact), *(rows(db, sql, chosen, model) if compressed else [])]
        for bits, header, nums, counts, data in groups:
            if nums:
                passages = integers(counts)
                yield Stack(
                    integers(nums),
                    passages,
                    bits,
                    _decoded(db, model, bits, header, data, int(passages.sum())),
                )


def load(db: Connection, memories: Iterable[int], model: str) -> Iterator[tuple[int, Vectors]]:
    """The [passages, dimensions] array of each memory that `model` has embedded."""
    for stack in stacks(db, memories, model):
        yield from zip(
            stack.memories.tolist(), np.split(stack.vectors, stack.passages.cumsum()[:-1]), strict=True
        )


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


def _decoded(db: Connection, model: str, bits: int, header: bytes, data: bytes, count: int) -> Vectors:
    if bits == 32:
        return np.frombuffer(data, "<f4").reshape(count, -1)
    dimensions, is_centred = _HEADER.unpack(header)
    codes = np.frombuffer(data, np.uint8)
    stacked = turboquant.decode(codes.reshape(count, -1), bits, dimensions)
    if is_centred and (centre := _centre(db, model)) is not None:
        stacked += centre
    return stacked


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
