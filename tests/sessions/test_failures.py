import pytest

from slm_mcp.sessions.failures import FixFinder, failure_in
from slm_mcp.sessions.transcripts.reader import Transcript
from tests.sessions.writers import ClaudeCode

MISSING = (
    "Traceback (most recent call last):\n  File \"a.py\", line 1\nModuleNotFoundError: No module named 'yaml'"
)


@pytest.mark.parametrize(
    ("first", "again"),
    [
        (MISSING, "E   ModuleNotFoundError: No module named 'yaml'\n=== 1 error in 0.3s ==="),
        (
            "/home/a/app/x.c:12:3: error: unknown type name 'u8'",
            "\x1b[31m/srv/b c/x.c:90:1: error: unknown type name 'u8'\x1b[0m",
        ),
        (
            "10:02:11 fatal: lock held by pid 4411 after 30ms",
            "17:45:09 fatal: lock held by pid 87 after 2.5s",
        ),
    ],
)
def test_an_error_is_known_again_despite_its_details(first, again):
    assert failure_in(first).signature == failure_in(again).signature


def test_different_errors_differ_and_tallies_are_none():
    assert failure_in(MISSING).signature != failure_in(MISSING.replace("yaml", "toml")).signature
    assert failure_in("error: HTTP 404").signature != failure_in("error: HTTP 500").signature
    assert failure_in("3 tests failed\nmake: *** [all] Error 1") is None


def fixes(tmp_path, steps):
    talk = ClaudeCode(tmp_path / "t.jsonl", tmp_path)
    for step in steps:
        talk.run(*step)
    finder = FixFinder()
    return [
        fix.text for step, offset in Transcript(talk.path, talk.client) if (fix := finder.see(step, offset))
    ]


def test_only_what_came_after_the_last_failure_is_the_fix(tmp_path):
    failing = ("pytest", MISSING, 1)
    steps = [
        failing,
        ("pip install yaml",),
        failing,
        ("cat a.py",),
        ("pip install pyyaml",),
        ("pytest 2>&1 | tail -5",),
    ]
    assert fixes(tmp_path, steps) == [
        "`pytest` failed with: ModuleNotFoundError: No module named 'yaml'\n"
        "It passed after running `pip install pyyaml`."
    ]


def test_a_changed_command_can_be_the_fix(tmp_path):
    [fix] = fixes(tmp_path, [("pytest", MISSING, 1), ("uv run pytest",)])
    assert fix.endswith("running it as `uv run pytest`.")


@pytest.mark.parametrize(
    "later",
    [[("pytest",)], [("pip install x",)], [("pytest -k other",)], [("touch x",), ("pytest | tail", MISSING)]],
    ids=["flaky", "never rerun", "avoided", "exit code hidden"],
)
def test_no_fix_is_made_up(tmp_path, later):
    assert fixes(tmp_path, [("pytest", MISSING, 1), *later]) == []


@pytest.mark.parametrize(("steps", "found"), [(8, 1), (9, 0)])
def test_a_repair_of_more_than_eight_steps_is_no_fix(tmp_path, steps, found):
    repair = [(f"pip install part{number}",) for number in range(steps)]
    assert len(fixes(tmp_path, [("pytest", MISSING, 1), *repair, ("pytest",)])) == found
