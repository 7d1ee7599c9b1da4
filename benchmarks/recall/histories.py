"""Labelled histories, loaded into real stores."""

import gzip
import json
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from slm_mcp.ingest import embedding, lines
from slm_mcp.ingest.importing import Importer
from slm_mcp.models.embedder import Embedder
from slm_mcp.retrieval.index import Indexes
from slm_mcp.retrieval.query import Query
from slm_mcp.store import memories
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import Store

NOTES = Path(__file__).parent.parent / "data" / "coding-notes.json"
PROJECT = 1
IMPORTED = datetime(2027, 1, 1, tzinfo=UTC)  # the time of whatever carries none
FOLDS = 5
_JOINED = 14
_NAMESAKE_STORES = 5

Json = dict[str, Any]


@dataclass(frozen=True)
class History:
    set: str
    name: str
    memories: list[Json]
    questions: list[Json]  # each with `text`, `kind`, `evidence` and `fold`, and perhaps `at`


def read_set(path: Path) -> list[History]:
    """Folds are whole histories. A set of fewer than four is cut by question instead."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        found = [json.loads(line) for line in file]
    name = path.name.split(".")[0]
    for number, history in enumerate(found):
        for place, question in enumerate(history["questions"]):
            question["fold"] = (
                number % FOLDS if len(found) >= 4 else place * FOLDS // len(history["questions"])
            )
    return [History(name, str(n), h["memories"], h["questions"]) for n, h in enumerate(found)]


def coding_notes() -> Iterator[History]:
    """The whole store; stores of 25 notes and of 5, which between them hold each answer once; and harder forms."""
    data = json.loads(NOTES.read_bytes())
    notes = data["notes"]
    topics = sorted({note["ref"].removesuffix("-old") for note in notes})
    random.Random(0).shuffle(topics)
    asked = [
        # Whatever asks about one note is in one fold.
        q | {"at": data["now"], "fold": (topics.index(q["evidence"][0]) if q["evidence"] else n) % FOLDS}
        for n, q in enumerate(data["questions"] + [prompt | {"kind": "prompt"} for prompt in data["prompts"]])
    ]
    yield History("notes-324", "0", notes, asked)
    unanswerable = [question for question in asked if not question["evidence"]]
    for size in (25, 5):
        count = len(notes) // size
        for part in range(count):
            kept = set(topics[part::count])
            own = [q for q in asked if q["evidence"] and q["evidence"][0] in kept] + unanswerable[part::count]
            held = [note for note in notes if note["ref"].removesuffix("-old") in kept]
            yield History(f"notes-{size}", str(part), held, own)
    for part in range(2):
        yield _with_documents(str(part), notes, asked, topics[part::2])
    for part in range(_NAMESAKE_STORES):
        yield _with_namesakes(str(part), notes, asked, topics[part::_NAMESAKE_STORES])


def coined(chance: random.Random) -> str:
    return "".join(chance.choices(ascii_lowercase, k=7)).title()


def _with_namesakes(name: str, notes: list[Json], asked: list[Json], topics: list[str]) -> History:
    """Like things are said of several systems, one of them in the very words of a question about another."""
    chance, by_ref = random.Random(name), {note["ref"]: note for note in notes}
    systems, held, own = [coined(chance) for _ in range(8)], [], []
    for question in asked:
        if question["kind"] in ("plain", "paraphrase") and (ref := question["evidence"][0]) in topics:
            meant, twin, echo = chance.sample(systems, 3)
            said = {meant: by_ref[ref]["text"], twin: by_ref[ref]["text"], echo: question["text"].rstrip("?")}
            held += [
                {"ref": f"{ref} {system}", "text": f"For {system}: {text}", "at": chance.choice(notes)["at"]}
                for system, text in said.items()
            ]
            text = f"{question['text'].rstrip('?')} for {meant}?"
            own.append(question | {"text": text, "evidence": [f"{ref} {meant}"]})
    return History("notes-namesakes", name, sorted(held, key=lambda note: note["at"]), own)


def _with_documents(name: str, notes: list[Json], asked: list[Json], topics: list[str]) -> History:
    """Half of the notes are joined into documents of many passages, so that an answer can lie anywhere in one."""
    corrected = {note["ref"].removesuffix("-old") for note in notes if note["ref"].endswith("-old")}
    by_ref = {note["ref"]: note for note in notes}
    joined = [topic for topic in topics if topic not in corrected]
    documents = [joined[start : start + _JOINED] for start in range(0, len(joined), _JOINED)]
    holder = {ref: refs[0] for refs in documents for ref in refs}
    held = [note for note in notes if note["ref"] not in holder]
    held += [by_ref[refs[0]] | {"text": " ".join(by_ref[ref]["text"] for ref in refs)} for refs in documents]
    own = [
        question | {"evidence": [holder.get(ref, ref) for ref in question["evidence"]]}
        for question in asked
        if question["kind"] not in ("time", "prompt")
    ]
    return History("notes-long", name, sorted(held, key=lambda note: note["at"]), own)


class Loaded:
    """A history in a store of its own under `folder`, which is built on first use."""

    def __init__(self, history: History, embedder: Embedder, folder: Path) -> None:
        folder = folder / embedder.id.partition("@")[0]
        folder.mkdir(parents=True, exist_ok=True)
        self.store = Store(folder / f"{history.set}-{history.name}.db")
        self.indexes = Indexes(self.store)
        with self.store.write() as db:
            if not any(memories.census(db, [PROJECT])[:2]):
                importer, repeats = Importer(PROJECT), Counter[int]()
                for memory in history.memories:
                    if memory["text"].strip():
                        item = lines.incoming(lines.checked(memory, UTC), PROJECT, repeats)
                        importer.store(db, Actor("import", IMPORTED.timestamp()), item)
        embedding.adopt(self.store, embedder, 0)
        while embedding.embed_waiting(self.store, embedder):
            pass
        with self.store.read() as db:
            self.refs = {record.num: record.ref for record in memories.of_projects(db, [PROJECT])}


def as_query(question: Json, **options: Any) -> Query:
    now = datetime.fromisoformat(question["at"]) if "at" in question else IMPORTED
    return Query(question["text"], [PROJECT], now, **options)
