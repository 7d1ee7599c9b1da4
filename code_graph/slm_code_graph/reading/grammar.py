"""Parsing and querying with tree-sitter. A grammar is loaded when its first file is met."""

import re
from functools import cache
from importlib import import_module

import tree_sitter
from tree_sitter import Node

from slm_code_graph import languages

MAX_NESTING = 400  # in syntax nodes; the cost of a query grows with depth

Captures = dict[str, list[Node]]


@cache
def _compiled(name: str) -> tuple[tree_sitter.Language, tree_sitter.Query]:
    language = languages.load(name)
    module, _, function = language.grammar.partition(":")
    grammar = tree_sitter.Language(getattr(import_module(module), function)())
    texts = [(languages.FOLDER / f"{part}.scm").read_text(encoding="utf-8") for part in language.queries]
    return grammar, tree_sitter.Query(grammar, "\n".join(texts))


def parse(language: languages.Language, source: bytes) -> Node:
    if language.blank:
        source = re.sub(language.blank.encode(), _blank_last_group, source)
    return tree_sitter.Parser(_compiled(language.name)[0]).parse(source).root_node


def _blank_last_group(match: re.Match[bytes]) -> bytes:
    hidden = len(match[match.lastindex or 0])
    return match[0][:-hidden] + b" " * hidden


def matches(language: languages.Language, root: Node) -> list[tuple[int, Captures]]:
    cursor = tree_sitter.QueryCursor(_compiled(language.name)[1])
    cursor.set_max_start_depth(MAX_NESTING)
    return cursor.matches(root)


def text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def children(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


def select(node: Node, selector: str | int) -> Node | None:
    """A child by field name, or by position among the named children."""
    if isinstance(selector, str):
        return node.child_by_field_name(selector)
    named = children(node)
    return named[selector] if -len(named) <= selector < len(named) else None


@cache
def shapes(name: str) -> dict[str, tuple[str, tuple[str | int, ...]]]:
    """For each node type, the name of its shape and the selectors of its parts."""
    parsed = {}
    for node_type, description in languages.load(name).shapes.items():
        shape, *parts = description.split()
        parsed[node_type] = shape, tuple(int(p) if p.lstrip("-").isdigit() else p for p in parts)
    return parsed
