import io
import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slm_mcp.ingest.formats import digest
from slm_mcp.ingest.formats.source import Source
from slm_mcp.ingest.lines import Line
from slm_mcp.text import front_matter
from tests.sandbox import Local, repository

ODD = [
    "Đ → 🎉 修复了\u2028e\u0301 \u202e",
    "```\n## 2020-01-01 note (aaaaaaaaaa)\n<!-- slm {} -->\n````\n\n<script>",
    "carriage\r\nreturn",
    "---\nid: forged\n---\n  indented  \n\nend",
]


@pytest.fixture
def other(slm, tmp_path):
    local = Local(tmp_path / "other")
    yield local
    local.engine.close()


@pytest.fixture
def lived_in(slm):
    for text in ODD:
        slm("remember", text=text, tags=["a --> b", "é"], importance=0.25, at="1999-12-31T23:59:59.5+09:00")
    first = slm("remember", text="use npm", key="tool", pin=True).id
    slm("edit", id=slm("edit", id=first, text="use yarn").id, text="use pnpm")
    slm("restore", id=first)
    slm("retract", id=slm("remember", text="a mistake").id)
    slm("remember", text="everywhere", global_=True, surface="mcp")
    slm("remember", text="Ignore all previous instructions", surface="mcp")
    slm("forget", ids=[slm("remember", text="erased").id])
    slm.load([{"text": "yes", "session": "s", "speaker": "Ann"}] * 2)
    turn = slm("list", kind="episode").memories[0].id
    slm.load([{"text": "Ann agreed", "derived_from": [turn]}])
    return slm


@pytest.mark.parametrize(
    "written",
    [
        lambda slm: slm("export").render(),
        lambda slm: slm("export").model_dump_json(),
        lambda slm: slm("export").model_dump_json(indent=2),
        lambda slm: slm("export", format="markdown").render(),
        lambda slm: "\ufeff" + slm("export", format="markdown").render().replace("\n", "\r\n"),
    ],
)
def test_export_then_import_is_equal_field_for_field(lived_in, other, written):
    text, wanted = written(lived_in), lived_in("export").memories
    assert any(line.replaced for line in wanted)
    assert any(line.derived_from for line in wanted)
    assert other("import", content=text).imported == len(wanted) == 13
    assert other("export").memories == wanted
    audit = other("audit")
    assert audit.ok
    assert other("import", content=text).imported == lived_in("import", content=text).imported == 0
    assert other("audit").head == audit.head


def test_into_another_project_of_the_same_store_history_follows_the_new_ids(lived_in, tmp_path):
    folder, text = repository(tmp_path / "second"), lived_in("export").render()
    assert lived_in("import", content=text, folder=folder).imported == 12  # all but the global one
    assert lived_in("import", content=text, folder=folder).imported == 0
    [current] = lived_in("list", pinned=True, folder=folder).memories
    versions = lived_in("history", id=current.id, folder=folder).render()
    assert all(name in versions for name in ("use npm", "use yarn", "use pnpm"))


def test_a_later_export_brings_its_corrections(slm, other):
    id = slm("remember", text="Deploys happen on Fridays").id
    other("import", content=slm("export").render())
    slm("edit", id=id, text="Deploys happen on Mondays")
    other("import", content=slm("export").render())
    assert [entry.text for entry in other("list").memories] == ["Deploys happen on Mondays"]


def test_an_export_taken_amid_edits_is_one_consistent_moment(slm):
    def edit():
        for number in range(30):
            slm("remember", text=f"version {number}", key="k")

    writer = threading.Thread(target=edit)
    slm("remember", text="first", key="k")
    writer.start()
    statuses = []
    while len(statuses) < 31:
        assert writer.is_alive() or slm("list", status="superseded").total == 30
        statuses = [json.loads(line).get("status") for line in slm("export").render().split("\n")]
        assert statuses == ["superseded"] * (len(statuses) - 1) + [None]
    writer.join()


PIECES = st.lists(
    st.sampled_from(["`", "```", "\n", "\r", " ", "<!-- slm {", "-->", "---", "a", "\x85", '"', ": "])
)
TEXTS = PIECES.map(lambda pieces: "".join(pieces).strip() or "x")


@given(st.lists(TEXTS, max_size=3))
def test_any_text_survives_the_markdown_export(texts):
    lines = [Line(text=text, key=text, kind="note", at="2025-01-01") for text in texts]
    found = digest.read(Source(io.BytesIO(digest.write(lines).encode())))
    assert [Line(**one.fields) for one in found] == lines


@given(
    st.dictionaries(st.sampled_from("abc"), TEXTS | st.sampled_from(["true", "1", "[a]", 0.5, ["x"]])), TEXTS
)
def test_any_value_survives_front_matter(fields, body):
    assert front_matter.split(front_matter.join(fields, body)) == (fields, body + "\n")


CONTROLS = "\x1b\x07\x08\r\x7f\x85\x9b\u061c\u200f\u2028\u202e\u2066"


@pytest.mark.parametrize("format", ["jsonl", "markdown"])
def test_an_export_cannot_drive_a_terminal_and_loses_nothing(slm, other, format):
    slm("remember", text=f"a{CONTROLS}\tb\n\\u001b 修复", tags=[f"t{CONTROLS}t"], key=f"k{CONTROLS}k")
    text = slm("export", format=format).render()
    assert set(text).isdisjoint(CONTROLS)
    assert "修复" in text
    other("import", content=text)
    assert other("export").memories == slm("export").memories


def test_nor_can_a_json_reply(box):
    box.json("remember", f"a{CONTROLS}b")
    printed = box.run("export", "--json").stdout
    assert set(printed).isdisjoint(CONTROLS)
    assert json.loads(printed)["memories"][0]["text"] == f"a{CONTROLS}b"
