from datetime import UTC, datetime

import pytest

from slm_mcp.models.embedder import MULTILINGUAL_MODEL
from slm_mcp.operations.call import Call, Sender
from slm_mcp.operations.searching import Searcher
from slm_mcp.retrieval.query import Query

NOTES = [
    "Invoices are rendered to PDF by WeasyPrint in billing/render.py",
    "The nightly backup is copied to a bucket in Frankfurt",
    "Never log email addresses or phone numbers",
    "parse_manifest rejects files that start with a byte order mark",
    "Marta owns the ledger_sync job",
    "ledger_sync is started by cron at 03:15 on the reports host",
    "Feature flags are removed within a month of full rollout",
    "The mobile app caches product pictures for a week",
    "Staging runs on port 5433",
    "Use tabs in Makefiles and spaces everywhere else",
]
CHAT = [
    ("Ines", "Morning! The roof leaked again in the storm."),
    ("Omar", "Oh no. Is the roofer coming to mend the leak?"),
    ("Ines", "The roofer comes on Monday."),
    ("Omar", "Good, a leaking roof cannot wait."),
    ("Ines", "By the way, I hear that you adopted a puppy. What did you name her?"),
    ("Omar", "Biscuit, of all things."),
    ("Ines", "My favourite food is ramen."),
    ("Omar", "My favourite food is falafel."),
]


def note(text, day="2025-01-10"):
    return {"text": text, "at": f"{day}T10:00:00Z"}


@pytest.fixture
def notes(slm):
    slm.load(note(text, f"2025-01-{day:02}") for day, text in enumerate(NOTES, 1))
    return slm


@pytest.fixture
def chat(notes):
    notes.load(
        {"speaker": who, "text": text, "session": "s", "at": "2025-02-01T09:00Z"} for who, text in CHAT
    )
    return notes


def test_by_meaning_identifier_and_file(notes):
    assert notes.texts("can personal contact details be written to logs?")[0] == NOTES[2]
    assert notes.texts("parseManifest") == [NOTES[3]]
    assert notes.texts("render.py")[0] == NOTES[0]


def test_an_unrelated_question_abstains(notes):
    reply = notes("recall", query="Who painted the ceiling of the Sistine Chapel?", limit=10)
    assert reply.abstained
    assert reply.render() == "No memory matches."
    assert reply.confidence < 0.3 < 0.7 < notes("recall", query="which port does staging use?").confidence


def test_an_answer_is_found_by_the_question_before_it(chat):
    assert CHAT[5][1] in chat.texts("What is the name of Omar's puppy?")[:2]


def test_the_named_speaker_comes_first(chat):
    assert "ramen" in chat.texts("What is Ines's favourite food?")[0]
    assert "falafel" in chat.texts("What is Omar's favourite food?")[0]


def test_days_are_the_users_own(slm):
    slm.load([{"text": f"Deployed build {n}", "at": f"2025-03-{n}T23:00:00Z"} for n in (10, 11, 12)])
    slm.now = datetime(2025, 3, 12, 23, 30, tzinfo=UTC).timestamp()
    assert slm.texts("what was deployed on March 11?")[0] == "Deployed build 11"
    assert slm.texts("what was deployed on March 11?", zone="Asia/Tokyo")[0] == "Deployed build 10"
    assert slm.texts("昨天")[0] == "Deployed build 11"


def test_a_date_that_a_memory_tells_of_counts(notes):
    notes.load([note("We renewed the certificate three days ago", "2025-06-20")])
    found = notes("recall", query="what happened on 17 June 2025?", explain=True).results[0]
    assert "certificate" in found.text
    assert found.channels["temporal"] == 1


def test_explain_shows_channels_hops_and_the_stop(notes):
    reply = notes("recall", query="When does Marta's job run?", depth="deep", explain=True, limit=3)
    assert NOTES[5] in [result.text for result in reply.results]
    assert {"keyword", "semantic", "entity"} <= set(reply.results[0].channels)
    assert any("by ledger_sync" in step for step in reply.steps)
    assert any("cross-encoder" in step for step in reply.steps)
    assert reply.render().splitlines()[-1].startswith("stopped: ")


def test_reflection_searches_for_the_part_left_out(notes):
    question = "Which library renders invoices to PDF in billing, and where is the backup kept?"
    reply = notes("recall", query=question, depth="deep", explain=True)
    assert {NOTES[0], NOTES[1]} <= {result.text for result in reply.results}
    assert any(step.startswith("retried") for step in reply.steps)


def test_deep_says_when_it_has_no_cross_encoder(notes):
    notes.engine.config.set("models.reranker", "")
    reply = notes("recall", query="staging port", depth="deep")
    assert reply.results[0].text == NOTES[8]
    assert "turned off" in reply.degraded[0]


