"""Small projects for the tests. A fixture holds several files, each after a line `=== path`."""

import re
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"


def fixture_files(name):
    parts = re.split(r"^=== (.*)\n", (FIXTURES / f"{name}.txt").read_text(encoding="utf-8"), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())


def names(uses):
    return sorted({use.symbol.qualified or use.symbol.path for use in uses})
