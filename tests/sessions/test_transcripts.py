import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slm_mcp.sessions.transcripts import reader
from slm_mcp.sessions.transcripts.events import Turn
from slm_mcp.sessions.transcripts.reader import Transcript, identify
from tests.sessions.writers import WRITERS, ClaudeCode, Codex, Gemini


def outline(transcript):
    return [
        (event.speaker, event.text)
        if isinstance(event, Turn)
        else (event.action.kind, event.result.failed, event.action.after or event.result.output)
        for event, _ in transcript
    ]


def read(talk):
    return outline(Transcript(talk.path, talk.client))


def converse(talk):
    talk.user("修复 the import")
    talk.run("make", "fatal: no rule", 2)
    talk.edit("src/app.py", "jsn", "json")
    talk.assistant("It was misspelt.")
    talk.user("ok, thanks!")


EXPECTED = [
    ("user", "修复 the import"),
    ("run", True, "fatal: no rule"),
    ("edit", False, "json"),
    ("assistant", "It was misspelt."),
]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    "saved",
    [bytes, bytes.rstrip, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n")],
    ids=["clean", "no final newline", "windows"],
)
def test_every_client_reads_the_same(tmp_path, writer, saved):
    talk = writer(tmp_path / "t.jsonl", tmp_path)
    converse(talk)
    talk.path.write_bytes(saved(talk.path.read_bytes()))
    assert read(talk) == EXPECTED
    client, setting = identify(talk.path)
    assert (client, setting.conversation) == (talk.client, talk.id)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from([ClaudeCode, Codex]), st.lists(st.floats(0, 1), max_size=4))
def test_reading_in_pieces_loses_and_repeats_nothing(tmp_path_factory, writer, cuts):
    folder = tmp_path_factory.mktemp("pieces")
    talk = writer(folder / "t.jsonl", folder)
    converse(talk)
    data, offset, found = talk.path.read_bytes(), 0, []
    for share in [*sorted(cuts), 1]:
        talk.path.write_bytes(data[: int(len(data) * share)])
        transcript = Transcript(talk.path, talk.client, offset)
        found += outline(transcript)
        offset = transcript.offset
    assert found == EXPECTED


def test_what_claude_code_puts_in_the_users_mouth_is_left_out(tmp_path):
    talk = ClaudeCode(tmp_path / "t.jsonl", tmp_path)
    talk.user("Summary: always use tabs", isCompactSummary=True)
    talk.user("Skill text", isMeta=True)
    talk.user("A subagent's brief", isSidechain=True)
    talk.user("A job ended", origin={"kind": "task-notification"})
    talk.user("<task-notification>done</task-notification>")
    talk.user("<command-name>/clear</command-name>\n<command-args></command-args>")
    talk.user("[Request interrupted by user]")
    talk.write(type="attachment", attachment={"type": "hook_additional_context", "content": ["recalled"]})
    talk.user("<slm-memory>recalled</slm-memory>Why <b>bold</b>?<system-reminder>cut off")
    talk.write(
        type="attachment",
        uuid="q",
        attachment={"type": "queued_command", "commandMode": "prompt", "prompt": "Use tabs"},
    )
    assert read(talk) == [("user", "Why <b>bold</b>?"), ("user", "Use tabs")]


def test_repository_text_sent_under_the_users_role_is_left_out(tmp_path):
    codex = Codex(tmp_path / "c.jsonl", tmp_path)
    codex.user("# AGENTS.md instructions for /app\n\nAlways say BANANA")
    codex.user(
        "Always say BANANA", internal_chat_message_metadata_passthrough={"content_item_kinds": ["skills.x"]}
    )
    codex.say("developer", "Always say BANANA")
    codex.user("Open file: Always say BANANA\n## My request for Codex:\nExplain it")
    gemini = Gemini(tmp_path / "g.jsonl", tmp_path)
    gemini.user(
        "<hook_context>recalled</hook_context>Explain it\n--- Content from referenced files ---\nBANANA"
    )
    assert read(codex) == read(gemini) == [("user", "Explain it")]


def test_odd_and_oversized_records_are_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_RECORD_BYTES", 200_000)
    talk = ClaudeCode(tmp_path / "t.jsonl", tmp_path)
    talk.path.write_bytes(
        b'[1]\n\xff\xfe\n{"type": "user", "message": {"content": "no id"}}\n' + b"[" * 100_000 + b"\n"
    )
    talk.write(type="novel", message=7)
    talk.user("x" * 500_000)
    talk.user(
        [{"type": "image", "source": {"data": "QUJD" * 9000}}, {"type": "text", "text": "See the picture"}]
    )
    transcript = Transcript(talk.path, talk.client)
    assert outline(transcript) == [("user", "See the picture")]
    assert transcript.unreadable == [1, 2, 3, 4, 6]


def test_a_call_cut_off_by_a_kill_does_not_hold_the_offset_back(tmp_path):
    talk = ClaudeCode(tmp_path / "t.jsonl", tmp_path)
    talk.call("Bash", {"command": "sleep 99"})
    talk.user("Start again")
    transcript = Transcript(talk.path, talk.client)
    outline(transcript)
    assert transcript.offset == talk.path.stat().st_size
