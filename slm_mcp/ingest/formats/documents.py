"""Markdown that people wrote. Rule files are cut into rules, other files into sections, and an ADR stays whole."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from slm_mcp.ingest.formats.source import Fields, Findings, Found, Source
from slm_mcp.store.trust import REPOSITORY
from slm_mcp.text import front_matter
from slm_mcp.text.redact import redact

MAX_BYTES = 1 << 20

_SUFFIXES = (".md", ".mdc", ".markdown", ".cursorrules")
_RULE_FILES = re.compile(
    r"(?:^|/)(?:(?:claude|agents|gemini)(?:\.\w+)?\.md|rules/.*)$|\.(?:mdc|cursorrules)$", re.I
)
_PASTED_MARKER = re.compile(r"^( *(?:[-*+]|#+|\d+\.))\xa0")  # web pages put a no-break space after it
_SECTION_CHARACTERS = 2000
_ADR_CHARACTERS = 20_000
_ADR_FIELD = re.compile(
    r"^[-*#> ]{0,8}(status|date)[*:]{0,3}(?::[* ]{0,3}|[*: ]{1,3}|\n\n)([^\n]{1,100})", re.I | re.M
)
_ADR_STATUSES = {"superseded": "superseded", "deprecated": "superseded", "rejected": "retracted"}


class Block(NamedTuple):
    line: int
    headings: tuple[str, ...]  # those that it stands under
    kind: str  # markdown-it's name; each item of a bullet list is a block
    text: str


def is_document(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


def is_text(path: Path) -> bool:
    """A `.txt` file is read as a document when it is named, but is not picked from a folder."""
    return is_document(path) or path.suffix.lower() == ".txt"


def read(source: Source) -> Findings:
    # Masked before it is cut up, since a private passage or a key may span several blocks.
    text, masked = redact(source.text(MAX_BYTES))
    front, body = front_matter.split(text)
    blocks = list(_blocks(body, text.count("\n") - body.count("\n") + 1))
    shared = {
        "source": REPOSITORY if source.in_project else None,
        "ref": source.name or None,
        "at": front.get("date"),
        "tags": front.get("tags"),
    }
    if decision := _decision(blocks, front):
        pieces = [(blocks[0].line, decision)]
    elif _RULE_FILES.search(source.name):
        pieces = [
            (line, {"text": rule, "kind": "convention"}) for line, rule in _rules(blocks, _scope(front))
        ]
    else:
        pieces = [(line, {"text": section}) for line, section in _sections(blocks)]
    for number, (line, fields) in enumerate(pieces):
        yield Found(line, shared | fields, 0 if number else masked)


def _blocks(body: str, first_line: int) -> Iterator[Block]:
    from markdown_it import MarkdownIt

    lines = [_PASTED_MARKER.sub(r"\1 ", line.rstrip()) for line in body.split("\n")]
    tokens = MarkdownIt().disable("inline").parse("\n".join(lines))
    headings: dict[str, str] = {}
    in_bullets = False
    for index, token in enumerate(tokens):
        kind = token.type.removesuffix("_open")
        if token.level == 0:
            in_bullets = kind == "bullet_list"
        if not token.map or token.level != int(in_bullets) or kind == "hr":
            continue
        text = "\n".join(lines[token.map[0] : token.map[1]]).strip("\n")
        if kind == "heading":
            title = " ".join(tokens[index + 1].content.split())[:200]
            headings = {tag: above for tag, above in headings.items() if tag < token.tag} | {token.tag: title}
            text = f"{'#' * int(token.tag[1])} {title}"
        if not (text.startswith("<!--") and text.endswith("-->")):
            yield Block(first_line + token.map[0], tuple(headings.values()), kind, text)


def _joined(blocks: list[Block]) -> str:
    pairs = zip([None, *blocks], blocks, strict=False)
    return "".join(
        ("\n" if before and before.kind == block.kind == "list_item" else "\n\n") + block.text
        for before, block in pairs
    ).strip()


def _decision(blocks: list[Block], front: Fields) -> Fields | None:
    """An architecture decision record, known by a status and a heading for the decision."""
    whole = _joined(blocks)
    decides = any(
        block.kind == "heading" and block.headings[-1].lower().startswith("decision") for block in blocks
    )
    if not decides or len(whole) > _ADR_CHARACTERS:
        return None
    stated = {name.lower(): value for name, value in reversed(_ADR_FIELD.findall(whole))} | front
    if "status" not in stated:
        return None
    status = next(iter(re.findall("[a-z]+", str(stated["status"]).lower())), "")
    return {
        "text": whole,
        "kind": "note" if status in ("proposed", "draft") else "decision",
        "status": _ADR_STATUSES.get(status),
        "at": stated.get("date"),
    }


def _scope(front: Fields) -> str:
    """The files that a Cursor or Claude Code rule is limited to."""
    globs = None if front.get("alwaysApply") is True else front.get("globs") or front.get("paths")
    listed = ", ".join(map(str, globs)) if isinstance(globs, list) else globs
    return f" (for {str(listed)[:200]})" if listed else ""


def _rules(blocks: list[Block], scope: str) -> Iterator[tuple[int, str]]:
    """Each bullet and each paragraph, with its heading, the line that introduces it and the code that follows."""
    groups: list[list[Block]] = []
    lead: list[Block] = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        follows = before is not None and before.kind != "heading"
        if block.kind == "list_item":
            if before and before.kind != "list_item":
                introduces = before.kind == "paragraph" and before.text.rstrip("*").endswith((":", "："))
                lead = groups.pop() if introduces and len(before.text) <= 200 else []
            groups.append([*lead, block])
        elif block.kind == "paragraph" or (block.kind != "heading" and not follows):
            groups.append([block])
        elif block.kind != "heading":
            groups[-1].append(block)
    for group in groups:
        texts = [_unmarked(block.text) if block.kind == "list_item" else block.text for block in group]
        headings = group[0].headings
        topic = " / ".join(title for title in headings[-2:] if not title.lower().endswith(".md"))
        label = f"{topic}{scope}".strip()
        if text := "\n".join(texts).strip():
            yield group[-1].line, f"{label}:\n{text}" if label else text


def _unmarked(item: str) -> str:
    return item.lstrip()[1:].lstrip()


def _sections(blocks: list[Block]) -> Iterator[tuple[int, str]]:
    """What stands under each heading, in pieces of a size that can be shown whole."""
    groups: list[list[Block]] = []
    size = _SECTION_CHARACTERS
    for block in blocks:
        if block.kind == "heading":
            size = _SECTION_CHARACTERS
            continue
        size += len(block.text)
        if size > _SECTION_CHARACTERS:
            groups.append([])
            size = len(block.text)
        groups[-1].append(block)
    for group in groups:
        yield group[0].line, f"{' / '.join(group[0].headings)}\n{_joined(group)}"
