"""`slm chat`: the operation of that name, in a loop, with replies shown as they are written."""

import contextlib
import os
import sys
from collections.abc import Iterator

from slm_hooks import link
from slm_hooks.errors import SlmError
from slm_mcp.cli.parser import Parser
from slm_mcp.cli.remote import show
from slm_mcp.client import Client, Json
from slm_mcp.text.budget import printable

_HELP = 'Say "forget that" to take something back. /new starts a new chat, and /quit leaves.'


def run(argv: list[str]) -> None:
    parser = Parser("chat", f"Chat with the LLM, which remembers. {_HELP}", "slm chat")
    parser.add_argument(
        "message", nargs="?", help="Send this and leave. Without it, each line of input is sent."
    )
    parser.add_argument("--session", help="Continue the chat of this name, or start it.")
    parser.add_argument("--max-new-tokens", help="The longest reply.")
    options = parser.parse_args(argv[1:])
    client = Client(link.data_folder(), "cli")
    arguments = {"session": options.session or _new_session(), "max_new_tokens": options.max_new_tokens}
    if options.message is not None:
        _send(client, arguments | {"message": options.message}, as_json=options.json)
        return
    state = client.call("mode", {})["body"]
    if state["mode"] == "local":
        raise SlmError("chat needs an LLM, and none is turned on; run `slm mode llm`")
    if is_live := sys.stdin.isatty():
        print(f"{printable(state['model'])}, session {arguments['session']}. {_HELP}", file=sys.stderr)
    for line in _lines(is_live):
        if line == "/new":
            arguments["session"] = _new_session()
            continue
        try:
            _send(client, arguments | {"message": line}, as_json=options.json)
        except (SlmError, KeyboardInterrupt) as error:
            if not is_live:
                raise
            print(f"\nslm: {str(error) or 'stopped'}", file=sys.stderr)


def _new_session() -> str:
    return os.urandom(5).hex()


def _lines(is_live: bool) -> Iterator[str]:
    if is_live:
        with contextlib.suppress(ImportError):  # gives input() editing and history, but not on Windows
            import readline  # noqa: F401
    while True:
        try:
            line = input("> ") if is_live else (sys.stdin.buffer.readline() or b"/quit").decode("utf-8-sig")
        except EOFError:
            return
        except UnicodeDecodeError:
            raise SlmError("standard input is not UTF-8; convert it first") from None
        if (line := line.strip()) in ("/quit", "/exit"):
            return
        if line:
            yield line


def _send(client: Client, arguments: Json, *, as_json: bool) -> None:
    if as_json:
        show(client.call("chat", arguments)["body"])
        return
    body = client.call("chat", arguments, stream=lambda piece: print(printable(piece), end="", flush=True))[
        "body"
    ]
    print(flush=True)
    notes = [f"{name}: {', '.join(body[name])}" for name in ("saved", "recalled") if body[name]]
    if notes := notes + body["degraded"]:
        print(f"({'; '.join(notes)})", file=sys.stderr)
