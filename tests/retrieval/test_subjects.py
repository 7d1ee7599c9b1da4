"""Notes that are worded alike and differ in what they are about."""

import pytest

from slm_mcp.text.answers import expected
from slm_mcp.text.changes import abandoned, narrows
from slm_mcp.text.entities import entities, possible_names

NOTES = [
    "The retention period of Halibut is 30 days",
    "The retention period of Sturgeon is 90 days",
    "Halibut writes its reports to the finance share",
    "Ottoline looks after Sturgeon",
    "Barnaby looks after Halibut",
    "Ottoline works from the Lisbon office",
    "Barnaby works from the Tallinn office",
    "结算服务的日志保留30天",
    "对账服务的日志保留90天",
    "结算服务由孙佳明负责",
    "对账服务由何雨欣负责",
    "孙佳明在杭州办公",
    "何雨欣在成都办公",
]


@pytest.fixture
def notes(slm):
    slm.load({"text": text, "at": f"2025-01-{day:02}"} for day, text in enumerate(NOTES, 1))
    return slm


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the retention period of Halibut?", 0),
        ("How long does Sturgeon keep its data?", 1),
        ("结算服务的日志保留多久？", 7),
        ("对账服务归谁管？", 10),
    ],
)
def test_the_named_thing_comes_first_and_its_sibling_does_not_outdate_it(notes, question, answer):
    first = notes("recall", query=question).results[0]
    assert (first.text, first.marks) == (NOTES[answer], [])


@pytest.mark.parametrize(
    "question", ["What is the retention period of Mackerel?", "推荐服务的日志保留多久？"]
)
def test_a_thing_never_heard_of_gets_no_look_alike(notes, question):
    assert notes.texts(question) == []


@pytest.mark.parametrize(
    ("question", "links"),
    [
        ("Which office is the person who looks after Sturgeon in?", (3, 5)),
        ("结算服务的负责人在哪个城市办公？", (9, 11)),
    ],
)
def test_both_notes_of_a_chain_lead(notes, question, links):
    assert {NOTES[link] for link in links} <= set(notes.texts(question)[:3])


@pytest.mark.parametrize(
    ("later", "question", "earlier"),
    [
        ("Halibut retention period: 14 days", "What is the retention period of Halibut?", 0),
        ("结算服务日志保留14天", "结算服务的日志保留多久？", 7),
    ],
)
def test_a_new_value_in_other_words_comes_first(notes, later, question, earlier):
    notes("remember", text=later)
    new, old = notes("recall", query=question, limit=2).results
    assert (new.text, old.text) == (later, NOTES[earlier])
    assert new.id in old.marks[0]


def test_chinese_names_end_in_a_noun_or_are_in_latin_letters():
    assert [entity.name for entity in entities("Nimbus连不上，因为结算服务的服务器挂了")] == [
        "Nimbus",
        "结算服务",
    ]
    assert {"ottolin", "孙佳"} <= possible_names("Ottoline says: 请找孙佳明审批")


def test_a_questions_form_tells_the_kind_of_answer():
    assert "minut" in expected("How long does the build take?")
    assert "mb" in expected("附件最多能有多大？")
    assert expected("Is the build green?") == []


@pytest.mark.parametrize("days", [0, 30])
def test_two_subjects_never_outdate_each_other(slm, days):
    slm("remember", text="Staging uses 5432", at="2025-01-01T10:00")
    slm("remember", text="Prod uses 5433", at=f"2025-01-{1 + days:02}T10:01")
    assert [result.marks for result in slm("recall", query="what uses 5432 or 5433", limit=2).results] == [
        [],
        [],
    ]


def ask_after(slm, earlier, later, question):
    slm("remember", text=earlier, at="2025-01-01")
    slm("remember", text=later, at="2025-03-01")
    return [(result.text, bool(result.marks)) for result in slm("recall", query=question).results]


@pytest.mark.parametrize(
    ("earlier", "later", "question"),
    [
        ("Ottoline owns the ledger-api service", "ledger-api moved to port 9081", "who owns ledger-api?"),
        (
            "The site is hosted on Vercel",
            "The docs site is now hosted on Netlify",
            "where is the site hosted?",
        ),
        ("The upload limit is 25 MB", "The avatar upload limit is 2 MB", "what is the upload limit?"),
    ],
)
def test_a_later_note_on_something_else_leaves_the_answer_first_and_unmarked(slm, earlier, later, question):
    assert ask_after(slm, earlier, later, question)[0] == (earlier, False)


def test_a_note_that_gives_up_what_the_answer_names_is_shown_with_it(slm):
    earlier, later = "Receipts go out through SendGrid", "We switched from SendGrid to Postmark"
    assert set(ask_after(slm, earlier, later, "how do receipts go out?")) == {(earlier, True), (later, False)}


def test_saying_a_note_again_clears_a_guessed_mark(slm):
    earlier, later = (
        "Receipts go out through SendGrid",
        "We switched from SendGrid to Postmark for newsletters",
    )
    assert (earlier, True) in ask_after(slm, earlier, later, "how do receipts go out?")
    slm.now = slm.engine.clock() + 600
    slm("remember", text=earlier)
    assert slm("recall", query="how do receipts go out?").results[0].marks == []


def test_an_unknown_spelling_of_a_technology_withholds_nothing(slm):
    slm("remember", text=(note := "The production database is Postgres 14"))
    assert slm.texts("Which PostgreSQL version is in prod?") == [note]


@pytest.mark.parametrize(
    ("later", "is_narrower"),
    [
        ("The avatar upload limit is 2 MB", True),
        ("Raised upload limit to 50 MB", False),
        ("Update: upload limit 9", False),
    ],
)
def test_only_a_qualifier_narrows(later, is_narrower):
    assert narrows("The upload limit is 25 MB", later) == is_narrower


def test_what_a_note_gives_up():
    assert abandoned("We moved off Heroku, and Jenkins was retired") == ["heroku", "jenkin"]
    assert abandoned("构建从Jenkins迁到了云上")[0].startswith("jenkin")
