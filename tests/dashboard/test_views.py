"""The review queue, conversations, code, patterns and retention."""

import re

from playwright.sync_api import expect

from tests.dashboard import shop
from tests.sandbox import repository


def visit(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    expect(page).to_have_title(f"{view} · slm")


def test_one_queue_settles_held_conflicting_and_stale_notes(page, store):
    visit(page, "Review")
    waiting = page.locator("nav .count")
    expect(waiting).to_have_text("3")
    held = page.get_by_role("region", name="In quarantine")
    expect(held).to_contain_text(f"{shop.HOSTILE}Held because")
    held.get_by_role("button", name="Approve", exact=True).click()
    expect(waiting).to_have_text("2")
    page.locator(".side", has_text="5432").get_by_role("button", name="Keep this one").click()
    expect(waiting).to_have_text("1")
    stale = page.get_by_role("region", name="Possibly stale")
    expect(stale).to_contain_text("checkout/pricing.py::round_taxchanged")
    stale.get_by_role("button", name="Still true").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    active = {memory["text"] for memory in store.json("list", "--notes")["memories"]}
    assert {shop.HOSTILE, "The staging database port is 5432."} <= active
    assert "The staging database port is 6432." not in active
    assert store.json("code", "stale")["memories"] == []


def test_a_conversation_shows_what_was_injected_into_it(page):
    visit(page, "Conversations")
    page.get_by_role("link", name="Add partial refunds").click()
    expect(page.locator(".turn .text")).to_have_text(
        [re.compile("^Add partial"), re.compile("^refund_payment")]
    )
    expect(page.locator(".injection", has_text="in the briefing")).to_contain_text(shop.RULE)
    expect(page.locator(".injection", has_text="charged twice")).to_be_visible()


def test_the_graph_leads_from_code_to_memories_and_back(page):
    visit(page, "Code")
    page.get_by_role("region", name="Code with memories").get_by_role("link", name="charge_card").click()
    callers, callees = (page.get_by_role("list", name=name).locator("strong") for name in ("Used by", "Uses"))
    notes = page.get_by_role("list", name="Memories")
    expect(callers).to_have_text(["renew_subscription", "place_order"])
    expect(callees).to_have_text(["with_retries", "idempotency_key"])
    expect(page.locator(".graph path[data-call]")).to_have_count(4)
    expect(page.locator(".source")).to_contain_text("def charge_card(card, cents):")
    expect(notes).to_contain_text("charged twice")
    callees.first.click()
    expect(callers).to_have_text(["charge_card", "refund_payment"])
    notes.get_by_role("button", name="three times").click()
    page.get_by_role("dialog").get_by_role("link", name="payments/gateway.py::with_retries").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_role("searchbox").fill("pricing.py")
    page.get_by_role("region", name="Matches").get_by_role("link").first.click()
    expect(callees).to_have_text(["round_tax", "cart_total"])


def test_a_pattern_shows_its_evidence_and_can_be_dismissed(page, store):
    visit(page, "Patterns")
    habit = page.locator(".habit", has_text="package manager")
    habit.get_by_text("Evidence").click()
    expect(habit.locator(".evidence li")).to_have_text(
        [re.compile("Seen in a command")] * 4 * len(shop.TALKS)
    )
    habit.get_by_role("button", name="Dismiss").click()
    page.get_by_role("button", name="Dismiss for good").click()
    expect(habit).to_have_count(0)
    assert "package manager" not in store.run("patterns").stdout


def test_retention_plots_the_stores_own_figures(page, store):
    figures = store.json("retention")
    visit(page, "Retention")
    expect(page.locator(".tier strong")).to_have_text([str(tier["memories"]) for tier in figures["tiers"]])
    bars = page.get_by_role("img", name="Memories by retention").locator(".bars span")
    heights = bars.evaluate_all("bars => bars.map((bar) => bar.offsetHeight)")[::-1]
    assert [height > 0 for height in heights] == [count > 0 for count in figures["histogram"]]
    assert heights[figures["histogram"].index(max(figures["histogram"]))] == max(heights)
    expect(page.get_by_role("img", name="days to come").locator("polygon")).to_have_count(
        len(figures["tiers"])
    )


def test_the_project_can_be_switched(page):
    page.get_by_label("Project").select_option(label="blog")
    expect(page.locator(".card .text")).to_have_text(
        ["Posts are written in Markdown.", "Keep pull requests under 400 lines."]
    )
    page.get_by_label("Project").select_option(label="No project")
    visit(page, "Code")
    expect(page.locator(".empty")).to_contain_text("run this in a project")


def test_empty_views_say_what_will_fill_them(tab, store):
    tab.goto(store.json("ui", cwd=repository(store.user / "new"))["url"])
    tab.get_by_role("button", name="Turns").click()
    expect(tab.locator(".empty")).to_contain_text("slm install")
    for view, said in [("Review", "will wait here"), ("Conversations", "slm install"), ("Code", "no source")]:
        visit(tab, view)
        expect(tab.locator(".empty")).to_contain_text(said)


def test_the_theme_follows_the_system_until_one_is_chosen(page):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Switch theme").click()
    page.reload()
    assert not is_dark()
