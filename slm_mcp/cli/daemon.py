"""`slm daemon start|stop|status`. Any other command starts the daemon by itself."""

import os

from slm_hooks import link
from slm_mcp.cli.parser import Parser
from slm_mcp.cli.remote import show
from slm_mcp.client import Json


def status(home: str) -> Json:
    """A daemon runs only if it answers: its address file outlives a crash, and a process id proves nothing."""
    connection = link.dial(home, "ping")
    if connection is None:
        return {"running": False, "pid": None, "home": home}
    connection.close()
    with open(os.path.join(home, link.ADDRESS_FILE), encoding="ascii") as file:
        *_, pid, port = file.read().split()
    return {
        "running": True,
        "pid": int(pid),
        "home": home,
        "version": connection.version,
        "url": f"http://127.0.0.1:{port}",
        "token_file": os.path.join(home, link.TOKEN_FILE),
    }


def run(argv: list[str]) -> None:
    parser = Parser("daemon", "Start, stop or look at the background process.", "slm daemon status")
    parser.add_argument("action", choices=("start", "stop", "status"), nargs="?", default="status")
    arguments = parser.parse_args(argv[1:])
    home = link.data_folder()
    if arguments.action == "start":
        link.connect(home, "ping").close()
    elif arguments.action == "stop":
        link.stop(home)
    state = {"running": False, "pid": None, "home": home} if arguments.action == "stop" else status(home)
    if arguments.json:
        show(state)
    elif state["running"]:
        show(
            "Running as process {pid}, version {version}, at {url}\nThe token is in {token_file}".format(
                **state
            )
        )
    else:
        show("Stopped." if arguments.action == "stop" else "Not running. It starts when it is needed.")
