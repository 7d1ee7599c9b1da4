"""How a browser comes to be trusted without ever seeing the lasting token.

`slm ui` gets a ticket, which works once and briefly, so that a copy in the browser's history is worthless. The page
trades it for a key. Keys end with the daemon: whoever takes over its port afterwards learns nothing of use.
"""

import hashlib
import secrets
import time
from collections.abc import Callable

TICKET_SECONDS = 300


def _digest(secret: str) -> bytes:
    """What is looked up in place of a secret, so that the time taken says nothing of it."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()


class Passes:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._tickets: dict[bytes, tuple[float, str | None]] = {}
        self._keys: set[bytes] = set()

    def issue(self, folder: str | None) -> str:
        ticket = secrets.token_urlsafe(24)
        self._tickets[_digest(ticket)] = (self._clock() + TICKET_SECONDS, folder)
        return ticket

    def redeem(self, ticket: str) -> tuple[str, str | None] | None:
        """A new key, and the folder for which the ticket was issued."""
        expiry, folder = self._tickets.pop(_digest(ticket), (0.0, None))
        if self._clock() >= expiry:
            return None
        key = secrets.token_urlsafe(32)
        self._keys.add(_digest(key))
        return key, folder

    def admits(self, key: str) -> bool:
        return _digest(key) in self._keys
