"""Who gets in. Every request here goes to the test's own daemon."""

import contextlib
import http.client
import json
import os
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from slm_mcp.daemon.passes import TICKET_SECONDS, Passes


@pytest.fixture
def link(store):
    return urlsplit(store.json("ui")["url"])


def send(link, path, method="POST", **headers):
    with contextlib.closing(http.client.HTTPConnection(link.netloc)) as connection:
        connection.request(method, path, "{}" if method == "POST" else None, headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


def test_no_token_a_foreign_host_and_a_foreign_origin_are_refused(link):
    ticket = f"Bearer {link.fragment.removeprefix('ticket=')}"
    foreign = [
        {"Host": f"example.invalid:{link.port}"},
        {"Origin": "http://example.invalid"},
        {"Origin": "null"},
    ]
    assert [send(link, path)[0] for path in ("/v1/list", "/ui/stay", "/ui/enter", "/mcp")] == [401] * 4
    assert send(link, "/v1/list", Authorization=ticket)[0] == 401
    assert [send(link, "/ui/enter", Authorization=ticket, **headers)[0] for headers in foreign] == [403] * 3
    key = f"Bearer {json.loads(send(link, '/ui/enter', Authorization=ticket)[1])['key']}"
    assert send(link, "/v1/list", Authorization=key)[0] == 200
    assert [send(link, "/v1/list", Authorization=key, **headers)[0] for headers in foreign] == [403] * 3
    assert [send(link, "/", "GET", **headers)[0] for headers in [{}, *foreign]] == [200, 403, 403, 403]


def test_a_link_works_once_and_leaves_no_ticket_in_the_address(tab, link):
    tab.goto(link.geturl())
    expect(tab.locator(".card").first).to_be_visible()
    assert tab.url == f"http://{link.netloc}/#/memories"
    tab.evaluate("localStorage.clear()")
    tab.goto(link.geturl())
    expect(tab.locator("#banner")).to_contain_text("not signed in")
    expect(tab.locator(".card")).to_have_count(0)


def test_a_ticket_expires():
    now = 0.0
    passes = Passes(lambda: now)
    early, late = passes.issue("/a"), passes.issue("/a")
    assert passes.admits(passes.redeem(early)[0])
    now += TICKET_SECONDS
    assert passes.redeem(late) is None


@pytest.mark.skipif(os.name != "posix", reason="the stand-in for a browser is named as a shell command")
def test_the_browser_is_given_a_private_file_and_not_the_ticket(tab, store):
    said = store.run("ui", env={"BROWSER": f"{sys.executable} -c 'import sys; print(sys.argv[1])' %s"}).stdout
    assert said.split()[-1] == (store.home / "open.html").as_uri()
    assert (store.home / "open.html").stat().st_mode & 0o077 == 0
    tab.goto(said.split()[-1], wait_until="commit")
    expect(tab.locator(".card").first).to_be_visible()


def test_what_was_typed_outlasts_the_daemon(page, store):
    page.keyboard.press("n")
    page.get_by_label("Text").fill("Labels are printed at the packing desk")
    store.json("daemon", "stop")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("Not saved")
    expect(page.locator("#banner")).to_contain_text("slm ui")
    expect(page.get_by_label("Text")).to_have_value("Labels are printed at the packing desk")
