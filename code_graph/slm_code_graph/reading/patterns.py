"""The names that a binding pattern such as `(a, {b: c})` introduces, and the way to each."""

from collections.abc import Iterator

from tree_sitter import Node

from slm_code_graph.facts import Op
from slm_code_graph.reading.expressions import Expressions
from slm_code_graph.reading.grammar import children, select, text
from slm_code_graph.reading.scopes import Scope

MAX_STEPS = 6
# (operator, name, position, the enum variant that is taken apart)
Steps = tuple[tuple[int, str, int, Node | None], ...]


def targets(reader: Expressions, node: Node | None, steps: Steps = ()) -> Iterator[tuple[Node, Steps]]:
    """Yield each name or member that a pattern assigns to."""
    while node and (shape := reader.shapes.get(node.type, ("", ())))[0] == "pass":
        node = select(node, shape[1][0] if shape[1] else 0)
    if node is None or len(steps) > MAX_STEPS:
        return
    kind, parts = shape
    if kind in ("name", "bare", "member", "attribute"):
        yield node, steps
    elif kind == "several" and node.named_child_count == 1:
        yield from targets(reader, select(node, 0), steps)
    elif kind in ("tuple", "several", "list"):
        # Rust's `_` is not a named node, yet it takes up a position.
        items = [
            child for child in node.children if child.type == "_" or (child.is_named and not child.is_extra)
        ]
        for position, child in enumerate(items):
            yield from targets(reader, child, (*steps, (Op.ITEM, "", position, None)))
    elif kind == "variant":
        variant, *items = children(node)
        unwraps = text(variant) in ("Some", "Ok")
        for position, child in enumerate(items):
            step = (Op.ELEMENT, "", 0, None) if unwraps else (Op.PARAMETER, "", position, variant)
            yield from targets(reader, child, (*steps, step))
    elif kind == "fields":
        for child in children(node)[1 if parts else 0 :]:
            entry, selectors = reader.shapes.get(child.type, ("", ()))
            key, value = [select(child, s) for s in selectors] if entry == "entry" else (child, child)
            if key and not key.child_count:
                yield from targets(reader, value or key, (*steps, (Op.MEMBER, text(key), 0, None)))


def follow(reader: Expressions, value: int, steps: Steps, scope: Scope) -> int:
    for op, name, position, variant in steps:
        value = reader.wrap(op, reader.convert(variant, scope) if variant else value, name, position)
    return value
