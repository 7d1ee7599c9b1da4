import subprocess
import sys

import pytest

from slm_mcp.operations import hook
from slm_mcp.sessions.payloads import event_from
from slm_mcp.store import links, memories
from tests.code_graph.projects import PRICE, edit, write
from tests.sandbox import files_with, git
from tests.sessions.writers import ClaudeCode

NOTE = "parse_price must never use floats."
HOME = "shop/prices.py::parse_price"


@pytest.fixture
def note(shop):
    return shop("remember", text=NOTE).id


@pytest.fixture
def prices(shop):
    return shop.project / "shop/prices.py"


def anchors(shop, id):
    return shop("code link", id=id).anchors


def stale(shop, **where):
    return [memory.id for memory in shop("code stale", **where).memories]


def on_reading(shop, path):
    talk = ClaudeCode(shop.home.parent / "talk.jsonl", shop.project, path.replace("/", "-"))
    payload = talk.payload(tool_name="Read", tool_input={"file_path": str(shop.project / path)})
    answers = []
    hook.answer(shop.engine, event_from(talk.client, "PostToolUse", payload, off=False), answers.append)
    return answers[0]


def test_a_note_is_anchored_to_what_it_names_beyond_doubt(shop):
    for text, expected in {
        NOTE: [HOME],
        "In shop/cart.py, GiftCart.add_item skips the tax.": ["shop/cart.py::GiftCart.add_item"],
        "deploy.yaml is generated.": ["deploy.yaml"],
        "add_item is slow.": [],
        "The main reason is cost.": [],
    }.items():
        assert list(anchors(shop, shop("remember", text=text).id)) == expected


def test_replies_and_the_file_hook_carry_the_note(shop, note):
    assert [memory.id for memory in shop("code symbol", name="parse_price").memories] == [note]
    assert [memory.id for memory in shop("code impact", name="shop/prices.py").memories] == [note]
    assert shop("code symbol", name="vat_rate").memories == []
    assert NOTE in on_reading(shop, "shop/prices.py")
    assert on_reading(shop, "shop/cart.py") == ""


def test_changed_code_marks_the_note_everywhere_until_it_is_confirmed(shop, note, prices):
    edit(prices, "return 20", "return 21")
    edit(prices, " * 100", "*100")
    assert stale(shop) == []
    edit(prices, "*100", "*1000")
    mark = "possibly stale: parse_price changed"
    assert mark in shop("recall", query="floats").render()
    assert mark in shop("show", id=note).render()
    assert mark in on_reading(shop, "shop/prices.py")
    shop.restart()
    assert stale(shop) == [note]
    assert shop("code confirm", id=note).anchors == {HOME: "current"}
    assert (stale(shop), shop("show", id=note).marks) == ([], [])


def test_deleted_code_is_gone_and_confirming_drops_the_link(shop, note, prices):
    edit(prices, PRICE, "")
    assert shop("show", id=note).marks == ["possibly stale: parse_price is gone"]
    assert shop("code confirm", id=note).anchors == {}


def test_a_note_on_a_deleted_file_is_marked(shop):
    shop("remember", text="deploy.yaml is generated.")
    (shop.project / "deploy.yaml").unlink()
    assert "possibly stale: deploy.yaml is gone" in shop("recall", query="what is generated?").render()


def test_an_anchor_follows_a_rename_a_move_and_both_with_an_edit(shop, note, prices):
    edit(prices, "parse_price", "to_cents")
    assert anchors(shop, note) == {"shop/prices.py::to_cents": "current"}
    moved = PRICE.replace("parse_price", "to_cents")
    edit(prices, moved, "")
    write(shop.project, {"shop/money.py": moved})
    assert NOTE in on_reading(shop, "shop/money.py")
    assert anchors(shop, note) == {"shop/money.py::to_cents": "current"}
    write(shop.project, {"shop/money.py": PRICE.replace("parse_price", "cents_of").replace("100", "10")})
    assert anchors(shop, note) == {"shop/money.py::cents_of": "changed"}


