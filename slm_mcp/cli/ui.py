"""`slm ui`: open the dashboard."""

import contextlib
import json
import os
import sys
import webbrowser
from pathlib import Path

from slm_hooks import link
from slm_hooks.errors import SlmError
from slm_mcp.cli.main import LOCAL
from slm_mcp.cli.parser import Parser
from slm_mcp.cli.remote import show
from slm_mcp.client import origin


def _address(home: str) -> str:
    with contextlib.closing(link.connect(home, "ticket")) as connection:
        connection.send(json.dumps(origin()["folder"]).encode() + b"\n")
        if not (address := connection.line().decode().strip()):
            raise SlmError(f"the daemon gave no link; see daemon.log in {home}")
    return address


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser, which cannot run the page."""
    return sys.platform in ("win32", "darwin") or bool(
        {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ)
    )


def _open(home: str, address: str) -> None:
    """By way of a private file: other users can read a browser's arguments, and could use the ticket first."""
    page = Path(home, "open.html")
    page.touch(0o600)
    page.write_text(
        f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">\n', encoding="utf-8"
    )
    webbrowser.open(page.as_uri())


def run(argv: list[str]) -> None:
    parser = Parser("ui", LOCAL["ui"][1], "slm ui")
    parser.add_argument("--no-open", action="store_true", help="Only print the link.")
    options = parser.parse_args(argv[1:])
    home = link.data_folder()
    address = _address(home)
    if options.json:
        show({"url": address})
    elif options.no_open or not _has_screen():
        show(f"Open this link, which works once:\n  {address}")
    else:
        show(f"Opening the dashboard. If it does not appear, use this link, which works once:\n  {address}")
        _open(home, address)
