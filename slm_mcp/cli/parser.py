"""Command lines: the parser that all commands share, and one built from an operation's description."""

import argparse
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from slm_hooks.errors import SlmError
from slm_mcp.client import Json


class Helped(SystemExit):
    """The end of `--help`. It carries the parser, from which shell completion learns the command's options."""

    def __init__(self, parser: Parser) -> None:
        super().__init__(0)
        self.parser = parser


class _Formatter(argparse.HelpFormatter):
    """Wraps prose to the terminal, and leaves a paragraph with indented lines, such as an example, as it is."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog, width=page_width())  # given, since argparse would import shutil to find it

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        fill = super()._fill_text
        return "\n\n".join(
            part if "\n  " in part else fill(part, width, indent) for part in text.split("\n\n")
        )


def page_width() -> int:
    columns = os.get_terminal_size().columns if sys.stdout.isatty() else 0
    return min(max(columns - 1, 40), 110) if columns else 100


def two_columns(rows: dict[str, str], margin: int = 0, dress: Callable[[str], str] = str) -> str:
    """Names, which `dress` may colour, and their descriptions wrapped beside them."""
    import textwrap

    margin = max(margin, *map(len, rows)) + 2
    indent, room = "\n  " + " " * margin, max(page_width() - margin - 2, 24)
    return "\n".join(
        f"  {dress(name.ljust(margin))}{indent.join(textwrap.wrap(text, room))}"
        for name, text in rows.items()
    )


class Parser(argparse.ArgumentParser):
    """Takes `--json`, shows an example in its help, and fails with one line."""

    def __init__(self, name: str, description: str, example: str) -> None:
        super().__init__(
            prog=f"slm {name}",
            description=description,
            epilog=f"example:\n  {example}",
            formatter_class=_Formatter,
        )
        self.add_argument("--json", action="store_true", help="Reply in JSON.")

    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        raise Helped(self)  # errors never come this way

    def error(self, message: str) -> NoReturn:
        is_loose_text = message.startswith("unrecognized arguments: ") and " -" not in message
        remedy = "put text of several words in quotes, or see" if is_loose_text else "see"
        raise SlmError(f"{' '.join(message[:300].split())}; {remedy} `{self.prog} --help`")


def explanation(parameter: Json) -> str:
    """A parameter's help, with its choices and default."""
    schema = parameter["schema"]
    parts = [parameter["param"]["help"]]
    if "enum" in schema:
        parts.append(f"One of {', '.join(schema['enum'])}.")
    if schema.get("default", "-") != "-":
        parts.append(f"Default: {schema['default']}.")
    return " ".join(filter(None, parts))


def flag(parameter: Json) -> str:
    return f"--{(parameter['param']['flag'] or parameter['name']).replace('_', '-')}"


def for_operation(description: Json) -> Parser:
    """Values stay text here. The operation converts and checks them, as it does for every surface."""
    related = description["commands"]
    text = description["description"] + (f"\n\ncommands:\n{two_columns(related)}" if related else "")
    parser = Parser(description["name"], text, description["example"])
    for parameter in description["parameters"]:
        name, kind = parameter["name"], parameter["schema"].get("type")
        options: dict[str, Any] = {"help": explanation(parameter).replace("%", "%%")}
        if parameter["param"]["hidden"]:
            continue
        if parameter["positional"]:
            count = {"array": ("*", "+")}.get(kind, ("?", None))[parameter["required"]]
            parser.add_argument(name, metavar=name.upper(), nargs=count, **options)
        elif kind == "boolean":
            parser.add_argument(flag(parameter), dest=name, action="store_const", const=True, **options)
        elif kind == "array":
            parser.add_argument(
                flag(parameter), dest=name, action="extend", type=_split, metavar="A,B", **options
            )
        else:
            parser.add_argument(flag(parameter), dest=name, required=parameter["required"], **options)
    if description["asks"]:
        parser.add_argument(
            "--yes", "-y", action="store_true", help="Go ahead after a preview, without asking."
        )
    return parser


def _split(value: str) -> list[str]:
    return value.split(",")
