"""The daemon's event loop, which serves HTTP and relayed MCP sessions. Operations run off it, in threads."""

import asyncio
import socket
import threading

import uvicorn

from slm_mcp.daemon import http, relayed
from slm_mcp.daemon.dispatch import Dispatcher
from slm_mcp.daemon.passes import Passes


class _Server(uvicorn.Server):
    async def main_loop(self) -> None:
        await asyncio.Event().wait()  # the original wakes ten times a second, to see whether it should exit


class Web:
    def __init__(self, dispatcher: Dispatcher, listener: socket.socket, token: str) -> None:
        self._dispatcher = dispatcher
        self._loop = asyncio.new_event_loop()
        self._port: int = listener.getsockname()[1]
        self._passes = Passes()
        app = http.build_app(dispatcher, token, self._port, self._passes)
        server = _Server(
            uvicorn.Config(app, log_config=None, access_log=False, proxy_headers=False, ws="none")
        )
        threading.Thread(
            target=self._loop.run_until_complete, args=(server.serve([listener]),), daemon=True
        ).start()

    def dashboard_link(self, folder: str) -> str:
        return f"http://127.0.0.1:{self._port}/#ticket={self._passes.issue(folder)}"

    def serve_relay(self, connection: socket.socket) -> None:
        """Returns when the session ends."""
        asyncio.run_coroutine_threadsafe(
            relayed.serve(self._dispatcher, connection.dup()), self._loop
        ).result()