def test_an_anchor_follows_its_file(shop):
    id = shop("remember", text="shop/cli.py is the only entry point.").id
    git(shop.project, "mv", "shop/cli.py", "run.py")
    assert "only entry point" in on_reading(shop, "run.py")
    assert anchors(shop, id) == {"run.py": "current"}


def test_an_anchor_does_not_jump_to_an_older_twin(shop, prices):
    write(shop.project, {"legacy.py": PRICE})
    id = shop("remember", text=f"In shop/prices.py, {NOTE}").id
    edit(prices, PRICE, "")
    assert anchors(shop, id) == {HOME: "gone"}


def test_staleness_belongs_to_the_branch_and_the_worktree(shop, note, prices, tmp_path):
    git(shop.project, "checkout", "-qb", "mills")
    edit(prices, "100", "1000")
    git(shop.project, "commit", "-qam", "Count in mills")
    assert stale(shop) == [note]
    git(shop.project, "checkout", "-q", "main")
    git(shop.project, "worktree", "add", "-q", str(tmp_path / "other"), "mills")
    assert (stale(shop), stale(shop, folder=tmp_path / "other"), stale(shop)) == ([], [note], [])


def test_links_by_hand_last_through_a_correction_and_removals_stay(shop, note):
    assert list(shop("code link", id=note, name="vat_rate").anchors) == [HOME, "shop/prices.py::vat_rate"]
    shop("code link", id=note, name="parse_price", remove=True)
    shop("remember", text=NOTE)
    assert list(anchors(shop, note)) == ["shop/prices.py::vat_rate"]
    newer = shop("remember", text="Floats are fine now.", replaces=note).id
    assert [memory.id for memory in shop("code symbol", name="vat_rate").memories] == [newer]


def test_imported_notes_and_notes_older_than_their_code_are_anchored(shop):
    shop.load([{"text": NOTE}, {"text": "refund_order is idempotent."}])
    shop.settle()
    assert NOTE in on_reading(shop, "shop/prices.py")
    write(shop.project, {"refunds.py": "def refund_order():\n    pass\n"})
    shop("code index")
    assert "idempotent" in on_reading(shop, "refunds.py")


def test_saving_does_not_wait_for_a_large_build(shop):
    write(shop.project, {f"many/m{number}.py": "" for number in range(200)})
    id = shop("remember", text=NOTE).id
    assert anchors(shop, id) == {}
    shop.settle()
    assert anchors(shop, id) == {HOME: "current"}


def test_recall_links_the_notes_on_a_caller_and_its_callee(shop, note):
    caller = shop("remember", text="Cart.add_item is audited by the finance team.").id
    shop("remember", text="vat_rate is reviewed yearly.")

    def linked():
        with shop.engine.store.read() as db:
            ends = links.touching(db, [memories.by_id(db, note).num])
            return {record.id for pair in ends for record in memories.by_nums(db, pair)} - {note}

    assert linked() == {caller}
    edit(shop.project / "shop/cart.py", "parse_price(text)", "text")
    shop("code index")
    assert linked() == set()


def test_forgetting_leaves_nothing_in_the_anchors(shop, note):
    shop("code link", id=note, name="vat_rate")
    assert shop("forget", ids=[note]).erased
    shop.settle()
    for name in ("parse_price", "vat_rate", "prices.py", "never use floats"):
        assert all(file.startswith("code_graph.db") for file in files_with(shop.home, name))
    assert files_with(shop.home, "never use floats") == []


def test_a_note_that_names_no_code_builds_no_graph(shop):
    shop("remember", text="We release on Tuesdays.")
    shop.settle()
    assert shop.texts("release") == ["We release on Tuesdays."]
    assert not (shop.home / "code").exists()


def test_the_daemon_starts_without_the_parser_or_the_graph_library():
    code = "import sys, slm_mcp.daemon.server; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"tree_sitter", "rustworkx", "slm_code_graph.graph"}.isdisjoint(loaded.split())
