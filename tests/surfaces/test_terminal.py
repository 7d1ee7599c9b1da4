"""The command line as a person meets it: on a terminal, with help, and with Tab."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess

import pytest

from slm_mcp.cli import grammar, overview
from slm_mcp.cli.main import LOCAL
from slm_mcp.operations.catalogue import CATALOGUE
from slm_mcp.text.tables import table, width
from tests.sandbox import SLM, Sandbox

pty = pytest.importorskip("pty", reason="this platform has no pseudo-terminals")
termios = pytest.importorskip("termios")

COLUMNS = 70
COLOUR = re.compile(r"\x1b\[[\d;]+m")


def on_terminal(box, *command, env=None):
    """All that a command writes to a terminal."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, COLUMNS))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, env=box.env | (env or {}), cwd=box.project, **streams) as process:
        os.close(theirs)
        written = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while more := os.read(ours, 4096):
                written += more
    os.close(ours)
    assert process.returncode == 0, written
    return written.decode().replace("\r\n", "\n")


def test_colour_and_cut_rows_are_for_a_terminal_only(box):
    box.json("remember", "数据库端口 " * 8 + "ends here", "--kind", "decision")
    box.json("remember", "Red \x1b[31m alert \x1b]0;title\x07")
    shown, piped = on_terminal(box, SLM, "list"), box.run("list").stdout
    head, *rows = COLOUR.sub("", shown).splitlines()
    assert head.split() == ["ID", "DATE", "KIND", "TEXT"]
    assert [row[head.index("TEXT")] for row in rows] == ["R", "数"]
    assert rows[1].endswith("…")
    assert COLUMNS - 1 <= width(rows[1]) <= COLUMNS
    assert "ends here" in piped
    assert shown.startswith("\x1b[1mID")
    assert "\x1b[1;34mdecision" in on_terminal(box, SLM, "recall", "数据库端口")
    plain = [on_terminal(box, SLM, "list", env=env) for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"})]
    data = [on_terminal(box, SLM, *command) for command in (["list", "--json"], ["export"])]
    assert not any("\x1b" in text for text in [piped, *plain, *data])


def test_long_work_shows_progress_on_a_terminal_only(box):
    for name in ("a", "b"):
        lines = (json.dumps({"text": f"step {number} of plan {name}"}) for number in range(600))
        (box.project / f"{name}.jsonl").write_text("\n".join(lines))
    box.json("recall", "x")  # so that the model is loaded
    shown = on_terminal(box, SLM, "import", "a.jsonl")
    assert re.search(r"(reading|indexing): +\d+%\|", shown)
    assert shown.rpartition("\r")[2] == "Imported 600 memories.\n"
    piped = box.run("import", "b.jsonl")
    assert (piped.stdout, piped.stderr) == ("Imported 600 memories.\n", "")


def test_a_table_aligns_wide_text_and_numbers():
    assert table(("name", "count", "note"), [("端口", 1200, None), ("e\u0301\nx", 7, "ok")]).split("\n") == [
        "NAME  COUNT  NOTE",
        "端口  1,200",
        "e\u0301 x       7  ok",
    ]


@pytest.mark.parametrize("name", [*CATALOGUE, *LOCAL])
def test_each_help_has_an_example_that_the_command_accepts(name):
    parser = grammar.parser_of(name)
    example = parser.format_help().partition("\nexample:\n")[2].splitlines()[0]
    words = shlex.split(example, comments=True)
    given = words[len(words) - words[::-1].index("slm") :]
    assert given[: len(name.split())] == name.split()
    end = next((place for place, word in enumerate(given) if word in (">", "|")), None)
    parser.parse_args(given[len(name.split()) : end])


def test_each_command_has_a_topic():
    assert {name.split()[0] for name in [*CATALOGUE, *LOCAL]} == set(
        " ".join(overview.TOPICS.values()).split()
    )


@pytest.mark.parametrize("words", ["--help", "help all", "code --help", "recall --help", "backup --help"])
def test_help_fits_the_terminal(box, words):
    page = COLOUR.sub("", on_terminal(box, SLM, *words.split()))
    assert page.count("\n") > 10
    assert [line for line in page.splitlines() if len(line) > COLUMNS] == []


# Each prints what its shell offers for a line, given the file of the script and that line.
BASH = """source "$1"; read -ra COMP_WORDS <<<"$2"; [[ $2 == *" " ]] && COMP_WORDS+=("")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); $(complete -p slm | sed 's/.*-F //; s/ slm//'); echo "${COMPREPLY[@]}" """
FISH = "source $argv[1]; complete -C $argv[2] | cut -f1"
ZSH = r"""zmodload zsh/zpty; zpty shell zsh -f
zpty -w shell "PS1=; autoload compinit; compinit -uD; source $1; bindkey '^I' complete-word"
zpty -w shell 'compadd() { local -a got; builtin compadd -O got "$@"; print -l "" "+"${^got} ""; builtin compadd "$@" }'
zpty -w shell 'comppostfuncs=(finish); finish() { print "FIN"ISHED }'
zpty -wn shell "$2"$'\t'; zpty -r shell said '*FINISHED*'; print -r -- $said | tr -d '\r' | sed -n 's/^+//p'"""
SHELLS = {"bash": ["-c", BASH, "-"], "zsh": ["-fc", ZSH, "-"], "fish": ["--no-config", "-c", FISH]}
OFFERS = {
    "slm reca": {"recall"},
    "slm code call": {"callers", "callees"},
    "slm daemon st": {"start", "stop", "status"},
    "slm recall port --dep": {"--depth"},
    "slm recall port --depth ": {"auto", "light", "deep"},
    "slm code symbol --sh": {"--show"},
    "slm install --client cla": {"claude-code", "claude-desktop"},
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_and_values(tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    box, script = Sandbox(tmp_path), tmp_path / "script"
    script.write_text(box.run("completion", shell).stdout, encoding="utf-8")
    assert not box.home.exists()
    for line, wanted in OFFERS.items():
        command = [shell, *SHELLS[shell], script, line]
        offered = subprocess.check_output(command, env=box.env, cwd=box.project, text=True, timeout=60)
        assert set(offered.split()) == wanted, line
