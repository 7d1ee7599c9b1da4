import pytest

from slm_mcp.sessions.quoting import Group, Quote, block
from slm_mcp.sessions.transcripts.spoken import spoken

REMINDER = "<system-reminder>\nThe todo list is empty.\n</system-reminder>"
MENTIONS = [
    "Why does `<skill>` show up in the log? Please find out.",
    "Strip <system-reminder> blocks, and then run the tests.",
    "<system-reminder> blocks leak into the log. Strip them.",
    "What is this tag?\n<skill>\nI saw it twice today.",
    "The log ends with <system-reminder>\nand then stops.",
    "It opens with `<system-reminder>` and closes with `</system-reminder>`",
    "It opens with <skill> and closes with </skill>",
    "Write it as `<skill>deploy</skill>` in the file",
    "Write it as <skill>deploy</skill>",
    f"Parse this:\n```xml\n{REMINDER}\n```\nand test it.",
    f"Parse this:\n~~~~\n```\n{REMINDER}\n~~~~",
    "Parse this:\n\n    <skill>deploy</skill>\n\nand test it.",
    "gcc says:\n<command-line>: error: macro names must be identifiers\nWhy?",
    "请问<skill>是什么？<skill>标签要保留",
    "Is `<slm-memory>` closed by `</slm-memory>`? I think so.",
    "Where does <slm-memory>\ncome from?",
]


@pytest.mark.parametrize("text", MENTIONS)
def test_naming_a_tag_loses_nothing(text):
    assert spoken([text]) == text
    assert spoken([f"{text}\n\n{REMINDER}"]) == spoken([f"{REMINDER}\n{text}"]) == text


@pytest.mark.parametrize(
    "text",
    [
        "<system_instruction>\nWork in this folder.\n</system_instruction>\n\nFix it",
        "Fix it\n<system-instruction>Rename the branch.</system-instruction>",
        "<persisted-output>\nOutput too large.\n\nPreview:\n```py\nimport a\n</persisted-output>\nFix it",
        "<command-name>/x</command-name>\n            <command-args></command-args>\nFix it",
        "Fix it<system-reminder>One</system-reminder><system-reminder>Two</system-reminder>",
        f"Fix it {REMINDER}",
        f"{REMINDER}\n\nFix it\n\n{REMINDER}".replace("\n", "\r\n"),
        f"<system-reminder>\nA file says:\n{REMINDER}\nand more\n</system-reminder>\nFix it",
        "<system-reminder>\nAbout <system-reminder> and `</system-reminder>` tags\n</system-reminder>\nFix it",
        "<skill>\nWrite <skill>x</skill> here\n</skill>\nFix it",
        '<teammate-message teammate_id="a">Done</teammate-message>Fix it',
    ],
)
def test_a_wrapper_is_left_out(text):
    assert spoken([text]) == "Fix it"


def test_a_fence_left_open_hides_no_wrapper():
    assert spoken([f"Fix it\n```\n{REMINDER}"]) == "Fix it\n```"


@pytest.mark.parametrize(
    "text",
    [
        "<system-reminder>\nThis block was cut off",
        "<task-notification>\ndone\n</task-notification>\nFull transcript available at: /tmp/a",
    ],
)
def test_a_message_that_is_all_the_clients(text):
    assert spoken([text]) == ""


@pytest.mark.parametrize(
    "pasted",
    [
        str,
        lambda text: f"```\n{text}\n```",
        lambda text: f"I got `{text}` today",
        lambda text: "> " + text.replace("\n", "\n> "),
        lambda text: " ".join(text.split()),
        lambda text: text.replace("<", "&lt;").replace(">", "&gt;"),
        lambda text: text.removesuffix("</slm-memory>"),
    ],
)
def test_our_own_block_is_never_stored_again(pasted):
    quotes = [Quote(id, f"[{id}] 2026-01-01 rule (user):", "Use zebras") for id in ("a" * 10, "b" * 10)]
    said = spoken([f"Why <slm-memory> here?\n{pasted(block([Group('Pinned', quotes)], 500)[0])}\nExplain it"])
    assert "zebras" not in said
    assert "Pinned" not in said
    assert said.startswith("Why <slm-memory> here?")
    assert said.endswith("Explain it")
