"""Writes the reference pages from the operations and the settings: `python docs/generate.py`."""

import json
from pathlib import Path

from slm_mcp.cli.main import LOCAL
from slm_mcp.cli.parser import explanation, flag
from slm_mcp.config import Settings
from slm_mcp.operations.catalogue import CATALOGUE, describe
from slm_mcp.operations.registry import Json, Operation

NOTICE = "<!-- Written by docs/generate.py. Change the code, and run that. -->"


def _cell(text: str) -> str:
    return text.replace("|", "\\|").replace("<", "&lt;")


def _argument(parameter: Json) -> str:
    written = parameter["name"].upper() if parameter["positional"] else flag(parameter)
    shown = "" if parameter["param"]["hidden"] else f"`{written}`"
    return f"| {shown} | `{parameter['name']}` | {_cell(explanation(parameter))} |"


def _section(operation: Operation) -> str:
    parts = [
        f"## {operation.name}",
        operation.description.replace("<", "&lt;"),
        f"```sh\n{operation.example}\n```",
    ]
    if parameters := describe(operation.name.split())["parameters"]:
        parts.append(
            "\n".join(["| Command line | Elsewhere | |", "|---|---|---|", *map(_argument, parameters)])
        )
    fields = ", ".join(f"`{field.alias or name}`" for name, field in operation.reply.model_fields.items())
    parts.append(f"Reply: {fields}." + (f" MCP tool: `{operation.tool_name}`." if operation.tool else ""))
    return "\n\n".join(parts)


def commands() -> str:
    local = "\n".join(f"| `slm {name}` | {summary} |" for name, (_, summary) in LOCAL.items())
    head = (
        f"{NOTICE}\n\n# Commands\n\n"
        "Every command takes `--json` and `--help`, and works on the project of the current folder. "
        "These run on the command line only:\n\n"
        f"| Command | |\n|---|---|\n{local}\n\n"
        "The rest are operations, which [HTTP and Python](interfaces.md) offer too."
    )
    return "\n\n".join([head, *map(_section, CATALOGUE.values())]) + "\n"


def settings() -> str:
    rows = [
        f"| `{section}.{name}` | `{json.dumps(getattr(values, name))}` | {_cell(field.description or '')} |"
        for section, values in Settings()
        for name, field in type(values).model_fields.items()
    ]
    return (
        f"{NOTICE}\n\n# Settings\n\n"
        "Settings live in `config.toml` in the [data folder](data.md). `slm config set KEY VALUE` changes one; "
        "edits by hand apply at the next call.\n\n"
        "| Key | Default | |\n|---|---|---|\n" + "\n".join(rows) + "\n"
    )


PAGES = {Path(__file__).with_name("commands.md"): commands, Path(__file__).with_name("settings.md"): settings}

if __name__ == "__main__":
    for path, write in PAGES.items():
        path.write_text(write(), encoding="utf-8", newline="\n")
