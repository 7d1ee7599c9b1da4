import json

from benchmarks.faults.parsers import crashes
from slm_mcp.sessions.transcripts.reader import Transcript


def test_no_parser_fails_on_noise():
    assert list(crashes(200, seed=0)) == []


def test_a_turn_dated_before_year_one_is_passed_over(tmp_path):
    turns = [
        {"type": "user", "uuid": stamp, "timestamp": stamp, "message": {"content": f"Sent at {stamp}"}}
        for stamp in ("0001-01-01T00:00:00+23:00", "2027-01-04T10:00:00Z")
    ]
    (path := tmp_path / "transcript.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    assert [turn.text for turn, _ in Transcript(path, "claude-code")] == ["Sent at 2027-01-04T10:00:00Z"]
