"""Telling a merge conflict that git left in a file from a note that quotes one."""

import re

from slm_hooks.errors import SlmError
from slm_mcp.store.memories import fingerprint

# A row of equals signs is left out, since it also underlines a heading.
_MARKER = re.compile(r"^(?:<{7,}(?: |$)|(?:>{7,}|\|{7,}) )", re.MULTILINE)


def check(text: str) -> str:
    """The value of a file's `check` field, which shows that its text is still as slm wrote it."""
    return f"c{fingerprint(text) % (1 << 32):08x}"


def has_markers(text: str) -> bool:
    return _MARKER.search(text) is not None


def refuse_conflict(file: str, text: str = "", stated_check: object = None) -> None:
    """Raise if the file has conflict markers, other than in a `text` that its check vouches for."""
    if has_markers(file) and (stated_check != check(text) or has_markers(file.replace(text, "", 1))):
        raise SlmError("it has a merge conflict")
