"""Markdown's front matter: `name: value` lines between two `---` lines.

What is written is YAML with JSON values. What is read need not be YAML: Cursor's `globs: *.ts` is not.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

_FIELD = re.compile(r"([A-Za-z_][\w-]*):(?:[ \t](.*))?")
_BARE = re.compile(r"[a-z][a-z0-9_-]*|\d{4}-\d\d-\d\d(?:T[\d:.]+Z)?")
_YAML_WORDS = frozenset({"true", "false", "null", "yes", "no", "on", "off"})


def join(fields: Mapping[str, Any], body: str) -> str:
    listed = "".join(f"{name}: {_written(value)}\n" for name, value in fields.items())
    return f"---\n{listed}---\n{body}\n"


def _written(value: Any) -> str:
    if isinstance(value, str) and _BARE.fullmatch(value) and value not in _YAML_WORDS:
        return value
    return json.dumps(value, ensure_ascii=False)


def split(text: str) -> tuple[dict[str, Any], str]:
    """The fields that have a value, and the rest. Nested mappings are passed over. Lines end in LF."""
    lines = text.lstrip().split("\n")
    rules = [number for number, line in enumerate(lines) if line.rstrip() == "---"][:2]
    if len(rules) < 2 or rules[0] != 0:
        return {}, text
    fields: dict[str, Any] = {}
    name = ""
    for line in (line.rstrip() for line in lines[1 : rules[1]]):
        if field := _FIELD.fullmatch(line):
            name = field[1]
            fields[name] = _value(field[2] or "") if field[2] else []
        elif name and line.lstrip().startswith("- ") and isinstance(fields[name], list):
            fields[name].append(_value(line.lstrip()[2:]))
        elif not name and line and not line.startswith("#"):
            return {}, text  # prose between two horizontal rules
    kept = {name: value for name, value in fields.items() if value not in (None, [])}
    return kept, "\n".join(lines[rules[1] + 1 :])


def _value(written: str) -> Any:
    written = written.strip()
    try:
        return json.loads(written)
    except ValueError, RecursionError:
        if written.startswith("[") and written.endswith("]"):
            return [item.strip().strip("\"'") for item in written[1:-1].split(",")]
        return written[1:-1] if written[:1] == written[-1:] == "'" else written
