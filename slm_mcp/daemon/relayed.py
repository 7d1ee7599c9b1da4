"""The `mcp` service: one editor's stdio session, arriving through `slm mcp`."""

import asyncio
import contextlib
import json
import socket
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any, cast
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from slm_mcp.checkouts import locate
from slm_mcp.daemon.dispatch import MAX_REQUEST, Dispatcher
from slm_mcp.daemon.tools import Context, build_server
from slm_mcp.operations.call import Sender

_ROOTS_SECONDS = 2.0


class _Lines:
    """A socket as the text file that the SDK's stdio transport expects, without its thread for each read."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def __aiter__(self) -> AsyncIterator[str]:
        with contextlib.suppress(ConnectionError):
            async for line in self._reader:
                yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        self._writer.write(text.encode())

    async def flush(self) -> None:
        with contextlib.suppress(ConnectionError):
            await self._writer.drain()


async def _workspace(context: Context) -> str | None:
    """The editor's first open folder, if it will say."""
    capabilities = context.session.client_capabilities
    if capabilities and capabilities.roots:
        with contextlib.suppress(MCPError), anyio.move_on_after(_ROOTS_SECONDS):
            for root in (await context.session.list_roots()).roots:
                return url2pathname(urlsplit(str(root.uri)).path)
    return None


async def serve(dispatcher: Dispatcher, connection: socket.socket) -> None:
    reader, writer = await asyncio.open_connection(sock=connection, limit=MAX_REQUEST)
    with contextlib.closing(writer):
        if not (introduction := await reader.readline()):
            return
        sender = Sender("mcp", **json.loads(introduction))
        in_project = locate(sender.folder) is not None

        async def sender_of(context: Context) -> Sender:
            # Some editors start their servers in the home folder, whatever is open.
            return sender if in_project else replace(sender, folder=await _workspace(context))

        server = build_server(dispatcher, sender_of)
        lines = cast(Any, _Lines(reader, writer))
        async with stdio_server(lines, lines) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
