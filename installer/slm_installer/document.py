"""A settings file's content, edited as text and checked against the same edits made to its data."""

import codecs
import json
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from slm_installer.errors import InstallError
from slm_installer.jsonc import Json, Keys
from slm_installer.toml import Toml

Syntax = Json | Toml
JSON = Json()
JSON_WITH_COMMENTS = Json(comments=True)
JSONC = Json(comments=True, trailing_commas=True)
TOML = Toml()


class Document:
    def __init__(self, path: Path, syntax: Syntax, content: bytes) -> None:
        self.path = path
        self._syntax = syntax
        self._bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        self._crlf = content.count(b"\r\n") == content.count(b"\n") > 0
        try:
            text = content.decode("utf-8-sig")
            self._text = text.replace("\r\n", "\n") if self._crlf else text
            self.data = syntax.parse(self._text)
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise self.refusal(f"line {line} is not UTF-8") from error
        except json.JSONDecodeError as error:
            raise self.refusal(f"line {error.lineno}, column {error.colno}: {error.msg}") from error
        except (ValueError, RecursionError) as error:
            raise self.refusal(str(error)) from error
        self.get((), dict)

    def refusal(self, cause: str) -> InstallError:
        return InstallError(f"{self.path} was left as it is ({cause}); correct it and run this again")

    def content(self) -> bytes:
        text = self._text.replace("\n", "\r\n") if self._crlf else self._text
        return self._bom + text.encode("utf-8")

    def find(self, keys: Keys) -> Any:
        """The value at `keys`, or None."""
        return _dig(self.data, keys)

    def get[Container: (dict[str, Any], list[Any])](self, keys: Keys, kind: type[Container]) -> Container:
        """The table or list at `keys`, empty if absent. A value of another kind is not ours to replace."""
        if keys and isinstance(keys[-1], str):
            self.get(keys[:-1], dict)
        value = self.find(keys)
        if isinstance(value, kind):
            return value
        if value is None and keys:
            return kind()
        where = ".".join(map(str, keys)) or "its content"
        raise self.refusal(f"{where} is not {'a list' if kind is list else 'an object'}")

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, creating its parents. The index just past the end of a list appends."""
        parent, key = self.find(keys[:-1]), keys[-1]
        if parent is None:
            self.put(keys[:-1], [value] if isinstance(key, int) else {key: value})
        elif self.find(keys) != value:
            edited = self._syntax.put(self._text, keys, value)
            if key == len(parent):
                parent.append(value)
            else:
                parent[key] = value
            self._accept(edited, keys)

    def delete(self, keys: Keys) -> None:
        edited = self._syntax.delete(self._text, keys)
        del self.find(keys[:-1])[keys[-1]]
        self._accept(edited, keys)

    def is_vacant(self, keys: Keys) -> bool:
        """Whether the container at `keys` holds nothing at all, not even a comment."""
        return self.find(keys) in ({}, []) and not self._syntax.has_comments(self._text, keys)

    def _accept(self, edited: str, keys: Keys) -> None:
        """Keep an edit only if the new text means what it should."""
        problem = self.refusal(
            f"{'.'.join(map(str, keys))} is written in a form that cannot be edited safely"
        )
        try:
            data = self._syntax.parse(edited)
        except ValueError as error:
            raise problem from error
        for depth in range(len(keys) - 1, 0, -1):
            # A TOML table without a header of its own ends with its last key.
            if self.find(keys[:depth]) == {} and _dig(data, keys[:depth]) is None:
                del self.find(keys[: depth - 1])[keys[depth - 1]]
        if data != self.data:
            raise problem
        self._text, self.data = edited, data


def _dig(data: Any, keys: Keys) -> Any:
    try:
        return reduce(getitem, keys, data)
    except LookupError, TypeError:
        return None
