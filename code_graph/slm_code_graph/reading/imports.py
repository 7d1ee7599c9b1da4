"""Import statements, as the names that they bind."""

import re
from collections.abc import Iterator

from slm_code_graph.facts import WILDCARD, Op
from slm_code_graph.reading.expressions import Expressions
from slm_code_graph.reading.grammar import Captures, text
from slm_code_graph.reading.scopes import Scope

_TOKEN = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)|=>|\w+|[{},*=]", re.DOTALL)
_KEYWORDS = frozenset(["import", "use", "using", "static", "function", "const", "global", "namespace"])
_VERSION = re.compile(r"v\d+")


def by_module(reader: Expressions, captures: Captures) -> tuple[str | None, int, int]:
    """For an import that names a module: the name that it binds, its value, and the module."""
    module = reader.imported(captures["module"][0])
    alias = text(captures["as"][0]) if "as" in captures else None
    if "wildcard" in captures or alias == ".":
        return WILDCARD, module, module
    if "name" in captures:
        name = text(captures["name"][0])
        return alias or name, reader.make(Op.MEMBER, module, name=name), module
    if "default" in captures:
        default = reader.make(Op.MEMBER, module, name="default")
        return text(captures["default"][0]), reader.make(Op.FIRST, default, module), module
    if alias or "whole" not in captures:
        return alias, module, module
    specifier = reader.table[module][1]
    if reader.language.unit == "folder":  # Go names a package for its folder, short of a major version
        return ([p for p in specifier.split("/") if not _VERSION.fullmatch(p)] or [""])[-1], module, module
    first = specifier.partition(".")[0]
    return first, reader.make(Op.IMPORT, name=first), module


def by_path(reader: Expressions, statement: str, scope: Scope) -> Iterator[tuple[str, int]]:
    """For an import written as a tree of paths, `a.b.{c as d, e.*}`: each name and its value."""
    for path, alias in _paths(statement):
        if path[-1] in ("*", "_"):
            path, alias = path[:-1], WILDCARD
        elif path[-1] == "self":
            path = path[:-1]
        elif reader.language.imports_open and not alias:
            alias = WILDCARD
        if not path:
            continue
        if reader.language.unit != "file":
            value, rest = reader.space(f"{reader.language.family}:"), path
        elif path[0] in ("crate", "self", "super"):
            value, rest = reader.module_keyword(path[0], scope), path[1:]
        else:
            value, rest = reader.outer(path[0], scope.enclosing("namespace", "module") or scope), path[1:]
        for name in rest:
            value = reader.make(Op.MEMBER, value, name=name)
        yield alias or path[-1], value


def _paths(statement: str) -> Iterator[tuple[list[str], str]]:
    tokens = [token for token in _TOKEN.findall(statement) if not token.startswith("/")]
    while tokens and tokens[0] in _KEYWORDS:
        del tokens[0]
    prefixes: list[list[str]] = [[]]
    path: list[str] = []
    alias, renaming = "", False
    for token in [*tokens, ","]:
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = []
        elif token in ",}":
            if path and alias != "_":
                yield prefixes[-1] + path, alias
            path, alias, renaming = [], "", False
            if token == "}" and len(prefixes) > 1:
                prefixes.pop()
        elif token in ("as", "=>"):
            renaming = True
        elif token == "=":
            alias, path = "".join(path), []
        elif renaming:
            alias = token
        else:
            path.append(token)
