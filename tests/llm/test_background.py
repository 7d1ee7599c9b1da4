"""Summaries, facts and conflict judgements."""

import threading
from collections import Counter

import pytest

from slm_hooks.errors import SlmError
from slm_mcp.llm.background import Reader
from slm_mcp.llm.consultation import Interrupted
from slm_mcp.llm.support import supports_fact, supports_summary
from tests.llm.scripted import Raw
from tests.sandbox import eventually, files_with

TURNS = ["I adopted a cat yesterday.", "What is her name?", "Biscuit, after her colour."]
SUMMARY = "Ana adopted a cat named Biscuit."


def fact(entity, attribute, value, cite):
    return {"entity": entity, "attribute": attribute, "value": value, "cite": cite}


DIGEST = {"summary": SUMMARY, "cites": [1, 3], "facts": [fact("Ana's cat", "name", "Biscuit", 3)]}


@pytest.fixture
def turns(slm, llm):
    llm.script["Digest"] = DIGEST
    slm.load(
        {"text": text, "ref": str(n), "session": "one", "speaker": ("Ana", "Bo")[n % 2], "at": "2024-05-01"}
        for n, text in enumerate(TURNS)
    )
    return [entry.id for entry in reversed(slm("list").memories)]


def written(slm, status="active"):
    return sorted(entry.text for entry in slm("list", status=status).memories if entry.source == "llm")


def test_an_event_is_read_once_and_its_turns_stay_as_they_were(slm, llm, turns):
    assert (slm("mode").unread, llm.asked) == (0, [])
    done = slm("enrich")
    assert (done.summaries, done.facts, done.quarantined, done.tokens.calls) == (1, 1, 0, 1)
    assert written(slm) == [SUMMARY, "Ana's cat name = Biscuit"]
    assert [slm("show", id=id).text for id in turns] == TURNS
    assert slm("enrich").tokens.calls == 0
    assert slm("audit").ok


def test_what_the_model_wrote_takes_no_place_in_recall(slm, llm, turns):
    slm("enrich")
    slm.settle()
    assert sorted(slm.texts("What is Ana's cat named?", limit=10)) == sorted(TURNS)


def test_unsupported_claims_wait_in_quarantine(slm, llm, turns):
    facts = [
        fact("Ana's cat", "age", "7", 3),
        fact("Ana's cat", "name", "Biscuit", 9),
        fact("Cy", "cat", "Biscuit", 3),
    ]
    llm.script["Digest"] = {"summary": "Ana adopted a cat in Lisbon.", "cites": [1], "facts": facts}
    assert slm("enrich").quarantined == 4
    assert written(slm) == []
    assert {held.reason for held in slm("review").quarantined} == {
        "the turns that it cites do not support it"
    }


def test_support_needs_the_figures_the_names_and_the_same_polarity():
    said = "We do not use Redis. Is the port 6000? Staging uses port 5433. 生产环境的端口是7000。"
    assert supports_fact(said, said, "staging", "port", "5433")
    assert supports_fact(said, said, "生产环境", "端口", "7000")
    assert not supports_fact(said, said, "staging", "port", "6000")
    assert not supports_fact(said, said, "staging", "cache", "Redis")
    assert supports_summary(said, "They noted that staging uses port 5433.")
    assert not supports_summary(said, "They noted that staging uses port 5434.")
    assert not supports_summary("Staging uses port 5433.", "Staging does not use port 5433.")
    assert not supports_summary("", "Staging uses a port.")


def test_a_conversation_of_several_events_gets_one_current_recap(slm, llm):
    llm.script["Digest"] = lambda asked: {
        "summary": asked.lines[0].partition(": ")[2],
        "cites": [1],
        "facts": [],
    }
    llm.script["Summary"] = lambda asked: {
        "summary": " ".join(line.partition(": ")[2] for line in asked.lines),
        "cites": asked.numbers(""),
    }
    said = ["The parser is fixed.", "The cache is warm.", "The release is out."]
    for batch in (said[:2], said[2:]):
        slm.load({"text": text, "session": "one", "at": f"2024-05-0{said.index(text) + 1}"} for text in batch)
        slm("enrich")
    assert [entry.text for entry in slm("list", tag="recap").memories] == [" ".join(said)]
    slm("forget", ids=[slm("list", kind="episode", query="cache").memories[0].id])
    assert files_with(slm.home, "cache is warm") == []
    assert sorted(entry.text for entry in slm("list", kind="episode").memories) == [said[0], said[2]]


