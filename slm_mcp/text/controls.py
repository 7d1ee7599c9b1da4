"""Spelling out control characters, where stored text must be printed without loss."""

import re

# Those that drive a terminal, break a line or reorder what is shown. Tabs and line feeds are harmless.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    """`text` with each control written as in JSON. Compact JSON therefore keeps its meaning."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
