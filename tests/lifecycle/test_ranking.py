"""What trust, fading and feedback do to the order of results."""

import contextlib
import random

import pytest

from slm_mcp.retrieval import search
from slm_mcp.store import memories, vectors

SYSTEMS = [f"{one}{other}" for one in ("Bar", "Kol", "Mun", "Tev", "Zir") for other in "aeiouy"]


def best(slm, query):
    return slm("recall", query=query, depth="light", limit=5).results[0]


def test_a_note_ranks_lower_once_its_source_is_distrusted(slm):
    slm("remember", text="The exporter writes to the spool folder", surface="mcp")
    wrong = [slm("remember", text=f"Guess {count}", surface="mcp").id for count in range(30)]
    for id in wrong:
        slm("retract", id=id, surface="mcp")
    before = best(slm, "where does the exporter write?").score
    for id in wrong:
        slm("feedback", id=id, verdict="wrong")
    assert best(slm, "where does the exporter write?").score < before - 0.5


def test_a_coarse_vector_counts_for_less_but_is_still_found(slm):
    note = slm("remember", text="The puppy needs a walk every morning")
    slm.load({"text": text} for text in ("Invoices are sent monthly", "The cache is warmed at boot"))
    before = best(slm, "when does the dog get exercise?")
    with slm.engine.store.write() as db:
        vectors.compress(db, {memories.by_id(db, note.id).num: 2})
    after = best(slm, "when does the dog get exercise?")
    assert before.id == after.id == note.id
    assert after.score < before.score


@pytest.mark.parametrize("has_taste", [True, False])
def test_the_ranker_adapts_to_a_taste_and_not_to_noise(slm, has_taste):
    slm.now = 1_800_000_000
    forms = (
        "{} listens on port {}.",
        "The port of {} is said to be {}, but check with `svc show` in ops/ports.yaml.",
    )
    slm.load(
        {"text": form.format(name, 7000 + n), "ref": f"{name} {place}"}
        for n, name in enumerate(SYSTEMS)
        for place, form in enumerate(forms)
    )
    asked, chance = "Which port does {} listen on?", random.Random(0)
    unwanted = best(slm, asked.format(SYSTEMS[-1])).ref[-1]
    for name in SYSTEMS[:-1] * 2:
        results = slm("recall", query=asked.format(name), depth="light", limit=5).results
        wanted = next(one for one in results if one.ref.startswith(name) and one.ref[-1] != unwanted)
        slm("feedback", id=(wanted if has_taste else chance.choice(results)).id)
    slm.settle()
    slm.restart()
    assert slm("patterns").ranker.adopted == has_taste
    assert (best(slm, asked.format(SYSTEMS[-1])).ref[-1] != unwanted) == has_taste


def test_in_a_crowd_a_doubtful_search_stays_light(slm, monkeypatch):
    slm.load({"text": f"The {thing} was slow on Monday"} for thing in ("cache", "queue", "parser"))
    monkeypatch.setattr(search, "ESCALATE_BELOW", 1.1)
    asked = {"query": "what was slow?"}
    assert slm("recall", **asked).depth == "deep"
    with contextlib.ExitStack() as crowd:
        for _ in range(10):
            crowd.enter_context(slm.engine.foreground())
        assert (slm("recall", **asked).depth, slm("recall", depth="deep", **asked).depth) == ("light", "deep")


def test_a_note_called_wrong_is_marked_and_yields_until_the_user_says_otherwise(slm):
    ids = [slm("remember", text=f"We deploy on {day}").id for day in ("Tuesdays", "Thursdays")]
    first = best(slm, "when do we deploy?").id
    slm("feedback", id=first, verdict="wrong", surface="mcp")
    assert {best(slm, "when do we deploy?").id, first} == set(ids)
    assert slm("show", id=first).marks == ["marked wrong"]
    slm("feedback", id=first)
    assert slm("show", id=first).marks == []
