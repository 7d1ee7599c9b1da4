import pytest

from slm_hooks.errors import SlmError
from slm_mcp.daemon.tools import TOOLS
from tests.sandbox import files_with, repository


def statuses(slm, id):
    return [(version.text, version.status) for version in slm("history", id=id).versions]


def test_an_edit_makes_a_successor_that_keeps_kind_tags_key_and_pin(slm):
    old = slm("remember", text="Deploy from main", kind="rule", tags=["ci"], key="deploy", pin=True)
    new = slm("edit", id=old.id, text="Deploy from release")
    shown = slm("show", id=new.id)
    assert (shown.kind, shown.tags, shown.key, shown.pinned) == ("rule", ["ci"], "deploy", True)
    assert statuses(slm, old.id) == [("Deploy from main", "superseded"), ("Deploy from release", "active")]
    assert slm.texts("deploy") == ["Deploy from release"]
    assert slm("edit", id=old.id, text="Deploy from release").id == new.id
    with pytest.raises(SlmError, match="replaced already"):
        slm("edit", id=old.id, text="Deploy from anywhere")


def test_an_edit_of_tags_alone_makes_no_version(slm):
    note = slm("remember", text="Deploy from main", tags=["ci"])
    assert slm("edit", id=note.id, text="Deploy from main", tags=["ops"]).id == note.id
    assert slm("show", id=note.id).tags == ["ops"]


def test_retract_and_restore_undo_each_other_and_can_be_repeated(slm):
    note = slm("remember", text="The cache is cleared nightly")
    for _ in range(2):
        assert slm("retract", id=note.id).status == "retracted"
    assert slm.texts("cache cleared") == []
    for _ in range(2):
        assert slm("restore", id=note.id).status == "active"
    assert slm.texts("cache cleared") == ["The cache is cleared nightly"]


def test_restoring_an_old_version_supersedes_the_latest(slm):
    first, _, third = (slm("remember", text=f"Retries: {count}", key="retries") for count in (1, 2, 3))
    assert slm("restore", id=first.id).replaced == [third.id]
    assert [status for _, status in statuses(slm, third.id)] == ["active", "superseded", "superseded"]
    assert slm("audit").ok


def test_settling_a_conflict_afterwards_joins_the_histories_and_forget_follows(slm):
    old = slm("remember", text="The zanzibar port is 1111")
    new = slm("remember", text="The zanzibar port is 2222")
    assert new.conflicts == [old.id]
    assert slm("remember", text="The zanzibar port is 2222", replaces=old.id).replaced == [old.id]
    assert [status for _, status in statuses(slm, new.id)] == ["superseded", "active"]
    assert set(slm("forget", ids=[new.id]).erased) == {old.id, new.id}
    assert files_with(slm.home, "zanzibar") == []


def test_near_twins_all_stay_active(slm, tmp_path):
    texts = ["Staging uses 5432", "prod uses 5433", "use tabs", "do not use tabs"]
    saved = [slm("remember", text=text) for text in texts]
    elsewhere = slm("remember", text=texts[0], folder=repository(tmp_path / "other"))
    assert [reply.replaced for reply in [*saved, elsewhere]] == [[]] * 5
    assert elsewhere.outcome == "created"
    assert {entry.text: entry.marks for entry in slm("list").memories} == {
        "Staging uses 5432": [],
        "prod uses 5433": [],
        "use tabs": [f"outdated: see {saved[3].id}"],
        "do not use tabs": [],
    }


def test_the_outdated_label_follows_retraction_and_repetition(slm):
    npm, pnpm = slm("remember", text="we use npm"), slm("remember", text="we moved to pnpm")

    def outdated():
        return [(pair.outdated.id, pair.current.id) for pair in slm("review").conflicts]

    assert outdated() == [(npm.id, pnpm.id)]
    slm("retract", id=pnpm.id)
    assert outdated() == []
    slm("restore", id=pnpm.id)
    slm("remember", text="we use npm")
    assert outdated() == [(pnpm.id, npm.id)]


@pytest.mark.parametrize(
    "operation", ["retract", "restore", "pin", "unpin", "approve", "history", "feedback"]
)
def test_a_change_needs_an_exact_id_of_this_project(slm, tmp_path, operation):
    foreign = slm("remember", text="Another project's note", folder=repository(tmp_path / "other"))
    own = slm("remember", text="This project's note")
    for id in ("", "%", own.id[:-1], foreign.id):
        with pytest.raises(SlmError, match="no memory"):
            slm(operation, id=id)


def test_the_assistant_revises_through_one_tool(slm):
    assert {"revise", "feedback"} <= TOOLS.keys()
    assert "approve" not in TOOLS
    note = slm("remember", text="Lint before pushing", surface="mcp")
    edited = slm("revise", id=note.id, text="Lint before committing", surface="mcp")
    assert edited.replaced == [note.id]
    assert slm("revise", id=edited.id, action="pin", surface="mcp").pinned
    assert not slm("revise", id=edited.id, action="unpin", surface="mcp").pinned
    with pytest.raises(SlmError, match="give `text`"):
        slm("revise", id=edited.id, action="retract", text="why", surface="mcp")


@pytest.mark.parametrize("order", [(60, 10, 30, 30), (10, 60, 30), (10, 30, 60), (60, 30, 10)], ids=str)
@pytest.mark.parametrize("way", ["remember", "import"])
def test_dated_values_of_a_key_make_one_history_in_any_order(slm, way, order):
    slm.now = 1_800_000_000
    days = {10: "2026-01-01", 30: "2026-06-01", 60: "2026-11-01"}
    for seconds in order:
        fields = {"text": f"Cache TTL is {seconds}s", "key": "ttl", "at": days[seconds]}
        slm("remember", **fields) if way == "remember" else slm.load([fields])
    [current] = slm("list").memories
    assert slm.texts("cache TTL") == [current.text] == ["Cache TTL is 60s"]
    for seconds, day in ((10, "2026-03-01"), (30, "2026-08-01"), (60, "2026-12-01")):
        assert slm.texts("cache TTL", as_of=day, limit=5) == [f"Cache TTL is {seconds}s"]
    assert [version.text for version in slm("history", id=current.id).versions] == [
        f"Cache TTL is {s}s" for s in days
    ]
    assert slm("audit").ok
    assert len(slm("forget", ids=[current.id]).erased) == 3