def test_the_current_note_comes_first_and_the_old_one_is_marked(notes):
    notes.load([note("Thumbnails are resized with ImageMagick", "2025-02-01")])
    notes.load([note("We moved from ImageMagick to libvips, so thumbnails are resized faster", "2025-05-01")])
    new, old = notes("recall", query="what are thumbnails resized with?", limit=2).results
    assert "libvips" in new.text
    assert new.id in old.marks[0]


def test_as_of_gives_what_held_then(slm):
    for month, port in ((1, 5433), (6, 6000)):
        slm.now = datetime(2025, month, 1, tzinfo=UTC).timestamp()
        slm("remember", text=f"Staging listens on {port}", key="port")
    assert slm.texts("staging port") == ["Staging listens on 6000"]
    assert slm.texts("staging port", as_of="2025-03-01") == ["Staging listens on 5433"]


def test_a_cut_text_is_shown_from_the_passage_that_matched(notes):
    notes("remember", text="The build compiled another module. " * 150 + "The vault key rotates on Fridays.")
    assert (
        "rotates on Fridays"
        in notes("recall", query="when does the vault key rotate", max_tokens=250).render()
    )


def test_a_turn_expands_to_its_neighbours_and_its_event(chat):
    later, earlier = chat("events").events[-2:]
    assert len(earlier.turns) == 4
    assert "roof" in earlier.summary
    shown = chat("show", id=later.turns[1], around=1)
    assert [turn.text for turn in shown.turns] == [text for _, text in CHAT[4:7]]
    assert shown.event == later


def test_the_index_follows_erasure_and_agrees_with_a_fresh_one(chat):
    chat.texts("roof")
    chat("forget", ids=[chat("events").events[-1].turns[0]])
    chat("remember", text="The gutter needs clearing before the next storm")
    chat("pin", id=chat("recall", query="gutter").results[0].id)
    warm = chat.texts("roof storm leak", limit=5)
    chat.restart()
    assert warm == chat.texts("roof storm leak", limit=5)
    assert CHAT[0][1] not in warm


def test_doctor_suggests_the_multilingual_model(notes):
    def advice():
        return next(check.detail for check in notes("doctor").checks if check.name == "languages")

    assert MULTILINGUAL_MODEL not in advice()
    notes.load(note(text) for text in ("数据库每天凌晨三点备份", "登录失败五次后账号会被锁定"))
    assert MULTILINGUAL_MODEL in advice()


def test_the_multilingual_model_finds_a_chinese_note_in_english(notes):
    notes.load(note(text) for text in ("数据库每天凌晨三点备份", "登录失败五次后账号会被锁定"))
    notes.engine.config.set("models.embedding", MULTILINGUAL_MODEL)
    notes("models fetch")
    assert (
        notes.texts("what happens after too many wrong sign-in attempts?")[0] == "登录失败五次后账号会被锁定"
    )


@pytest.mark.parametrize(
    "question", ["what did we do yesterday", "what changed on 2025-01-11?", "昨天做了什么"]
)
def test_a_question_that_is_only_a_date_gets_only_that_day(notes, question):
    notes.load(
        [note("Upgraded Redis to 7.2", "2025-01-11"), note("What we do is deploy weekly", "2025-01-12")]
    )
    assert notes.texts(question, now="2025-01-12T15:00") == ["Upgraded Redis to 7.2"]


def test_a_script_that_the_model_cannot_read_is_shown_unasked_only_for_its_words(notes):
    notes("remember", text="数据库每天凌晨三点备份到对象存储")
    searcher = Searcher(call := Call(notes.engine, Sender("hook", str(notes.project))))
    shown = [
        len(searcher.relevant(Query(prompt, call.project.visible, call.now)))
        for prompt in ("以后提交信息都用英文写。", "数据库备份到哪里了？")
    ]
    assert shown == [0, 1]


def test_a_pasted_line_finds_the_long_text_that_holds_it(slm):
    log = (
        "The build compiled another module. " * 200 + "Worker could not open the queue file. Then it went on."
    )
    slm.load({"text": f"The queue file is open, and worker {number} could read it"} for number in range(150))
    slm.load([{"text": log}])
    assert slm.texts("worker could not  open the queue file")[0] == log


def test_a_phrase_of_small_words_finds_the_one_memory_that_holds_it(slm):
    held = "I have no idea how to do it, can you help me with that"
    slm.load([{"text": held}, *({"text": f"Help page {number}"} for number in range(250))])
    assert slm.texts("how to do it, can you help me")[0] == held


def test_a_prompt_that_names_only_a_day_is_shown_nothing_unasked(slm):
    slm("remember", text="`/srv/work/bin/python check.py` failed until yamll.py was added", kind="fix")
    searcher = Searcher(call := Call(slm.engine, Sender("hook", str(slm.project))))
    shown = [
        len(searcher.relevant(Query(prompt, call.project.visible, call.now)))
        for prompt in ("What should we work on today?", "Why did check.py fail?")
    ]
    assert shown == [0, 1]
