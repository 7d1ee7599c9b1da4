"""What the chat keeps, what reaches the model, and what "forget that" takes back."""

import itertools

import pytest

from slm_hooks.errors import SlmError
from slm_mcp.llm import listening
from tests.llm.scripted import Raw
from tests.sandbox import files_with

FACT, QUESTION = "My locker code is 4711.", "What is my locker code?"


@pytest.fixture
def say(slm, llm):
    """Sends a message to a model that repeats the code whenever it has seen it."""
    llm.otherwise = lambda asked: "That would be 4711." if "4711" in asked.text else "I see."
    return lambda message, session="one": slm("chat", message=message, session=session)


def test_a_fact_outlasts_every_process_until_it_is_forgotten(box, server):
    box.json("mode", "llm", "--url", server.url)
    told = box.run("chat", stdin=f"\ufeff{FACT}\r\n\r\n/quit\r\nunread\r\n")
    assert (told.stdout, told.stderr[:8]) == ("Noted.\n", "(saved: ")
    box.json("daemon", "stop")
    done = box.run("chat", stdin=f"{QUESTION}\nForget that.\n/new\n{QUESTION}\n")
    first, second = (asked for asked in server.asked[1:] if asked.task == "chat")
    assert [message["role"] for message in first.body["messages"]] == ["system", "user"]
    assert FACT in first.text
    assert f'Forgotten: "{FACT}"' in done.stdout
    assert "4711" not in second.text
    server.otherwise = Raw(b"out of memory", 500)
    assert "out of memory" in box.error("chat", "Hello")


@pytest.mark.parametrize(
    "script",
    [
        [(FACT, "a"), ("forget that", "a")],
        [(FACT, "a"), ("Please forget that!", "b")],
        [(FACT, "a"), (QUESTION, "a"), ("forget that", "a")],
        [(FACT, "a"), (QUESTION, "b"), (QUESTION, "c"), ("forget that", "c")],
        [(FACT, "a"), (FACT, "b"), ("忘掉这个", "b")],
        [(FACT, "a"), ("Nice weather today.", "a"), ("Forget my locker code.", "a")],
    ],
)
def test_what_is_forgotten_reaches_no_later_prompt(slm, llm, say, script):
    say("My cat is called Biscuit.", "pets")
    assert [say(*step) for step in script][-1].retracted
    for session in ("a", "b", "c", "new"):
        say(QUESTION, session)
        assert "4711" not in llm.asked[-1].text
    say("What is my cat called?", "another")
    assert "Biscuit" in llm.asked[-1].text


def test_forgetting_twice_takes_nothing_more_and_a_topic_takes_only_its_own(slm, say):
    say("I live in Oslo.")
    say(f"{FACT} My cat is called Biscuit.")
    say("forget my locker code")
    assert say("forget that").retracted == []
    assert {note.text for note in slm("list", kind="fact").memories} == {
        "I live in Oslo.",
        "My cat is called Biscuit.",
    }


@pytest.mark.parametrize("change", ["retract", "edit", "forget"])
def test_a_note_changed_outside_the_chat_does_not_return_through_its_turns(slm, llm, say, change):
    (id,) = say(FACT).saved
    say(QUESTION, "two")
    arguments = {
        "retract": {"id": id},
        "edit": {"id": id, "text": "My locker code is 9090."},
        "forget": {"ids": [id]},
    }
    slm(change, **arguments[change])
    assert (files_with(slm.home, "4711") == []) == (change == "forget")
    for session in ("one", "two", "three"):
        say(QUESTION, session)
        assert "4711" not in llm.asked[-1].text


def test_a_corrected_fact_is_recalled_without_the_old_one(slm, llm, say):
    for slm.now, message in ((1_700_000_000, FACT), (1_700_001_000, "My locker code is now 9090.")):
        say(message, str(slm.now))
    say(QUESTION)
    assert "9090" in llm.asked[-1].text
    assert "4711" not in llm.asked[-1].text


def test_a_turn_from_before_the_window_is_still_found(slm, llm):
    slm("config set", key="llm.context", value="1024")
    said = "Yesterday the spare key went under the blue flowerpot."
    assert slm("chat", message=said, session="long").saved == []
    for number in range(12):
        slm(
            "chat",
            message=f"Rehearsal {number} ran late, and the brass section played far too loudly.",
            session="long",
        )
    assert "flowerpot" not in llm.asked[-1].text
    assert "Rehearsal 10" in llm.asked[-1].text
    assert slm("chat", message="Where did the spare key go?", session="long").recalled
    assert said in llm.asked[-1].body["messages"][0]["content"]
    assert max(len(asked.text) for asked in llm.asked) < 512 * 4
    for asked in llm.asked:
        assert all(one["role"] != two["role"] for one, two in itertools.pairwise(asked.body["messages"]))


@pytest.mark.parametrize("message", ["Hello!", "What is the capital of France?", "Write a haiku about rain."])
def test_memory_is_not_read_when_it_is_not_needed(llm, say, message):
    say(FACT)
    assert say(message, "two").recalled == []
    assert "4711" not in llm.asked[-1].text


def test_a_message_is_kept_once_when_the_model_fails(slm, llm):
    llm.otherwise = "<think>I never finish"
    for _ in range(2):
        with pytest.raises(SlmError, match="all thinking"):
            slm("chat", message=FACT, session="one")
    assert sorted((entry.kind, entry.text) for entry in slm("list").memories) == [
        ("episode", FACT),
        ("fact", FACT),
    ]


def test_erasing_an_exchange_cuts_nothing_from_the_note_that_it_repeated(slm, llm):
    slm("chat", message=FACT)
    llm.otherwise = "4711"
    session = slm("chat", message=QUESTION).session
    slm("forget", ids=[entry.id for entry in slm("list", session=session).memories])
    assert [note.text for note in slm("list", kind="fact").memories] == [FACT]


@pytest.mark.parametrize(
    ("message", "kinds"),
    [
        ("Hi! My name is Ana. I work at a bakery.", ["fact", "fact"]),
        ("From now on, always answer in French.", ["rule"]),
        ("我的血型是O型。", ["fact"]),
        ("我的血型是什么", []),
        ("Is my locker code 4711?", []),
        ("My build is failing again.", []),
        ("Suppose my name is Bo.", []),
        ("Translate this: My name is Bo.", []),
    ],
)
def test_ordinary_sentences_become_notes(message, kinds):
    assert [kind for kind, _ in listening.notes(message)] == kinds


@pytest.mark.parametrize(
    "message",
    ["Don't forget that I like tea", "Forget it", "Forget about speed for now", "I always forget my keys"],
)
def test_other_uses_of_the_word_retract_nothing(message):
    assert listening.to_forget(message) is None
