"""The daemon's life: its sockets, its greeting, and when it leaves. `slm_hooks.link` is the other end."""

import contextlib
import gc
import hmac
import json
import logging
import os
import secrets
import signal
import socket
import threading
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from slm_hooks.errors import SlmError
from slm_hooks.link import ADDRESS_FILE, GREETING_SECONDS, TOKEN_FILE
from slm_hooks.version import VERSION
from slm_mcp.config import DaemonSettings
from slm_mcp.daemon import calls, hooks, log, worker
from slm_mcp.daemon.dispatch import Dispatcher, Leaving
from slm_mcp.engine import Engine

if TYPE_CHECKING:
    from slm_mcp.daemon.web import Web

_DRAIN_SECONDS = 10.0
_WATCH_SECONDS = 5.0
_WEB_DELAY_SECONDS = 1.0  # importing the MCP SDK would slow the first call, unless that call needs it


class Daemon:
    def __init__(self, home: Path) -> None:
        log.start(home / "daemon.log")
        self._home = home
        self._engine = Engine(home)
        self._dispatcher = Dispatcher(self._engine)
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        try:
            self._http = socket.create_server(("127.0.0.1", self._settings().port))
        except OSError:
            self._http = socket.create_server(("127.0.0.1", 0))
        self._password, self._proof = secrets.token_hex(16), secrets.token_hex(16)
        self._stop = threading.Event()
        self._web: Web | None = None
        self._web_lock = threading.Lock()

    def run(self) -> None:
        """Serve until asked to stop, or idle for long enough, or the data folder is gone."""
        signal.signal(signal.SIGTERM, lambda *_: self._stop.set())
        threading.Thread(target=worker.run, args=(self._engine,), daemon=True).start()
        if not (self._home / TOKEN_FILE).exists():
            self._publish(TOKEN_FILE, secrets.token_urlsafe(32))
        port, http_port = self._listener.getsockname()[1], self._http.getsockname()[1]
        address = f"{port} {VERSION} {self._password} {self._proof} {os.getpid()} {http_port}\n"
        self._publish(ADDRESS_FILE, address)
        threading.Thread(target=self._accept, daemon=True).start()
        if not self._stop.wait(_WEB_DELAY_SECONDS):
            self._started_web()
        while not self._stop.wait(_WATCH_SECONDS) and self._is_wanted(address):
            pass
        if self._is_published(address):
            (self._home / ADDRESS_FILE).unlink()
        self._dispatcher.drain(_DRAIN_SECONDS)
        self._engine.close()

    def _settings(self) -> DaemonSettings:
        try:
            return self._engine.settings.daemon
        except SlmError:  # each call reports the broken file, which it can only do if the daemon runs
            return DaemonSettings()

    def _publish(self, name: str, text: str) -> None:
        draft = self._home / f"{name}.new"
        draft.write_text(text, encoding="ascii")
        os.replace(draft, self._home / name)

    def _is_published(self, address: str) -> bool:
        with contextlib.suppress(OSError):
            return (self._home / ADDRESS_FILE).read_text(encoding="ascii", errors="replace") == address
        return False

    def _is_wanted(self, address: str) -> bool:
        limit = self._settings().idle_minutes * 60
        return self._is_published(address) and not 0 < limit < self._dispatcher.idle_seconds

    def _started_web(self) -> Web:
        with self._web_lock:
            if self._web is None:
                from slm_mcp.daemon.web import Web

                token = (self._home / TOKEN_FILE).read_text(encoding="utf-8").strip()
                self._web = Web(self._dispatcher, self._http, token)
                gc.freeze()  # the last of the imports: what they made stays for life, and need not be searched
                gc.enable()
            return self._web

    def _accept(self) -> None:
        while True:
            try:
                connection, _ = self._listener.accept()
            except OSError:  # out of descriptors, most likely, which passes
                self._stop.wait(0.1)
            else:
                threading.Thread(target=self._greet, args=(connection,), daemon=True).start()

    def _greet(self, connection: socket.socket) -> None:
        with contextlib.suppress(OSError, Leaving), connection, connection.makefile("rb") as reader:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.settimeout(GREETING_SECONDS)
            password, _, service = reader.readline(200).strip().partition(b" ")
            if hmac.compare_digest(password, self._password.encode()):
                connection.settimeout(None)
                connection.sendall(self._proof.encode() + b"\n")
                try:
                    self._serve(service.decode(), connection, reader)
                except OSError, Leaving:
                    raise
                except Exception:
                    logging.getLogger(__name__).exception("a connection failed")

    def _serve(self, service: str, connection: socket.socket, reader: BinaryIO) -> None:
        if service == "call":
            calls.serve(self._dispatcher, connection, reader)
        elif service == "hook":
            hooks.serve(self._dispatcher, connection, reader)
        elif service == "mcp":
            self._started_web().serve_relay(connection)
        elif service == "ticket":
            with self._dispatcher.serving():
                link = self._started_web().dashboard_link(json.loads(reader.readline()))
            connection.sendall(link.encode() + b"\n")
        elif service == "stop":
            self._stop.set()
            threading.Event().wait()  # the connection closes with the process, which tells the client
