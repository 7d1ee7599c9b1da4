"""`slm demo`: real commands against a scratch store, which is then removed."""

import os
import secrets
import shlex
import tempfile

from slm_hooks import link
from slm_mcp.cli import terminal
from slm_mcp.cli.parser import Parser
from slm_mcp.cli.remote import show
from slm_mcp.client import Client, Json

_NOTES = (
    ("decision", "We chose Postgres over MongoDB because orders need transactions."),
    ("fix", "Checkout tests hang when the payment mock is not started; run `make mocks` first."),
    ("preference", "Keep pull requests under 400 lines."),
)


def run(argv: list[str]) -> None:
    as_json = Parser("demo", "Show slm at work, in a scratch store.", "slm demo").parse_args(argv[1:]).json
    steps: list[Json] = []
    with tempfile.TemporaryDirectory(prefix="slm-demo-", ignore_cleanup_errors=True) as scratch:
        home = os.path.join(scratch, "data")
        client = Client(home, "cli", os.path.join(scratch, "shop"))

        def say(caption: str) -> None:
            if not as_json:
                show(f"\n# {caption}")

        def step(operation: str, name: str, value: str, **flags: str | int) -> None:
            options = [word for flag, given in flags.items() for word in (f"--{flag}", str(given))]
            command = shlex.join(["slm", operation, value, *options])
            reply = client.call(operation, {name: value, **flags}, as_text=not as_json)["body"]
            steps.append({"command": command, "reply": reply})
            if not as_json:
                show(f"$ {command}\n{reply}")

        try:
            with terminal.progress_bars() as progress:
                client.call("models fetch", {}, progress=progress)
            say("Save a few things.")
            for kind, text in _NOTES:
                step("remember", "text", text, kind=kind)
            say("Ask in other words.")
            step("recall", "query", "why are we on a relational database?", limit=1)
            step("recall", "query", "the checkout suite never finishes", limit=1)
            say("A correction wins.")
            step("remember", "text", "Staging listens on port 5432.", key="staging-port")
            step("remember", "text", "Staging listens on port 6432.", key="staging-port")
            step("recall", "query", "staging port", limit=1)
            say("Secrets never reach the disk.")
            step("remember", "text", f"Deploys need DEPLOY_TOKEN={secrets.token_urlsafe(24)}")
            step("recall", "query", "what do deploys need?", limit=1)
            say("Forgetting leaves no bytes behind.")
            step("forget", "ids", client.call("list", {"limit": 1})["body"]["memories"][0]["id"])
            say("That store is now removed. `slm install` connects your assistants to a lasting one.")
        finally:
            client.close()
            link.stop(home)
    if as_json:
        show({"steps": steps})
