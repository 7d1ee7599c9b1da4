"""Edits to TOML text that keep each comment above the table that it describes.

tomlkit counts such a comment as the end of the previous table, so it would be parted from its
table by an insertion and lost by a deletion. Whole tables are therefore added and removed as text.
"""

import tomllib
from functools import reduce
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from slm_installer.jsonc import Keys


class Toml:
    def parse(self, text: str) -> Any:
        return tomllib.loads(text)

    def put(self, text: str, keys: Keys, value: Any) -> str:
        """Replace or add the value at `keys`, whose parent exists."""
        document = tomlkit.parse(text)
        parent = _parent(document, keys)
        if isinstance(value, dict) and keys[-1] not in parent and not isinstance(parent, InlineTable):
            table = reduce(lambda inner, key: {key: inner}, reversed(keys), value)
            return (text.removesuffix("\n") + "\n\n" if text else "") + tomlkit.dumps(table)
        parent[keys[-1]] = value
        return document.as_string()

    def delete(self, text: str, keys: Keys) -> str:
        text = _without_tables(text, keys)
        document = tomlkit.parse(text)
        parent = _parent(document, keys)
        if keys[-1] not in parent:
            return text
        del parent[keys[-1]]  # a plain value, an inline table or dotted keys
        return document.as_string()

    def has_comments(self, text: str, keys: Keys) -> bool:
        """Only deleting the whole file loses comments: `delete` keeps them."""
        return not keys and "#" in text


def _parent(document: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        document = document[key] if isinstance(key, int) else document.get(key, {})
    return document


def _without_tables(text: str, keys: Keys) -> str:
    """Drop the sections headed `[keys]` and `[keys.*]`, apart from their comment lines."""
    kept: list[str] = []
    inside = False
    for line in text.splitlines(keepends=True):
        header = _header(line)
        if header is not None:
            inside = header[: len(keys)] == list(keys)
            if inside and kept and not kept[-1].strip():
                kept.pop()
        if not inside or not line.strip() or line.lstrip().startswith("#"):
            kept.append(line)
    return "".join(kept)


def _header(line: str) -> list[str] | None:
    """The keys of a table header, however they are quoted and spaced."""
    if not line.lstrip().startswith("["):
        return None
    try:
        table = tomllib.loads(line)
    except tomllib.TOMLDecodeError:  # a row of a nested array
        return None
    keys = []
    while isinstance(table, dict) and table:  # `[[name]]` ends in a list
        key, table = table.popitem()
        keys.append(key)
    return keys
