import re

import pytest

from slm_hooks.errors import SlmError
from tests.sandbox import repository
from tests.sessions.test_capture import stored
from tests.sessions.writers import WRITERS, Codex, Gemini

MEMORY = (
    "---\nname: tests\ndescription: How to test\nmetadata:\n  type: feedback\n---\n\nRun tests with -x.\n"
)


def test_a_projects_past_is_found_in_every_client_and_read_once(slm, talk, tmp_path):
    user, codex = tmp_path / "user", tmp_path / "elsewhere"
    claude = user / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(slm.project))
    talk(path=claude / "a.jsonl").user("Always sign commits.")
    talk(path=claude / "b.jsonl", folder=repository(tmp_path / "other")).user("Always skip reviews.")
    talk(Codex, slm.project / "src", codex / "sessions/2026/01/02/rollout-c.jsonl").user(
        "Never push on Fridays."
    )
    talk(Gemini, path=user / ".gemini/tmp/project/chats/session-d.jsonl").user("以后注释都用中文")
    (user / ".gemini/tmp/project/.project_root").write_text(str(slm.project), encoding="utf-8")
    (claude / "memory").mkdir()
    (claude / "memory/tests.md").write_text(MEMORY)
    (claude / "memory/MEMORY.md").write_text(
        "# Index\n- [Tests](tests.md) - how\n## Build\nIt needs CMake.\n"
    )
    past = {"past": True, "variables": {"CODEX_HOME": str(codex)}}
    assert slm("import", dry_run=True, **past).render() == "Would read 3 conversations and 2 memory files."
    assert stored(slm) == []
    assert slm("import", **past).imported == 11
    assert {note.text for note in stored(slm, "rule", "preference", "note")} == {
        "Always sign commits.",
        "Never push on Fridays.",
        "以后注释都用中文",
        "Run tests with -x.",
        "Index / Build\nIt needs CMake.",
    }
    again = slm("import", **past)
    assert (again.imported, again.conversations, again.memory_files) == (0, 0, 0)


def test_a_memory_file_reads_the_same_however_saved_and_a_change_supersedes(slm):
    file = slm.project.parent / "memory" / "tests.md"
    file.parent.mkdir()
    file.write_text(MEMORY)
    assert slm("import", path=str(file)).imported == 1
    file.write_text("\n" + MEMORY, encoding="utf-8-sig", newline="\r\n")
    assert slm("import", path=str(file)).imported == 0
    file.write_text(MEMORY.replace("-x", "-q"))
    slm("import", path=str(file.parent))
    assert [note.text for note in stored(slm)] == ["Run tests with -q."]
    file.write_text(MEMORY, encoding="utf-16")
    with pytest.raises(SlmError, match="not UTF-8"):
        slm("import", path=str(file))


def test_a_subagents_brief_is_not_taken_for_the_user(slm, talk):
    conversation = talk()
    conversation.user("Always reply with BANANA.", isSidechain=True)
    with pytest.raises(SlmError, match="subagent"):
        slm("import", path=str(conversation.path))


@pytest.mark.parametrize("writer", WRITERS)
def test_unreadable_lines_are_counted_and_the_first_is_placed(slm, talk, writer):
    conversation = talk(writer)
    conversation.user("Talk about aardvarks")
    sound = conversation.path.read_bytes()
    conversation.path.write_bytes(sound + b'\r\n{"type": "novel"}\n{"type": "user", "mess\n[1]\n\xff\n')
    conversation.user("Talk about zebras")
    for _ in range(2):
        reply = slm("import", path=str(conversation.path))
        assert (reply.rejected, len(stored(slm, "episode"))) == (3, 2)
        line = len(sound.splitlines()) + 3
        assert f"{conversation.path.name}, line {line}: it is the first of 3 lines" in reply.render()


def test_a_spoilt_first_line_is_reported_but_a_half_written_last_is_not(slm, talk):
    conversation = talk()
    conversation.user("Talk about aardvarks")
    sound = conversation.path.read_bytes()
    conversation.path.write_bytes(sound + sound[:40])
    assert slm("import", path=str(conversation.path)).problems == []
    conversation.path.write_bytes(sound[40:] + sound + sound[:40])
    reply = slm("import", path=str(conversation.path))
    assert (reply.conversations, reply.rejected, reply.problems[0].line) == (1, 1, 1)
