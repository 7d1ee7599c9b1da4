"""The four experiments of the SuperLocalMemory V3.3 article (arXiv:2604.04514), at its sizes."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.lifecycle.bench import Bench, Figures
from slm_mcp.ingest.embedding import embedded_text
from slm_mcp.lifecycle.ageing import Ageing
from slm_mcp.maths import frqad, turboquant
from slm_mcp.maths.retention import TIER_OF_BITS
from slm_mcp.maths.turboquant import Floats
from slm_mcp.store import memories, usage

_MEMORIES, _QUERIES = 942, 20  # 18,840 pairs
_GROUPS = {"hot": (50, 1), "warm": (60, 3), "cold": (60, None)}  # how many, and the days between uses
_FACTS = {
    "Canberra, not Sydney, is the seat of Australia's government.": "What is the capital of Australia?",
    "Lake Baikal is deeper than any other lake.": "Which lake is the deepest?",
    "The Atacama gets less rain than any other hot desert.": "Where does it almost never rain?",
    "Water is densest at about four degrees Celsius.": "At what temperature is water heaviest?",
    "Mitochondria make most of a cell's ATP.": "Which organelle supplies energy?",
    "Sunlight takes about eight minutes to reach us.": "How long does light travel from the Sun?",
    "Linus Torvalds wrote the first version of Git in 2005.": "Who created Git?",
    "TCP opens a connection with a three-way handshake.": "How does a TCP connection start?",
    "The Berlin Wall was opened in November 1989.": "When did the Berlin Wall fall?",
    "King John sealed Magna Carta at Runnymede.": "Which monarch agreed to Magna Carta?",
}


def _unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def _sample(bench: Bench) -> tuple[Floats, Floats]:
    """Real vectors of memories and of questions."""
    _, histories = next(bench.histories())
    texts = [embedded_text(m["text"], m.get("speaker")) for history in histories for m in history["memories"]]
    documents = np.stack([passages[0] for passages in bench.embedder.documents(texts[:_MEMORIES])])
    return documents, np.stack(
        [bench.embedder.query(q["text"]) for q in histories[0]["questions"][:_QUERIES]]
    )


def _through(vectors: Floats, bits: int) -> Floats:
    return turboquant.decode(turboquant.encode(vectors, bits), bits, vectors.shape[1])


def fidelity(bench: Bench) -> Figures:
    vectors, _ = _sample(bench)
    centre = vectors.mean(axis=0)
    for bits in (8, 4, 2):
        copies = {"cosine": _through(vectors, bits), "as stored": centre + _through(vectors - centre, bits)}
        kept = {name: float((_unit(copy) * vectors).sum(axis=1).mean()) for name, copy in copies.items()}
        yield f"{bits} bits", kept | {"smaller by": vectors.nbytes / turboquant.encode(vectors, bits).nbytes}


def precision_pairs(bench: Bench) -> Figures:
    """The article's test, and beside it what each measure does to search in a store of mixed precision.

    The first is how often an exact vector is nearer to a query than its own 4-bit copy. The second is the share
    of the true ten nearest that are found when a quarter of the store is at each width.
    """
    vectors, queries = _sample(bench)
    copies = _through(vectors, 4)
    centred, directions = _unit(vectors - vectors.mean(axis=0)), _unit(queries - vectors.mean(axis=0))
    widths = np.resize([32, 8, 4, 2], len(vectors))
    mixed = centred.copy()
    for bits in (8, 4, 2):
        mixed[widths == bits] = _through(centred[widths == bits], bits)
    measures: dict[str, Callable[[Floats, Floats, Any], Any]] = {
        "cosine": lambda query, rows, _: -_unit(rows) @ query,
        "FRQAD": lambda query, rows, bits: frqad.distance(query, rows, frqad.variances(bits)),
        "FRQAD, variance x 32/bits": lambda query, rows, bits: frqad.distance(
            query, rows, 32 / np.array(bits)
        ),
    }
    for name, far in measures.items():
        wins = [far(q, vectors, [32] * len(vectors)) < far(q, copies, [4] * len(vectors)) for q in queries]
        kept = [
            np.isin(np.argsort(-centred @ q)[:10], np.argsort(far(q, mixed, widths))[:10]) for q in directions
        ]
        yield (
            name,
            {
                "exact wins": float(np.mean(wins)),
                "pairs": np.size(wins),
                "ten nearest kept": float(np.mean(kept)),
            },
        )


def groups(bench: Bench) -> Figures:
    """170 memories over 30 days. The hot ones are also important, and are confirmed each week."""
    for kind in ("task", "note"):
        bench.new_store()
        texts = {name: [f"Item {name} {n}" for n in range(count)] for name, (count, _) in _GROUPS.items()}
        ids = {
            name: [
                bench("remember", text=text, kind=kind, importance=0.9 if name == "hot" else 0.5).id
                for text in own
            ]
            for name, own in texts.items()
        }
        for day in range(1, 31):
            bench.now += usage.DAY
            for name, (_, every) in _GROUPS.items():
                for id in ids[name] if every and day % every == 0 else ():
                    bench("show", id=id)
            for text in texts["hot"] if day % 7 == 0 else ():
                bench("remember", text=text)
            bench.idle()
        with bench.engine.store.read() as db:
            ageing = Ageing(db, bench.now, bench.now)
            for name, own in ids.items():
                worn = usage.wear_of(db, [record.num for record in memories.by_ids(db, own)])
                yield (
                    f"{name} {kind}s",
                    {
                        "strength in days": float(np.mean([ageing.strength(wear) for wear in worn])),
                        "retention": float(np.mean([ageing.retention(wear) for wear in worn])),
                        **Counter(TIER_OF_BITS[wear.bits].name for wear in worn),
                    },
                )


def restart(bench: Bench) -> Figures:
    for text in _FACTS:
        bench("remember", text=text)
    bench.restart()
    firsts = [
        [result.text for result in bench("recall", query=asked).results[:1]] for asked in _FACTS.values()
    ]
    yield "ten facts", {"first": sum(first == [text] for first, text in zip(firsts, _FACTS, strict=True))}