def test_forgetting_or_retracting_a_turn_reaches_what_was_made_of_it(slm, llm, turns):
    slm("enrich")
    slm("retract", id=turns[2])
    assert written(slm) == []
    slm("forget", ids=[turns[2]])
    assert files_with(slm.home, "Biscuit") == []


def test_a_turn_erased_while_the_model_reads_it_leaves_nothing(slm, llm, turns):
    def digest(asked):
        if "Biscuit" not in asked.text:
            return {"summary": "Ana adopted a cat.", "cites": [1], "facts": []}
        slm("forget", ids=[turns[2]])
        return DIGEST

    llm.script["Digest"] = digest
    slm("enrich")
    assert written(slm) == ["Ana adopted a cat."]
    assert files_with(slm.home, "Biscuit") == []


def test_invalid_replies_set_a_text_aside_but_an_outage_does_not(slm, llm, turns):
    llm.script["Digest"] = Raw(b"Loading model", 503)
    for _ in range(3):
        with pytest.raises(SlmError, match="503"):
            Reader(slm.engine).step(Counter())
    llm.script["Digest"] = "Once upon a time"
    assert slm("enrich").set_aside == 3
    assert len(llm.asked) == 5
    llm.script["Digest"] = DIGEST
    assert slm("enrich").summaries == 1


@pytest.mark.parametrize(
    ("newer", "values", "compatible", "is_outdated"),
    [
        ("Omar reviews the billing pull requests", ("Dana", "Omar"), False, True),
        ("Omar reviews the billing pull requests", ("Dana", "Omar"), True, False),
        ("Omar reviews the billing pull requests", ("Dana", "Priya"), False, False),
    ],
)
def test_a_judged_conflict_marks_the_older_note_only_if_it_is_borne_out(
    slm, llm, newer, values, compatible, is_outdated
):
    old = slm("remember", text="Dana reviews the billing pull requests", at="2024-01-01").id
    new = slm("remember", text=newer).id
    llm.script = {
        "Judgement": {"conflict": True, "first": values[0], "second": values[1]},
        "Compatibility": {"compatible": compatible},
    }
    assert slm("enrich").conflicts == is_outdated
    assert llm.tasks[0] == "Judgement"
    assert (slm("show", id=old).status, new in str(slm("show", id=old).marks)) == ("active", is_outdated)
    assert len(slm("review").conflicts) == is_outdated


def test_the_job_loop_starts_it_and_neither_writes_nor_embedding_wait(slm, llm, turns):
    llm.script["Digest"] = lambda asked: llm.stall(asked) and DIGEST
    slm("config set", key="llm.background", value="true")
    slm.settle()
    eventually(lambda: llm.asked)
    slm("remember", text="Staging runs on port 5433")
    slm.settle()
    assert (slm("status").jobs_waiting, slm("mode").unread, written(slm)) == (0, 4, [])
    llm.released.set()
    eventually(lambda: slm("mode").unread == 0)
    assert SUMMARY in written(slm)


def test_a_failure_is_shown_and_not_repeated_at_once(slm, llm, turns):
    llm.script["Digest"] = Raw(b"out of memory", 500)
    slm("config set", key="llm.background", value="true")
    slm.settle()
    assert "out of memory" in eventually(lambda: slm("status").warnings)[0]
    slm.settle()
    assert len(llm.asked) == 1


def test_it_leaves_open_conversations_and_half_of_the_cap_alone(slm, llm):
    slm.now = 1_700_000_000
    slm("config set", key="llm.daily_tokens", value="1000")
    slm.load([{"text": TURNS[0], "session": "one"}])
    assert not Reader(slm.engine).step(Counter())
    slm.now += 600
    with pytest.raises(SlmError, match="half of the daily token cap"):
        Reader(slm.engine).step(Counter())
    assert llm.asked == []
    assert slm("chat", message="Hello").reply == "Noted."


def test_a_persons_request_interrupts_it(slm, llm, turns):
    def digest(_):
        talking = threading.Thread(target=slm, args=("chat",), kwargs={"message": "Hello"})
        talking.start()
        talking.join()
        return DIGEST

    llm.script["Digest"] = digest
    with pytest.raises(Interrupted):
        Reader(slm.engine).step(Counter())
    llm.script["Digest"] = DIGEST
    assert Reader(slm.engine).step(Counter())
    assert SUMMARY in written(slm)
