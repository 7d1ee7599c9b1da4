"""What each client's hook events mean. The hook and the daemon both go by this table."""

MEANINGS = {
    "SessionStart": "start",
    "SubagentStart": "delegate",
    "UserPromptSubmit": "prompt",
    "BeforeAgent": "prompt",
    "PostToolUse": "tool",
    "PostToolUseFailure": "tool",
    "AfterTool": "tool",
    "Stop": "stop",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}
OPENS_TURN = ("start", "prompt")
CLIENTS = ("claude-code", "codex", "gemini")

OFF_VARIABLE = "SLM_OFF"
SERVICE = "hook"
SPOOL = "spool"
# With a client's name, a file in the data folder which says that its hooks were removed.
UNHOOKED = "unhooked-"
MAX_PAYLOAD = 32 << 20
# All that the spool keeps of an event. What was said stays in the client's transcript.
POINTER_FIELDS = ("session_id", "cwd", "transcript_path")


def says_off(value: str | None) -> bool:
    """Whether a value of `OFF_VARIABLE` turns memory off."""
    return value not in (None, "", "0")
