import contextlib

import pytest

from benchmarks.speed.stdio import Session
from slm_hooks.errors import SlmError
from slm_mcp.text.budget import tokens
from tests.code_graph.projects import PRICE, SHOP, edit, write
from tests.sandbox import SLM, git


def named(found):
    return [one.name or one.path for one in found]


def test_a_symbol_comes_with_its_source_and_neighbours(shop):
    reply = shop("code symbol", name="Cart.add_item")
    assert reply.source[0].strip() == "def add_item(self, text):"
    assert named(reply.callers) == ["GiftCart.add_item", "main", "test_adding"]
    assert named(reply.callees) == ["parse_price"]
    assert named(reply.subclasses) == ["GiftCart.add_item"]
    assert named(reply.tests) == ["test_adding"]
    assert named(shop("code symbol", name="parse_price").importers) == ["shop/cart.py"]


def test_a_match_by_name_is_possible_and_never_an_edge(shop):
    reply = shop("code callers", name="Cart.add_item")
    assert named(reply.possible_callers) == ["plugin"]
    assert "3 callers; 1 call of this name unresolved" in reply.render()
    assert shop("code callees", name="plugin").unresolved == ["add_item"]
    from_cli = [call[1:] for call in shop("code export").calls if call[0] == "shop/cli.py"]
    assert from_cli == [(4, "shop/cart.py", 4), (4, "shop/cart.py", 8)]


@pytest.mark.parametrize("name", ["shop.prices.parse_price", "prices.py::parse_price", "shop/prices.py:3"])
def test_a_symbol_has_several_spellings(shop, name):
    assert shop("code symbol", name=name, folder=shop.project / "tests").symbol.name == "parse_price"


def test_search_finds_by_name_and_by_meaning(shop):
    assert named(shop("code search", query="GiftCart").results)[0] == "GiftCart"
    assert named(shop("code search", query="convert dollars").results)[0] == "parse_price"


def test_impact_of_a_symbol(shop):
    reply = shop("code impact", name="parse_price")
    assert {"Cart.add_item": 1, "main": 2}.items() <= {
        one.name: one.distance for one in reply.affected
    }.items()
    assert named(reply.tests) == ["test_adding"]


def test_impact_of_a_diff(shop):
    assert shop("code impact").render() == "Nothing has changed."
    edit(shop.project / "shop/prices.py", "return 20", "return 21")
    edit(shop.project / "shop/prices.py", PRICE, "")
    edit(shop.project / "deploy.yaml", "2", "3")
    reply = shop("code impact")
    assert (named(reply.changed), named(reply.removed)) == (["vat_rate"], ["parse_price"])
    assert (named(reply.untested), reply.other_files) == (["vat_rate"], ["deploy.yaml"])
    assert [line.split()[0] for line in reply.still_named] == ["shop/cart.py:1", "shop/cart.py:9"]


def test_overview_and_flows(shop):
    write(shop.project, {"shop/long.py": "def endless():\n" + "    pass\n" * 90})
    reply = shop("code overview")
    assert (named(reply.entry_points)[0], named(reply.hubs)) == ("main", ["Cart.add_item"])
    assert named(reply.oversized) == ["endless"]
    assert "shop/cart.py" in reply.communities[0]["files"]
    [path] = shop("code flow", start="main", to="parse_price").paths
    assert named(path) == ["main", "Cart.add_item", "parse_price"]
    assert ("parse_price", 2) in [(step.name, step.count) for step in shop("code flow").tree]


def test_a_rename_is_previewed_and_the_repository_is_never_written(shop):
    reply = shop("code rename", name="Cart.add_item", new="put")
    assert 'shop/cli.py:5 Cart().put("1.50")' in reply.rename
    assert len(reply.rename) == 5
    assert reply.rename_possible == ['shop/cli.py:9 unknown.add_item("2")']
    assert git(shop.project, "status", "--porcelain", "--ignored") == ""


def test_replies_keep_to_their_budget_and_say_what_was_cut(shop):
    uses = "".join(f"def use_{number}():\n    parse_price('1')\n" for number in range(300))
    write(shop.project, {"many.py": f"from shop.prices import parse_price\n{uses}"})
    for operation in ("code symbol", "code impact"):
        text = shop(operation, name="parse_price", max_tokens=300).render()
        assert tokens(text) <= 300
        assert "more cut" in text


def test_bad_input_is_answered_with_its_cause(shop, tmp_path):
    write(shop.project, {"blob.py": b"\0"})
    for operation, arguments, cause in [
        ("code symbol", {"name": "add_item"}, "names 2 symbols; give one of shop/cart.py::Cart.add_item"),
        ("code symbol", {"name": "parse_prices"}, "the nearest are shop/prices.py::parse_price"),
        ("code symbol", {"name": "blob.py"}, r"passed over \(binary\)"),
        ("code symbol", {"name": ""}, "no symbol or file"),
        ("code symbol", {"name": "~Cart.x"}, "no symbol or file"),
        ("code symbol", {"name": 'a\0."*'}, "no symbol or file"),
        ("code search", {"query": " "}, "the query is empty"),
        ("code impact", {"base": "nowhere"}, "git cannot compare"),
        ("code impact", {"base": "--output=x"}, "not a git revision"),
        ("code impact", {"name": "main", "base": "main"}, "not both"),
        ("code confirm", {"id": "aaaaaaaaaa"}, "no memory"),
        ("code index", {"folder": tmp_path / "user"}, "home folder"),
    ]:
        with pytest.raises(SlmError, match=cause):
            shop(operation, **arguments)


def test_the_command_line_and_mcp_share_one_graph(box):
    write(box.project, SHOP)
    assert box.json("code", "index")["languages"] == {"python": 5}
    assert "not a folder of this project" in box.error("code", "overview", "..")
    box.json("remember", "parse_price rounds down on purpose.")
    edit(box.project / "shop/prices.py", "100", "1000")
    with contextlib.closing(Session([SLM, "mcp"], box.env, box.project)) as session:
        text = session.call("code_symbol", name="parse_price", show="callers")
    assert "shop/cart.py:9 Cart.add_item" in text
    assert "possibly stale: parse_price changed): parse_price rounds down" in text
