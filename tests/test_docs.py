import os
import re
from pathlib import Path

import pytest

from docs.generate import PAGES

ROOT = Path(__file__).parent.parent
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_reference_is_current(path):
    assert path.read_text(encoding="utf-8") == PAGES[path](), "run python docs/generate.py"


@pytest.mark.parametrize("page", MANUAL, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_python_example_runs(box, monkeypatch):
    monkeypatch.setattr(os, "environ", box.env)
    monkeypatch.chdir(box.project)
    page = (ROOT / "docs" / "interfaces.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert "erase" in [change["action"] for change in box.json("audit", "--last", 3)["changes"]]
