"""The Markdown export: one section a memory, to be read by people and read back without loss."""

import json
import re
from collections.abc import Iterable

from slm_hooks.errors import SlmError
from slm_mcp.ingest.formats.source import Findings, Found, Source
from slm_mcp.ingest.lines import Line
from slm_mcp.text.controls import escaped

MARK = "<!-- slm export -->"

_OPEN, _CLOSE = "<!-- slm ", " -->"
_TICKS = re.compile("`{3,}")


def write(lines: Iterable[Line]) -> str:
    return "\n\n".join([MARK, "# Memories", *map(_section, lines)])


def _section(line: Line) -> str:
    """The text is fenced, so that it can pass neither for HTML nor for another memory."""
    fields = line.written()
    if (
        escaped(line.text) == line.text
    ):  # else the fenced text is only for the eye, with its controls spelt out
        del fields["text"]
    hidden = json.dumps(fields, ensure_ascii=False).replace(">", "\\u003e")
    labels = [
        line.kind,
        "global" * line.is_global,
        "pinned" * line.pinned,
        line.status * (line.status != "active"),
    ]
    fence = max(_TICKS.findall(line.text), default="``") + "`"
    heading = f"## {line.at:%Y-%m-%d} {', '.join(filter(None, labels))} ({line.id})"
    return escaped(f"{heading}\n{_OPEN}{hidden}{_CLOSE}\n{fence}\n{line.text}\n{fence}")


def read(source: Source) -> Findings:
    lines = enumerate(source.text().split("\n"), 1)
    for number, line in lines:
        if not line.startswith(_OPEN + "{"):
            continue
        fence = next((text.strip() for _, text in lines if text.strip()), "")
        if not _TICKS.fullmatch(fence):
            yield Found(number, SlmError("a fenced block with the text must follow it"))
            continue
        body = []
        for _, text in lines:
            if text.strip() == fence:
                break
            body.append(text)
        else:
            yield Found(number, SlmError("the file ends inside its text; export it again"))
            return
        try:
            fields = json.loads(line.rstrip().removeprefix(_OPEN).removesuffix(_CLOSE))
        except ValueError, RecursionError:
            yield Found(number, SlmError("the comment is no longer JSON; export it again"))
        else:
            yield Found(number, {"text": "\n".join(body)} | fields)
