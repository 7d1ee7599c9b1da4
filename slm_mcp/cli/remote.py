"""Commands that are operations. The daemon describes them, so that this process need not import the engine."""

import json
import os
import sys
from typing import Any

from slm_hooks import link
from slm_hooks.errors import SlmError
from slm_mcp.cli import parser, terminal
from slm_mcp.client import Client, Json
from slm_mcp.text.controls import escaped

_HELP = ("-h", "--help")
_VERBATIM = ("export", "code export", "config get")  # their replies are data


def run(argv: list[str], local: dict[str, str]) -> None:
    if argv[:1] == ["help"] or not argv:
        argv = [*argv[1:], "--help"]
    client = Client(link.data_folder(), "cli")
    options = argv[: argv.index("--")] if "--" in argv else argv
    words = [word for word in options if word != "--json"][:2]
    if any(word in _HELP for word in options):
        from slm_mcp.operations.catalogue import describe

        description = describe(words)
    else:
        description = client.describe(words)
    if "name" not in description:
        from slm_mcp.cli.overview import overview

        print(overview(description["commands"] | local, words))
        return
    rest = list(argv)
    for word in description["name"].split():
        rest.remove(word)
    arguments = vars(parser.for_operation(description).parse_args(rest))
    as_json, yes = arguments.pop("json"), arguments.pop("yes", False)
    for parameter in description["parameters"]:
        if (receiver := parameter["param"]["stdin"]) and arguments[parameter["name"]] == "-":
            arguments[receiver] = _standard_input()
        if names := parameter["param"]["environment"]:
            arguments[parameter["name"]] = {name: os.environ.get(name, "") for name in names}
    perform(client, description["name"], arguments, as_json=as_json, yes=yes)


def perform(client: Client, name: str, arguments: Json, *, as_json: bool = False, yes: bool = False) -> None:
    """Call an operation and print its reply. After a preview, ask and then call again."""
    with terminal.progress_bars() as progress:
        reply = client.call(name, arguments, as_text=not as_json, progress=progress)
    if not (as_json and yes and reply["question"]):
        show(reply["body"], verbatim=name in _VERBATIM)
    if reply["failure"]:
        raise SlmError(reply["failure"])
    if reply["question"]:
        question, follow_up = reply["question"]
        if yes or (not as_json and terminal.confirm(question)):
            kept = {option: value for option, value in arguments.items() if option == "all_projects"}
            perform(client, name, kept | follow_up, as_json=as_json, yes=yes)
        elif name == "forget" and arguments.get("ids"):  # a script must not take this for done
            raise SlmError("nothing was erased; answer yes, or add --yes")


def show(body: Any, *, verbatim: bool = False) -> None:
    if isinstance(body, str) and not verbatim and sys.stdout.isatty():
        body = terminal.for_terminal(body)
    if body != "":
        print(body if isinstance(body, str) else escaped(json.dumps(body, ensure_ascii=False)), flush=True)


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SlmError(f"standard input is not UTF-8 (byte {error.start}); convert it first") from None
