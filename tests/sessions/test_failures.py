import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slm_mcp.sessions.failures import FixFinder, failure_in
from slm_mcp.sessions.transcripts.reader import Transcript
from slm_mcp.text import fix_notes
from slm_mcp.text.fix_notes import without_values
from tests.sessions.writers import WRITERS, ClaudeCode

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


OLD, NEW = "marmalade", "quincejam"  # plain words, which no masker could know for secrets


def fix_after(tmp_path, change, writer=ClaudeCode, error="error: access denied for the app"):
    talk = writer(tmp_path / "t.jsonl", tmp_path)
    talk.run("make test", error, 1)
    talk.run(change) if isinstance(change, str) else talk.edit(*change)
    talk.run("make test")
    finder = FixFinder()
    [fix] = [fix for step, at in Transcript(talk.path, talk.client) if (fix := finder.see(step, at))]
    text = fix.text.replace(f"{tmp_path}{os.sep}", "")
    assert OLD not in text
    assert NEW not in text
    assert without_values(text) == text
    return text


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    ("path", "line", "named"),
    [
        ("config/database.yml", "  pw: {}", "pw"),
        ("local.sh", "export DB_LOGIN={}", "DB_LOGIN"),
        ("app.json", '  "word": "{}",', "word"),
        ("app.properties", "db.word={}(2024)", "db.word"),
        ("settings.py", "WORD = unlock('{}')", "WORD"),
        ("pom.xml", "<word>{}</word>", "word"),
        ("redis.conf", "requirepass {}", "requirepass"),
        ("db.py", "    connect('app', '{}')", None),
        ("db.py", "    # was {}.txt (old)", None),
        ("settings.py", "{}", None),
        ("token", "{}==", None),
        ("words", "{}=x", None),
        ("logins", "{}:5432:db", None),
    ],
)
def test_an_edit_is_told_by_its_file_and_setting_and_never_its_value(tmp_path, writer, path, line, named):
    text = fix_after(tmp_path, (path, line.format(OLD), line.format(NEW)), writer)
    assert text.endswith(f"editing {path} (changed: `{named}`)." if named else f"editing {path}.")


def test_an_edit_of_code_names_its_function_and_what_it_now_uses(tmp_path):
    before = "def content(self, value):\n    if isinstance(value, bytes):\n        return value"
    text = fix_after(tmp_path, ("http.py", before, before.replace("bytes", "(bytes, memoryview)")))
    assert text.endswith("editing http.py (changed: `content`; now uses: `memoryview`).")


@pytest.mark.parametrize(
    ("command", "told"),
    [
        (f"sed -i 's/pw: {OLD}/pw: {NEW}/' config/db.yml", "`sed -i … config/db.yml` (changed: `pw`)"),
        (f"sed -i.bak s/{OLD}/{NEW}/g db.yml", "`sed -i.bak … db.yml`"),
        (f"perl -pi -e 's|{OLD}|{NEW}|' db.yml", "`perl -pi -e … db.yml`"),
        (f"echo DB_LOGIN={NEW} >> .env", "`echo DB_LOGIN=… >> .env`"),
        (f"printf %s {NEW} | tee token", "`printf … | tee token`"),
        (f"cat <<EOF > db.yml\npw: {NEW}\nEOF", "`cat … > db.yml`"),
        (f"tee token <<< {NEW}", "`tee token …`"),
        (f"export WORD={NEW}", "`export WORD=…`"),
        (f"git config db.word {NEW}", "`git config db.word …`"),
        (f"redis-cli config set requirepass {NEW}", "`redis-cli config set requirepass …`"),
        (f"./unlock {NEW} --word={NEW} -p{NEW}", "`./unlock … --word=… -p…`"),
        (f"psql -c \"ALTER USER app PASSWORD '{NEW}'\"", "`psql -c …`"),
        (f"pip install a --proxy {NEW} https://{NEW}@example.invalid/a.git", "`pip install a --proxy …`"),
        (f"pip install a\n./unlock {NEW}", "`pip install a ; ./unlock …`"),
        (f"./start {NEW}", "`./start …`"),
        (f"redis-cli set use {NEW}", "`redis-cli set use …`"),
        (f"npm run unlock {NEW}", "`npm run unlock …`"),
        (f"make unlock WORD={NEW}  # was {OLD}", "`make unlock WORD=…`"),
        ("python -m pip install 'flask>=2,<3' 2>&1", "`python -m pip install 'flask>=2,<3' 2>&1`"),
        ("rm -rf node_modules && npm ci", "`rm -rf node_modules && npm ci`"),
        ("docker compose up -d postgres", "`docker compose up -d postgres`"),
    ],
)
def test_a_command_is_told_without_its_values(tmp_path, command, told):
    assert fix_after(tmp_path, command).endswith(f"It passed after running {told}.")


@pytest.mark.parametrize("change", [("db.yml", f"pw: {OLD}", f"pw: {NEW}"), f"sed -i s/{OLD}/{NEW}/ db.yml"])
def test_an_error_that_repeats_the_old_value_loses_it(tmp_path, change):
    assert "error: '…' was refused" in fix_after(tmp_path, change, error=f"error: '{OLD}' was refused")


def test_a_value_that_changed_in_the_command_itself(tmp_path):
    [fix] = fixes(tmp_path, [(f"WORD={OLD} pytest", MISSING, 1), (f"WORD={NEW} PYTHONPATH=src pytest",)])
    assert fix.startswith("`WORD=… pytest` failed")
    assert fix.endswith("running it as `WORD=… PYTHONPATH=src pytest`.")


@pytest.mark.parametrize(
    ("stored", "rewritten"),
    [
        (f"editing db.yml (`pw: {OLD}` to `pw: {NEW}`)", "editing db.yml (changed: `pw`)"),
        (f"editing a (1).yml (adding `pw: {NEW} host: x…`)", "editing a (1).yml (changed: `pw`)"),
        (f"editing token (`{OLD}` to ``); editing b.py", "editing token; editing b.py"),
        (f"editing a.js (`f(`{OLD}`); g()` to `f(`{NEW}`); g()`)", "editing a.js"),
        (
            f"running `sed -i 's/{OLD}/{NEW}…`; editing a.yml (adding `{NEW}`); running `pip install a`",
            "running `sed -i …`; editing a.yml; running `pip install a`",
        ),
        (f"running it as `WORD={NEW} make test`", "running it as `WORD=… make test`"),
    ],
)
def test_a_fix_that_was_stored_with_values_loses_them(stored, rewritten):
    form = "`make test` failed with: error: denied\nIt passed after {}."
    assert without_values(form.format(stored)) == form.format(rewritten)
    assert without_values(form.format(rewritten)) == form.format(rewritten)


def test_a_fix_that_a_person_wrote_is_left_alone():
    text = "The flaky test went away after running `./reset staging`."
    assert without_values(text) == text


PIECES = ["pip install", "sed -i", "git config", "a.b", "x", "A=b", "-p", "--q=r", "s/a/b/", "…", "word" * 12]
PIECES += ["'", '"', "`", "\\", " ", " ", " ", "\n", ";", "&&", "|", ">", "<<", "(", ")", "#", "2>&1", "$"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.lists(st.sampled_from(PIECES)).map("".join))
def test_a_fix_as_it_is_written_now_needs_no_rewriting(failed, command):
    text = fix_notes.written(failed, "error: denied", [fix_notes.Run(command)])
    assert without_values(text) == text
