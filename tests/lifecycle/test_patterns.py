import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slm_hooks.errors import SlmError
from slm_mcp.lifecycle import sightings
from slm_mcp.lifecycle.habit_learning import of_tool_call
from slm_mcp.lifecycle.patterns import confidence, for_briefing
from tests.sandbox import files_with, repository

PROJECT = 2
_calls = itertools.count(1)


def run(slm, command, times):
    slm("list")
    for call in itertools.islice(_calls, times):
        slm.engine.habits.note(
            PROJECT, of_tool_call(sightings.in_command(command), "command", str(call), call)
        )


def say(slm, *texts):
    slm.load([{"text": text, "speaker": "user", "session": f"s{next(_calls)}"} for text in texts])


def established(slm, **options):
    return {(p.direction, p.choice) for p in slm("patterns", **options).patterns if p.established}


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("cd web && CI=1 pnpm run test --watch=false", ["pnpm", "pnpm run test"]),
        ("uv run pytest -q tests/secret_plan.py", ["uv", "pytest", "uv run pytest"]),
        ("git commit -m 'drop npm; yarn is next'", []),
        ("grep -r npm .", []),
        ("cat <<EOF\nnpm install\nEOF", []),
    ],
)
def test_commands_show_only_the_tools_that_they_run(command, names):
    assert [choice.name for choice in sightings.in_command(command)] == names


def test_edits_show_libraries_and_style_of_the_added_lines_only():
    found = sightings.in_edit(
        "a/b.py", "import requests\n", "import requests\nimport httpx\nif x:\n\tget('a')\n"
    )
    assert [choice.name for choice in found] == ["httpx", "tabs", "single quotes"]


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("Use pnpm, not npm", {"pnpm": True, "npm": False}),
        ("don't use yarn", {"yarn": False}),
        ("不要用npm，用pnpm", {"pnpm": True, "npm": False}),
        ("Should we use pnpm?", {}),
        ("Never use spaces in file names", {}),
    ],
)
def test_remarks_show_a_direction(text, choices):
    assert {choice.name: choice.favoured for choice in sightings.in_remark(text)} == choices


@given(st.text())
def test_only_known_names_come_out_of_any_command(command):
    assert all(choice.name.isascii() for choice in sightings.in_command(f"npm test {command}"))


def test_a_habit_takes_seven_sightings_and_stays_in_its_project(slm, tmp_path):
    assert confidence(7, 1) == 0.7
    run(slm, "pnpm install", 6)
    assert established(slm) == set()
    run(slm, "pnpm install", 1)
    assert established(slm) == {("prefer", "pnpm")}
    assert len(slm("patterns").patterns[0].evidence) == 7
    assert established(slm, folder=repository(tmp_path / "other")) == set()


def test_a_newer_contrary_habit_replaces_the_old(slm):
    run(slm, "npm install", 60)
    run(slm, "pnpm install", 7)
    assert established(slm) == {("prefer", "pnpm")}


def test_mixed_use_is_no_habit(slm):
    for _ in range(10):
        run(slm, "npm install", 1)
        run(slm, "pnpm install", 1)
    assert established(slm) == set()


def test_a_stated_rule_needs_no_repeats_and_beats_habit_until_it_is_retracted(slm):
    rule = slm("remember", text="Always use pnpm, never npm")
    run(slm, "npm test", 10)
    assert established(slm) == {("prefer", "pnpm"), ("avoid", "npm")}
    first = for_briefing(slm.engine.store, slm.engine.learning, [PROJECT])[0]
    assert first.prompt == f"JavaScript package manager: never use npm (the user said so; {rule.id})."
    slm("retract", id=rule.id)
    assert established(slm) == {("prefer", "npm"), ("prefer", "npm test")}


def test_a_dismissed_pattern_stays_dismissed(slm):
    run(slm, "pnpm install", 8)
    id = slm("patterns").patterns[0].id
    for _ in range(2):
        assert slm("patterns dismiss", id=id).patterns == []
    run(slm, "pnpm install", 8)
    assert established(slm) == set()
    with pytest.raises(SlmError, match="no pattern"):
        slm("patterns dismiss", id="p0000000")


def test_a_repeated_correction_becomes_a_pattern_and_goes_with_its_turns(slm):
    say(
        slm,
        "No, stop adding zanzibar comments",
        "I told you, stop adding zanzibar comments",
        "No, the other file",
    )
    assert established(slm) == set()
    say(slm, "Again: don't add zanzibar comments")
    (pattern,) = slm("patterns").patterns
    assert pattern.established
    assert "3 times" in pattern.prompt
    cited = [seen.memory for seen in pattern.evidence]
    slm("forget", ids=cited)
    assert slm("patterns").patterns == []
    assert files_with(slm.home, "zanzibar") == []
    assert "learning.db" not in files_with(slm.home, cited[0])


def test_what_the_user_said_is_relearnt_if_the_file_is_lost(slm):
    slm("remember", text="Always use pnpm")
    assert established(slm) == {("prefer", "pnpm")}
    slm.restart()
    (slm.home / "learning.db").unlink()
    assert established(slm) == {("prefer", "pnpm")}
