import pytest

from tests.sessions.writers import ClaudeCode, Codex, Gemini


@pytest.mark.parametrize("writer", [ClaudeCode, Codex, Gemini])
def test_repeated_commands_reach_the_next_briefing_until_dismissed(slm, talk, writer):
    first = talk(writer)
    first.user("Get the suite green")
    for _ in range(7):
        first.run("npm test", "npm: command not found", code=127)
        first.run("pnpm test")
    first.fire("SessionEnd")
    briefing = talk().fire("SessionStart", source="startup")
    assert "Test command: use `pnpm test` (7 of the last 7 times)" in briefing
    assert "use npm" not in briefing
    for pattern in slm("patterns").patterns:
        slm("patterns dismiss", id=pattern.id)
    assert "Habits" not in talk().fire("SessionStart", source="startup")


def test_a_damaged_learning_file_stops_nothing_else(slm, talk):
    (slm.home / "learning.db").write_bytes(b"not a database" * 100)
    note = slm("remember", text="Releases are cut on Thursdays", pin=True)
    first = talk()
    first.user("Run the tests")
    first.run("pnpm test")
    first.fire("SessionEnd")
    assert note.id in talk().fire("SessionStart", source="startup")
    assert slm("recall", query="when are releases cut?").results[0].id == note.id
    assert slm("forget", ids=[note.id]).erased == [note.id]
    slm.settle()
    assert "learning.db is damaged" in slm("status").warnings[0]
