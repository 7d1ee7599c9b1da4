import json
import unicodedata
from datetime import datetime

import pytest

from slm_hooks.errors import SlmError
from tests.sandbox import files_with

TOKEN = "ghp_" + "Zx9" * 12


def test_secrets_reach_no_file_by_any_field(slm):
    commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"
    text = f"Use {TOKEN} at https://bot:Hunter2x@example.invalid for {commit}; no password <private>my okapi"
    saved = slm("remember", text=text, tags=[TOKEN], key=TOKEN)
    slm.load([dict.fromkeys(("text", "ref", "speaker", "session", "branch", "source"), f"x {TOKEN}")])
    slm("recall", query=TOKEN)
    assert "Masked" in saved.render()
    assert f"for {commit}; no password" in slm("show", id=saved.id).text
    slm.engine.close()
    for secret in (TOKEN[4:20], "Hunter2x", "okapi"):
        assert files_with(slm.home, secret) == []


def test_a_repeated_save_is_one_memory(slm):
    old = slm("remember", text="Port 1", key="port")
    first, again = (slm("remember", text="Port 2", replaces=old.id) for _ in range(2))
    assert (first.id, first.replaced, again.outcome) == (again.id, [old.id], "confirmed")
    assert slm("show", id=first.id).key == "port"
    assert slm("list", status="superseded").total == slm("list").total == 1
    with pytest.raises(SlmError, match="replaced already"):
        slm("remember", text="Port 3", replaces=old.id)


def test_bad_lines_are_numbered_and_the_rest_load(slm):
    good = json.dumps({"text": "fine", "ref": 7, "extra": 1})
    bad = ["{", "[1]", '{"ref": "x"}', '{"text": " "}', '{"text": "x", "at": "03/04/2024"}', "[" * 50_000]
    source = slm.project / "mixed.jsonl"
    source.write_bytes(
        "\r\n".join([f"\ufeff{good}", "", *bad]).encode() + b"\r\n\xff\r\n" + b'{"text": "cut \\ud83d"}'
    )
    reply = slm("import", path="mixed.jsonl")
    assert (reply.imported, reply.skipped) == (2, 7)
    assert [problem.line for problem in reply.problems] == [3, 4, 5, 6, 7, 8, 9]
    assert "2024-03-04 or 2024-04-03" in reply.problems[4].cause
    assert slm("recall", query="fine").results[0].ref == "7"
    assert slm("import", path="mixed.jsonl").imported == 0


def test_keywords_take_any_punctuation_and_script(slm):
    notes = {
        "don't": "Don't use the multi-agent runner",
        "src/app.py": "The entry point is src/app.py",
        "C++": "The codec is in C++",
        "@scope/pkg": "Pin @scope/pkg at 2",
        "user name": "Call getUserName first",
        "retry OR": "We retry twice",
        "用户": "修复了用户登录的bug",
        "로그인": "사용자 로그인을 고쳤습니다",
        "ระบบ": "แก้ไขระบบล็อกอิน",
        "ошибка": "Исправлена ошибка входа",
        unicodedata.normalize("NFD", "café"): "Meet at the café",
    }
    slm.load({"text": text} for text in notes.values())
    assert {query: slm.texts(query)[0] for query in notes} == notes
    for query in ('"', "a:b", "NEAR(", "*", "-", "\0", "x " * 20_000):
        assert slm("recall", query=query).degraded == []


def test_scope_and_time_apply_before_ranking(slm, tmp_path):
    slm.load({"text": f"cache timeout tuning {number}", "at": "2024-06-01"} for number in range(150))
    slm("remember", text="Also mind the cache", at="2020-01-01T10:00")
    slm("remember", text="A word on the cache", folder=tmp_path / "data")
    assert slm.texts("cache timeout tuning", until="2020-01-01", limit=5) == ["Also mind the cache"]
    assert slm.texts("cache timeout tuning", folder=tmp_path / "data", limit=5) == ["A word on the cache"]


def test_the_last_line_of_a_long_note_is_found_by_meaning(slm):
    assert slm("recall", query="anything").abstained
    long = "The build step printed another warning. " * 150 + "Finally, the puppy needs a walk every morning."
    slm.load({"text": text} for text in (long, "Invoices are sent monthly", "The cache is warmed at boot"))
    assert slm.texts("when does the dog get exercise?", limit=1) == [long]


def test_times_are_read_and_shown_in_the_senders_zone(slm):
    slm.now = datetime.fromisoformat("2026-03-02T08:00+09:00").timestamp()
    saved = slm("remember", text="Morning stand-up moved")
    slm("remember", text="Evening stand-up moved", at="2026-03-01T20:00", zone="Asia/Tokyo")
    assert slm("show", id=saved.id, zone="Asia/Tokyo").at.isoformat() == "2026-03-02T08:00:00+09:00"
    assert slm.texts("stand-up", since="2026-03-02", zone="Asia/Tokyo") == ["Morning stand-up moved"]
    assert slm.texts("what moved today?", zone="Asia/Tokyo")[0] == "Morning stand-up moved"

    old = slm("show", id=slm("remember", text="Ancient history", at="2020-01-01T00:00Z").id)
    assert (old.at.year, old.recorded.year) == (2020, 2026)
    slm.now -= 400 * 86400
    assert slm.texts("morning stand-up")[0] == "Morning stand-up moved"
    assert slm("audit").ok
