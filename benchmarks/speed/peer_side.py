"""Runs in a peer's own environment, and imports nothing of ours.

`mem0` has no server, so `serve-mem0` times its calls in process and reports them, one JSON line each.
`pad-NAME` fills a peer's store with the texts on standard input and random vectors, straight into its
database: through their own interfaces, 100,000 memories would take each peer an hour or more.
"""

import hashlib
import itertools
import json
import sqlite3
import sys
import time
import uuid
from pathlib import Path

import numpy as np

HOME = Path.home()
CHANCE = np.random.default_rng(0)


def batches():
    texts = (json.loads(line) for line in sys.stdin)
    while batch := list(itertools.islice(texts, 5000)):
        vectors = CHANCE.standard_normal((len(batch), 384), dtype=np.float32)
        yield batch, vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def open_mem0():
    import functools

    import fastembed
    from mem0 import Memory

    embedding = fastembed.TextEmbedding  # mem0 has no setting for a model in a folder
    embedding.__init__ = functools.partialmethod(embedding.__init__, specific_model_path=str(HOME / "model"))
    store = {"path": str(HOME / "qdrant"), "embedding_model_dims": 384, "on_disk": True}
    return Memory.from_config(
        {
            "embedder": {
                "provider": "fastembed",
                "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"},
            },
            "vector_store": {"provider": "qdrant", "config": store},
            "llm": {"provider": "openai", "config": {"api_key": "never used"}},
        }
    )


def serve_mem0():
    memory = open_mem0()
    calls = {
        "remember": lambda text: memory.add(text, user_id="u", infer=False)["results"][0]["id"],
        "recall": lambda text: len(memory.search(text, top_k=10, filters={"user_id": "u"})["results"]),
        "forget": lambda id: memory.delete(id)["message"],
    }
    for name, argument in map(json.loads, sys.stdin):
        start = time.perf_counter()
        result = calls[name](argument)
        print(json.dumps([time.perf_counter() - start, result]), flush=True)


def pad_mem0():
    store = open_mem0().vector_store
    for texts, vectors in batches():
        payloads = [{"user_id": "u", "data": text, "text_lemmatized": text} for text in texts]
        store.insert(vectors=vectors.tolist(), ids=[str(uuid.uuid4()) for _ in texts], payloads=payloads)


def pad_mempalace():
    import chromadb

    drawers = chromadb.PersistentClient(str(HOME / ".config/mempalace/palace")).get_collection(
        "mempalace_drawers"
    )
    metadata = drawers.get(limit=1)["metadatas"]
    for texts, vectors in batches():
        ids = [uuid.uuid4().hex for _ in texts]
        drawers.add(ids=ids, embeddings=vectors, documents=texts, metadatas=metadata * len(texts))


def pad_mcp_memory_service():
    import sqlite_vec

    db = sqlite3.connect(HOME / ".local/share/mcp-memory/sqlite_vec.db")
    db.enable_load_extension(True)
    sqlite_vec.load(db)
    same = "tags, memory_type, metadata, created_at, updated_at, created_at_iso, updated_at_iso"
    for texts, vectors in batches():
        with db:
            for text, vector in zip(texts, vectors, strict=True):
                row = db.execute(
                    f"INSERT INTO memories (content_hash, content, {same}) SELECT ?, ?, {same} FROM memories LIMIT 1",
                    (hashlib.sha256(text.encode()).hexdigest(), text),
                ).lastrowid
                db.execute(
                    "INSERT INTO memory_embeddings (rowid, content_embedding, store) VALUES (?, ?, 'default')",
                    (row, vector.tobytes()),
                )


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")]()
