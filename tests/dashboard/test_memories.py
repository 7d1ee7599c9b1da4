"""Searching, and all that can be done to one memory."""

import json
import re

from playwright.sync_api import expect

from tests.sandbox import files_with

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b>bold</b> &amp; `<i>`'


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def opened(page, store, text, *options):
    """The drawer of a new note."""
    id = store.json("remember", text, *options)["id"]
    page.reload()
    page.locator(f'[data-item="{id}"]').click()
    return page.get_by_role("dialog", name="Memory", exact=True)


def test_a_search_says_why_each_result_came(page, store):
    query = "why were customers charged twice?"
    page.get_by_role("searchbox").fill(query)
    best = page.locator(".card:has(.why)").first
    expect(best).to_contain_text("idempotency key")
    ranks = store.json("recall", query, "--explain")["results"][0]["channels"]
    expect(best.locator(".channels li")).to_have_count(len(ranks))
    expect(best.locator(".channels li", has_text="Keywords")).to_contain_text(f"#{ranks['keyword']}")
    page.get_by_text("How it searched").click()
    expect(page.locator(".course li").last).to_contain_text("Stopped")
    near = page.locator(".card").count()
    press(page, "Show weaker matches")
    expect(page.locator(".card").nth(near)).to_be_visible()


def test_an_edit_keeps_the_old_text_in_the_history(page, store):
    drawer = opened(page, store, "Invoices are sent on Mondays")
    press(drawer, "Edit")
    page.get_by_label("Text").fill("Invoices are sent on Thursdays")
    press(page, "Save")
    expect(drawer.locator(".text.full")).to_have_text("Invoices are sent on Thursdays")
    versions = drawer.get_by_role("list", name="History").get_by_role("listitem")
    expect(versions).to_have_text([re.compile("active.*Thursdays"), re.compile("superseded.*Mondays")])
    press(versions.last, "Invoices are sent on Mondays")
    press(drawer, "Restore")
    expect(drawer.get_by_role("button", name="Retract")).to_be_visible()
    listed = store.json("list", "--query", "invoices sent")["memories"]
    assert [memory["text"] for memory in listed] == ["Invoices are sent on Mondays"]


def test_pin_retract_and_restore(page, store):
    drawer = opened(page, store, "The sitemap is rebuilt at midnight")
    id = drawer.locator(".facts code").inner_text()
    for pressed, offered, field, value in [
        ("Pin", "Unpin", "pinned", True),
        ("Unpin", "Pin", "pinned", False),
        ("Retract", "Restore", "status", "retracted"),
    ]:
        press(drawer, pressed)
        expect(drawer.get_by_role("button", name=offered, exact=True)).to_be_visible()
        assert store.json("show", id)[field] == value
    press(drawer, "Close")
    expect(page.locator(f'[data-item="{id}"]')).to_have_count(0)
    press(page, "Retracted")
    page.locator(f'[data-item="{id}"]').click()
    press(drawer, "Restore")
    expect(page.locator(f'[data-item="{id}"]')).to_have_count(0)
    assert store.json("show", id)["status"] == "active"


def test_forget_asks_and_then_leaves_no_bytes(page, store):
    drawer = opened(page, store, "The pangolin account is closed")
    press(drawer, "Forget")
    press(page, "Cancel")
    assert store.json("list", "--query", "pangolin")["total"] == 1
    press(drawer, "Forget")
    press(page, "Forget for good")
    expect(page.locator(".toast")).to_have_text("Erased 1 memory.")
    expect(page.get_by_text("pangolin")).to_have_count(0)
    assert files_with(store.home, "pangolin") == []


def test_the_keyboard_alone_writes_finds_and_opens_a_note(page):
    keys = page.keyboard
    keys.press("n")
    keys.type("Parcels leave the warehouse at noon")
    keys.press("Control+Enter")
    expect(page.locator(".toast")).to_have_text("Saved.")
    keys.press("6")
    expect(page).to_have_title("Retention · slm")
    keys.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    keys.insert_text("when do parcels leave the warehouse?")
    expect(page.locator(".card:has(.why)").first).to_contain_text("at noon")
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(page.locator(".drawer .text.full")).to_contain_text("at noon")
    keys.press("Escape")
    expect(page.locator(".opener").first).to_be_focused()


def test_markup_in_a_memory_stays_text(page, store):
    shown, elements = MARKUP.replace("`", ""), page.locator("main, dialog").locator("img, script, b, i")
    drawer = opened(page, store, MARKUP, "--tag", "<b>tag</b>")
    expect(drawer.locator(".text.full")).to_have_text(shown)
    expect(drawer.locator(".tag")).to_have_text("#<b>tag</b>")
    press(drawer, "Edit")
    expect(page.get_by_label("Text")).to_have_value(MARKUP)
    assert elements.count() == 0
    turn = {"text": MARKUP, "session": "<i>/#?%</i>", "speaker": "<b>who</b>"}
    store.json("import", "-", stdin=json.dumps(turn))
    page.reload()
    page.get_by_role("link", name="Conversations").click()
    page.get_by_role("link", name="onerror").click()
    expect(page.locator(".turn .text")).to_have_text(shown)
    assert elements.count() == 0
    assert page.evaluate("window.ran") is None
