"""Importing documents again, after files have been deleted or renamed."""

import shutil
from pathlib import Path

import pytest

from slm_hooks.errors import SlmError


@pytest.fixture(params=["inside the project", "outside it"])
def rules(request, slm, tmp_path):
    folder = (slm.project if request.param == "inside the project" else tmp_path) / "rules"
    folder.mkdir()
    (folder / "style.md").write_text("- Use tabs\n- Be brief\n")
    (folder / "tools.md").write_text("- Use npm\n")
    assert again(slm, folder).imported == 3
    return folder


def again(slm, path):
    return slm("import", path=str(path))


def in_force(slm):
    return sorted(entry.text for entry in slm("list").memories)


ALL = ["Be brief", "Use npm", "Use tabs"]


def test_a_deleted_file_is_retired_and_returns_with_it(slm, rules):
    (rules / "tools.md").unlink()
    assert (again(slm, rules).retired, in_force(slm)) == (1, ["Be brief", "Use tabs"])
    (rules / "tools.md").write_text("- Use npm\n")
    assert (again(slm, rules).imported, in_force(slm)) == (0, ALL)


def test_an_edited_file_retires_what_it_no_longer_says(slm, rules):
    (rules / "style.md").write_text("- Use tabs\n")
    assert (again(slm, rules).retired, in_force(slm)) == (1, ["Use npm", "Use tabs"])


@pytest.mark.parametrize("is_left_empty", [True, False])
def test_a_folder_that_is_empty_or_gone(slm, rules, is_left_empty):
    shutil.rmtree(rules)
    if is_left_empty:
        rules.mkdir()
    assert (again(slm, rules).retired, in_force(slm)) == (3, [])
    with pytest.raises(SlmError, match="holds no Markdown" if is_left_empty else "not a file or a folder"):
        again(slm, rules)


@pytest.mark.parametrize("given", ["", "new.md"], ids=["its folder", "the file alone"])
def test_a_renamed_file_keeps_its_notes_with_their_pins_and_retractions(slm, rules, given):
    ids = {entry.text: entry.id for entry in slm("list").memories}
    slm("pin", id=ids["Use tabs"])
    slm("retract", id=ids["Be brief"])
    (rules / "style.md").rename(rules / "new.md")
    reply = again(slm, rules / given)
    assert (reply.imported, reply.retired, in_force(slm)) == (0, 0, ["Use npm", "Use tabs"])
    [pinned] = slm("list", pinned=True).memories
    assert (pinned.id, Path(pinned.ref).name) == (ids["Use tabs"], "new.md")


def test_a_file_that_is_renamed_edited_and_linked_to(slm):
    (slm.project / "CLAUDE.md").write_text("- Use npm\n- Be brief\n")
    again(slm, "CLAUDE.md")
    (slm.project / "CLAUDE.md").unlink()
    (slm.project / "AGENTS.md").write_text("- Use pnpm\n- Be brief\n")
    (slm.project / "CLAUDE.md").symlink_to("AGENTS.md")
    again(slm, "AGENTS.md")
    assert in_force(slm) == ["Be brief", "Use pnpm"]


def test_an_unreadable_file_keeps_its_notes(slm, rules, monkeypatch):
    def refuse(path, *arguments, real=Path.open, **options):
        if path.name == "tools.md":
            raise PermissionError(13, "Permission denied")
        return real(path, *arguments, **options)

    (rules / "style.md").write_bytes(b"- caf\xe9")
    (rules / "more.md").write_text("- Write tests\n")
    monkeypatch.setattr(Path, "open", refuse)
    reply = again(slm, rules)
    assert (reply.rejected, in_force(slm)) == (2, [*ALL, "Write tests"])


def test_other_notes_are_left_alone(slm):
    files = {
        "CLAUDE.local.md": "Ignored",
        ".slm/a.md": "Team",
        "docs-old/AGENTS.md": "Sibling",
        "docs/AGENTS.md": "Kept",
    }
    for name, text in (files | {".gitignore": "*.local.md"}).items():
        (slm.project / name).parent.mkdir(exist_ok=True)
        (slm.project / name).write_text(text)
    again(slm, "CLAUDE.local.md")
    slm.load([{"text": "Line", "ref": str(slm.project.parent / "m1")}])
    assert again(slm, ".").retired == 0
    shutil.rmtree(slm.project / "docs-old")
    assert again(slm, "docs").retired == 0
    assert in_force(slm) == ["Ignored", "Kept", "Line", "Sibling", "Team"]
