"""What may follow each command, read from the same parsers that read command lines."""

import contextlib
import importlib
import io
from dataclasses import dataclass, field
from typing import NamedTuple

from slm_mcp.cli.main import LOCAL
from slm_mcp.cli.parser import Helped, Parser, for_operation
from slm_mcp.operations.catalogue import CATALOGUE, describe


class Option(NamedTuple):
    flag: str
    help: str
    takes_value: bool
    choices: list[str]


@dataclass
class Command:
    words: dict[str, str] = field(default_factory=dict)  # subcommands and fixed arguments, with their help
    options: list[Option] = field(default_factory=list)


def parser_of(name: str) -> Parser:
    if name not in LOCAL:
        return for_operation(describe(name.split()))
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            importlib.import_module(f"slm_mcp.cli.{LOCAL[name][0]}").run([name, "--help"])
    except Helped as helped:
        return helped.parser
    raise AssertionError(f"`slm {name} --help` gave no help")


def _first_sentence(text: str | None) -> str:
    return (text or "").replace("%%", "%").partition("\n")[0].partition(". ")[0].rstrip(".")


def _command(name: str) -> Command:
    # An operation checks its own values, so its parser does not know their choices.
    known = {p.name: p.schema.get("enum") for p in CATALOGUE[name].parameters} if name in CATALOGUE else {}
    command = Command()
    for action in parser_of(name)._actions:
        choices = list(map(str, action.choices or known.get(action.dest) or ()))
        if action.option_strings:
            flag = max(action.option_strings, key=len)
            command.options.append(Option(flag, _first_sentence(action.help), action.nargs != 0, choices))
        else:
            command.words |= dict.fromkeys(choices, "")
    return command


def commands() -> dict[str, Command]:
    """By the words after `slm`. The empty name stands for `slm` itself."""
    summaries = {name: operation.description for name, operation in CATALOGUE.items()}
    summaries |= {name: summary for name, (_, summary) in LOCAL.items()}
    found = {name: _command(name) for name in summaries}
    found[""] = Command(
        options=[
            Option("--help", "List the commands", False, []),
            Option("--version", "Show the version", False, []),
        ]
    )
    for name, summary in summaries.items():
        group, _, last = name.rpartition(" ")
        found.setdefault(group, Command()).words[last] = _first_sentence(summary)
        if group:
            found[""].words.setdefault(group, "")
    return found
