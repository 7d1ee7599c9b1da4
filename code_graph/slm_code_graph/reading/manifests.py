"""Manifests, read for one thing: the names by which the project's own modules are imported."""

import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from slm_code_graph.facts import Expression, Facts, Op
from slm_code_graph.languages import MANIFEST
from slm_code_graph.layout import folder_of

_GO_MODULE = re.compile(r'^module[ \t]+"?([^\s"]+)', re.MULTILINE)
_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_TRAILING_COMMA = re.compile(r",(?=\s*+[}\]])")


def read_manifest(path: str, source: bytes) -> Facts:
    """Raises ValueError if the manifest is malformed."""
    expressions: list[Expression] = [(Op.UNKNOWN, "", 0, ())]
    bindings = {}
    for space, name, target in _aliases(path, source.decode()):
        bindings[space, name] = len(expressions)
        expressions.append((Op.SPACE, target, 0, ()))
    return Facts(path, MANIFEST, expressions, {}, bindings, [], [])


def _aliases(path: str, content: str) -> Iterator[tuple[str, str, str]]:
    folder = folder_of(path)
    if path.endswith("go.mod"):
        yield from (("go::", name, f"go:{folder}") for name in _GO_MODULE.findall(content))
    elif path.endswith("Cargo.toml"):
        cargo = tomllib.loads(content)
        if name := _get(cargo, str, "lib", "name") or _get(cargo, str, "package", "name"):
            yield "rust::", name.replace("-", "_"), f"rust:{posixpath.join(folder, 'src')}"
    elif path.endswith("package.json"):
        if name := _get(json.loads(content), str, "name"):
            yield "js::", name, folder
    else:
        config = json.loads(_TRAILING_COMMA.sub("", _COMMENT.sub(r"\1", content)))
        base = _get(config, str, "compilerOptions", "baseUrl")
        if base:
            yield f"js::{folder}/", "*", posixpath.join(folder, base, "*")
        for pattern, targets in _get(config, dict, "compilerOptions", "paths").items():
            if isinstance(targets, list) and targets and isinstance(targets[0], str):
                yield f"js::{folder}/", pattern, posixpath.join(folder, base, targets[0])


def _get(data: Any, kind: type, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, kind) else kind()
