import random

import pytest

from slm_hooks.errors import SlmError
from slm_mcp.ingest import saving
from slm_mcp.lifecycle import erasure, reach
from slm_mcp.store import memories, raw
from slm_mcp.store.audit import Actor
from slm_mcp.store.database import scalar


def holding(slm, text):
    """Through SQLite's file layer, since the store is open in this process."""
    return [path.name for path in raw.files_holding(slm.home, [text]).get(text, [])]


def record(slm, id):
    with slm.engine.store.read() as db:
        return memories.by_id(db, id)


def test_no_byte_of_text_terms_tags_or_vector_remains(slm):
    chance = random.Random(1)
    words = ["".join(chance.choices("bcdfghjklmnpqrtvwxz", k=11)) for _ in range(240)]
    slm.load({"text": f"{word} is part {number}", "tags": [word[::-1]]} for number, word in enumerate(words))
    doomed = chance.sample(slm("list", limit=999).memories, 30)
    with slm.engine.store.read() as db:
        vector = scalar(db, "SELECT data FROM vectors WHERE memory = ?", record(slm, doomed[0].id).num)[40:72]
    assert all(holding(slm, entry.text) for entry in doomed)

    reply = slm("forget", ids=[entry.id for entry in doomed])
    assert reply.receipt.verified
    for entry in doomed:
        word = entry.text.split()[0]
        assert holding(slm, word[3:]) == holding(slm, word[::-1][3:]) == []  # the index shares prefixes
        assert entry.text not in slm.texts(word)
    assert slm("audit", last=1).changes[0].hash == reply.receipt.audit_hash
    assert slm("list").total == 210
    slm.engine.close()
    assert not any(vector in path.read_bytes() for path in slm.home.rglob("*") if path.is_file())


def test_a_crash_before_the_scrub_is_made_good(slm):
    saved = slm("remember", text="the pangolin codename")
    with slm.engine.store.write() as db:
        erasure.erase(db, Actor("user", 0), reach.plan(db, [record(slm, saved.id)]))
    slm.restart()
    slm.settle()
    assert holding(slm, "pangolin") == []
    assert slm("forget", ids=[saved.id]).erased == [saved.id]


def test_importing_again_does_not_revive_it_but_saying_it_again_does(slm):
    turns = [
        {"text": "my pangolin plan", "session": "s", "ref": "1"},
        {"text": "other", "session": "s", "ref": "2"},
    ]
    slm.load(turns)
    exported = slm("export").render()
    slm("forget", ids=[slm("recall", query="pangolin").results[0].id])
    assert slm.load(turns).imported == slm("import", content=exported).imported == 0
    assert holding(slm, "pangolin") == []
    slm("remember", text="my pangolin plan")
    assert slm.texts("pangolin")[0] == "my pangolin plan"


def test_a_quoted_note_is_cut_from_its_turn_and_a_turn_takes_its_notes_along(slm):
    slm.load([{"text": "Never feed the pangolin. Always water the fern. Thanks", "session": "s"}])
    turn = record(slm, slm("list").memories[0].id)
    with slm.engine.store.write() as db:
        drafts = [
            saving.Draft(text=text, project=turn.project, derived_from=(turn.num,))
            for text in ("Never feed the pangolin.", "Always water the fern.")
        ]
        first, second = (saving.save(db, Actor("user", 0), saving.prepare(draft)).record for draft in drafts)
    assert slm("forget", ids=[first.id]).erased == [first.id]
    assert slm("show", id=turn.id).text == "[forgotten] Always water the fern. Thanks"
    assert holding(slm, "pangolin") == []
    assert slm("forget", ids=[turn.id]).erased == [turn.id, second.id]


def test_the_receipt_names_copies_that_were_not_asked_for(slm):
    saved = slm("remember", text="the pangolin codename")
    other = slm("remember", text="I said: the pangolin codename is secret")
    assert slm("forget", ids=[saved.id]).receipt.also_in == [other.id]
    (slm.home / "stray.txt").write_text("I said: the pangolin codename is secret")
    reply = slm("forget", ids=[other.id])
    assert not reply.receipt.verified
    assert "stray.txt" in reply.render()


@pytest.mark.parametrize("arguments", [{}, {"ids": []}, {"ids": ["%"]}, {"ids": [""]}, {"query": "%"}])
def test_an_empty_or_loose_request_erases_nothing(slm, arguments):
    slm("remember", text="safe")
    with pytest.raises(SlmError):
        slm("forget", **arguments)
    assert slm("list").total == 1


def test_one_wrong_id_stops_them_all(slm):
    saved = slm("remember", text="safe")
    with pytest.raises(SlmError, match=saved.id[:-1]):
        slm("forget", ids=[saved.id, saved.id[:-1]])
    assert slm("list").total == 1
