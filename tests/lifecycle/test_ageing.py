import json
import random
from datetime import UTC, datetime

import pytest

from slm_mcp.lifecycle import maintenance
from slm_mcp.store import memories, vectors
from tests.sandbox import files_with, repository

DAY = 86_400


def bits(slm, id):
    with slm.engine.store.read() as db:
        num = memories.by_id(db, id).num
        return vectors.precisions(db, [num]).get(num, 32)


def turns(count):
    pick = random.Random(1).choice
    things = ["cache", "queue", "parser", "router", "index", "driver", "widget", "schema"]
    return [
        {"text": f"{pick(things)} {pick(things)} item{n}", "session": f"s{n // 20}", "ref": str(n)}
        for n in range(count)
    ]


def test_an_unused_note_passes_through_every_tier_and_is_found_in_each(slm, work):
    slm("remember", text="Releases are cut on Thursdays", pin=True)
    note = slm("remember", text="The quokka exporter writes its spool files under var/quokka")
    seen = []
    for days in (10, 100, 200, 300, 400):
        work(days)
        slm("maintain")
        seen.append(bits(slm, note.id))
        assert slm("recall", query='"quokka exporter writes"').results[0].id == note.id
        slm.engine.journal._waiting.clear()  # looking must not count as use here
        assert slm("audit").ok
    assert seen == [32, 8, 4, 2, 0]


def test_pins_and_rules_never_fade(slm, work):
    kept = [
        slm("remember", text="never run migrations against prod"),
        slm("remember", text="Imports are sorted", kind="convention"),
        slm("remember", text="The wiki is at wiki.internal", pin=True),
    ]
    plain = slm("remember", text="The wiki was slow on Monday")
    work(2000)
    slm("maintain")
    assert [bits(slm, note.id) for note in [*kept, plain]] == [32, 32, 32, 0]


def test_time_away_ages_nothing_even_while_other_projects_are_busy(slm, work, tmp_path):
    other = repository(tmp_path / "other")
    note = slm("remember", text="The importer is half done", kind="task", folder=other)
    work(400)
    slm("maintain")
    assert bits(slm, note.id) == 32


def test_a_task_expires_long_before_a_decision(slm, work):
    task = slm("remember", text="Halfway through the login page", kind="task")
    decision = slm("remember", text="Sessions live in Redis", kind="decision")
    work(90)
    slm("maintain")
    assert (bits(slm, task.id), bits(slm, decision.id)) == (0, 32)


def test_one_pass_and_a_hundred_agree(slm, work, tmp_path):
    def tiers_after(passes):
        saved = [
            slm("remember", text=f"Note {passes} of kind {k}", kind=k) for k in ("task", "note", "decision")
        ]
        for _ in range(passes):
            work(400 // passes)
            slm("maintain")
        return [bits(slm, note.id) for note in saved]

    assert tiers_after(1) == tiers_after(100) == [0, 4, 8]


def test_an_old_history_imported_today_is_fresh(slm, work):
    work(400)
    slm.load([{"text": "We talked about kilns", "session": "s", "at": "2015-01-01"}])
    assert slm("maintain").tiers["active"] == 1


@pytest.mark.parametrize("use", ["show", "feedback", "pin", "recall", "remember"])
def test_use_revives_to_full_precision(slm, work, use):
    text = "The quokka exporter needs a restart after upgrades"
    note = slm("remember", text=text)
    work(1200)
    assert slm("maintain").tiers["forgotten"] == 1
    slm(use, **{"recall": {"query": "quokka exporter"}, "remember": {"text": text}}.get(use, {"id": note.id}))
    slm.settle()
    assert bits(slm, note.id) == 32
    assert slm("maintain").tiers["active"] == 1


def test_compression_shrinks_the_file_and_the_next_pass_undoes_a_wrong_now(slm, work):
    slm.load(turns(300))
    fresh = slm("maintain")
    before = (slm.home / "memory.db").stat().st_size
    aged = slm("maintain", now=datetime.fromtimestamp(slm.now + 300 * DAY, UTC).isoformat())
    assert aged.tiers["archive"] == 300
    assert aged.vector_bytes < fresh.vector_bytes / 14
    assert before - (slm.home / "memory.db").stat().st_size > 0.8 * fresh.vector_bytes
    assert slm("recall", query="item77").results[0].ref == "77"
    assert slm("maintain").tiers["active"] == 300


def test_a_pass_cut_short_anywhere_leaves_a_sound_store(slm, work):
    slm.load(turns(250))
    work(150)
    for count in range(1, 12):
        steps = maintenance.Pass(slm.engine.store, slm.engine.learning, slm.now, slm.now).steps()
        list(zip(range(count), steps, strict=False))
        slm.restart()
        assert slm("audit").ok
    assert slm("maintain").tiers["cold"] == 250


def test_the_daemon_maintains_by_itself_but_only_when_idle(slm, work):
    note = slm("remember", text="Halfway through the login page", kind="task")
    work(90)
    slm("list")
    slm.settle()
    assert bits(slm, note.id) == 32
    slm.now += 60
    slm.settle()
    assert bits(slm, note.id) == 0


def test_prune_previews_then_erases_only_what_has_wholly_faded(slm, work, tmp_path):
    faded = slm("remember", text="Halfway through the zanzibar page", kind="task")
    used = slm("remember", text="Halfway through the search page", kind="task")
    old = slm("remember", text="Halfway through the billing page", kind="task")
    work(90)
    slm("edit", id=old.id, text="The billing page is done")
    assert slm("maintain").tiers["forgotten"] == 3
    assert slm("prune", folder=repository(tmp_path / "other")).prunable == []
    preview = slm("prune")
    assert (preview.prunable, preview.erased) == ([faded.id, used.id], [])
    slm("feedback", id=used.id)
    assert slm("prune", **preview.question[1]).erased == [faded.id]
    assert files_with(slm.home, "zanzibar") == []
    assert slm("audit").ok


def test_the_command_line_prunes_only_on_a_yes(box):
    note = box.json("remember", "Halfway through the login page", "--kind", "task")
    assert box.json("maintain", "--now", "2099-01-01")["tiers"]["forgotten"] == 1
    assert json.loads(box.run("prune", "--json").stdout)["erased"] == []
    assert box.json("prune", "--yes")["erased"] == [note["id"]]
