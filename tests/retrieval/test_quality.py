"""The shipped weights on the coding notes. They were fitted on these, so this guards against drift only."""

from statistics import mean

import pytest

from benchmarks.recall import locomo
from benchmarks.recall.histories import Loaded, as_query, coding_notes
from slm_mcp.models.embedder import DEFAULT_MODEL, load_embedder
from slm_mcp.models.loader import cache_folder
from slm_mcp.retrieval.search import relevant, search


@pytest.fixture(scope="module")
def store(tmp_path_factory, models):
    history, embedder = next(coding_notes()), load_embedder(DEFAULT_MODEL, cache_folder(), 1)
    loaded = Loaded(history, embedder, tmp_path_factory.mktemp("notes"))
    yield history.questions, loaded.indexes, embedder
    loaded.store.close()


@pytest.mark.parametrize(("with_model", "least"), [(True, 0.88), (False, 0.7)])
def test_the_right_note_comes_first(store, with_model, least):
    questions, indexes, embedder = store
    right = []
    for question in questions:
        if question["evidence"] and question["kind"] != "prompt":
            hits = search(indexes, embedder if with_model else None, as_query(question, depth="light")).hits
            right.append(bool(hits) and hits[0].record.ref in question["evidence"])
    assert mean(right) >= least


def test_the_gate_serves_related_prompts_only(store):
    questions, indexes, embedder = store
    served, silent = [], []
    for prompt in (question for question in questions if question["kind"] == "prompt"):
        shown = {hit.record.ref for hit in relevant(indexes, embedder, as_query(prompt))}
        if prompt["evidence"]:
            served.append(bool(shown & set(prompt["evidence"])))
        else:
            silent.append(not shown)
    assert mean(served) >= 0.83
    assert mean(silent) >= 0.94


def test_locomo_is_read_in_order_with_captions_and_without_unanswerable_questions():
    talk = {"speaker_a": "A"}
    for number in (10, 2):
        talk[f"session_{number}_date_time"] = f"1:56 pm on {number} May, 2023"
        talk[f"session_{number}"] = [
            {"speaker": "A", "dia_id": f"D{number}:1", "text": "Look", "blip_caption": "a cat"}
        ]
    asked = [{"question": "What?", "category": kind, "evidence": ["D2:1; D10:1", "D9:9"]} for kind in (1, 5)]
    read = locomo.history({"sample_id": "one", "conversation": talk, "qa": asked})
    assert [(one["at"][:16], one["text"]) for one in read["memories"]] == [
        ("2023-05-02T13:56", "Look [image: a cat]"),
        ("2023-05-10T13:56", "Look [image: a cat]"),
    ]
    assert read["questions"] == [{"text": "What?", "kind": "multi-hop", "evidence": ["D10:1", "D2:1"]}]
