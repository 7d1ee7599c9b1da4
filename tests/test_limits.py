"""The limits that the docs state: the limit itself passes, and one more is refused by name."""

import json

import pytest

from slm_hooks.errors import SlmError
from slm_mcp import Memory
from tests.sessions.writers import ClaudeCode

DAY = 86_400


@pytest.mark.parametrize(
    ("operation", "limit", "arguments"),
    [
        ("remember", 100_000, lambda n: {"text": ("word " * n)[: n - 1] + "."}),
        ("remember", 500, lambda n: {"text": "keyed", "key": "k" * n}),
        ("remember", 500, lambda n: {"text": "tagged", "tags": ["t" * n]}),
        ("remember", 32, lambda n: {"text": "tagged", "tags": [f"tag{i}" for i in range(n)]}),
        ("recall", 100_000, lambda n: {"query": ("word " * n)[:n]}),
        ("recall", 200, lambda n: {"query": "word", "limit": n}),
        ("recall", 10_000, lambda n: {"query": "word", "max_tokens": n}),
    ],
)
def test_just_past_a_limit_is_refused_and_stores_nothing(slm, operation, limit, arguments):
    with pytest.raises(SlmError, match=f"{limit:,}|{limit}"):
        slm(operation, **arguments(limit + 1))
    assert slm("list").total == 0
    slm(operation, **arguments(limit))


def padded(size):
    return '{"text": "padded"' + " " * (size - 18) + "}"


@pytest.mark.parametrize(
    ("name", "limit", "content"),
    [
        ("text.jsonl", 100_000, lambda n: json.dumps({"text": ("word " * n)[: n - 1] + "."})),
        ("ref.jsonl", 500, lambda n: json.dumps({"text": "labelled", "ref": "r" * n})),
        ("speaker.jsonl", 500, lambda n: json.dumps({"text": "labelled", "speaker": "s" * n})),
        ("session.jsonl", 500, lambda n: json.dumps({"text": "labelled", "session": "s" * n})),
        ("line.jsonl", 2_000_000, lambda n: padded(n) + "\n"),
        ("windows.jsonl", 2_000_000, lambda n: padded(n) + "\r\n"),
        ("document.md", 1 << 20, lambda n: "Padded".ljust(n)),
    ],
)
def test_an_import_just_past_a_limit_is_refused(slm, name, limit, content):
    (slm.project / name).write_bytes(content(limit + 1).encode())
    with pytest.raises(SlmError, match=f"{limit:,}"):
        slm("import", path=name)
    (slm.project / name).write_bytes(content(limit).encode())
    assert slm("import", path=name).imported == 1


def test_a_file_that_must_be_read_whole_has_a_limit(slm):
    with (slm.project / "array.json").open("wb") as file:
        file.write(b"[\n{")
        file.truncate((256 << 20) + 1)
    with pytest.raises(SlmError, match="larger than 268,435,456 bytes"):
        slm("import", path="array.json")


def test_a_transcripts_record_has_a_limit(slm, tmp_path):
    talk = ClaudeCode(tmp_path / "talk.jsonl", slm.project)
    for said in ("Talk about aardvarks", "Talk about zebras"):
        talk.user(said)
    first, second = talk.path.read_bytes().splitlines()
    talk.path.write_bytes(first.ljust(32 << 20) + b"\n" + second.ljust((32 << 20) + 1) + b"\n")
    [problem] = slm("import", path=str(talk.path)).problems
    assert (problem.line, "over 32 MiB" in problem.cause) == (2, True)
    assert [entry.text for entry in slm("list", kind="episode").memories] == ["Talk about aardvarks"]


@pytest.mark.parametrize(
    ("limit", "name", "operation", "arguments"),
    [
        ("slm_mcp.operations.transfer.MAX_FILES", "{}.md", "import", {"path": "."}),
        ("slm_code_graph.freshness.MAX_FILES", "m{}.py", "code index", {}),
    ],
)
def test_one_file_too_many_is_refused(slm, monkeypatch, limit, name, operation, arguments):
    monkeypatch.setattr(limit, 3)
    for number in range(4):
        (slm.project / name.format(number)).write_text(f"count = {number}")
    with pytest.raises(SlmError, match=r"(limit is|over) 3\b"):
        slm(operation, **arguments)
    (slm.project / name.format(3)).unlink()
    assert " 3 " in slm(operation, **arguments).render()


def test_team_notes_have_a_limit_of_size_and_of_number(slm, monkeypatch):
    monkeypatch.setattr("slm_mcp.sync.team.MAX_FILES", 2)
    (folder := slm.project / ".slm").mkdir()
    for name, size in (("fits", 1 << 20), ("overflows", (1 << 20) + 1), ("third", 0)):
        (folder / f"{name}.md").write_text(name.ljust(size))
    assert slm("list").total == 0
    assert "3 notes and the limit is 2" in slm("status").warnings[0]
    (folder / "third.md").unlink()
    assert [entry.text for entry in slm("list").memories] == ["fits"]
    assert "overflows.md: it is larger than 1,048,576" in slm("status").warnings[0]


def test_a_source_file_has_a_limit(slm):
    for name, size in (("fits", 1 << 20), ("overflows", (1 << 20) + 1)):
        (slm.project / f"{name}.py").write_bytes(
            (f"def {name}(): pass\n" + f"#{' ' * 200}\n" * 6000).encode()[:size]
        )
    assert slm("code symbol", name="fits.py::fits").symbol.name == "fits"
    with pytest.raises(SlmError, match="too large"):
        slm("code symbol", name="overflows.py")


def test_too_many_ids_erase_nothing(slm):
    id = slm("remember", text="Still here").id
    with pytest.raises(SlmError, match="10000"):
        slm("forget", ids=[id] * 10_001)
    assert slm("forget", ids=[id] * 10_000).erased == [id]


def test_an_oversized_request_is_refused_and_the_connection_goes_on(box):
    box.json("daemon", "start")
    with Memory(box.project, box.home) as memory:
        with pytest.raises(SlmError, match="larger than 64 MB"):
            memory.import_(content="x" * (64 << 20))
        assert memory.status().notes == 0
        blank_lines = (" " * 999_998 + "\n") * 67  # within 64 << 20, though each newline is sent as two bytes
        assert memory.import_(content='{"text": "fits"}\n' + blank_lines).imported == 1


def test_a_clock_set_back_is_reported_and_loses_nothing(slm):
    slm.now = 1_800_000_000
    slm("remember", text="Staging listens on 5433", key="port")
    slm.now -= 400 * DAY
    slm("remember", text="Staging listens on 6000", key="port")
    assert slm.texts("staging port") == ["Staging listens on 6000"]
    assert slm("maintain").tiers["active"] == 2
    assert any("clock" in warning for warning in slm("status").warnings)
    assert slm("audit").ok
    slm.now += 401 * DAY
    assert slm("status").warnings == []
    assert slm.texts("staging port") == ["Staging listens on 6000"]
