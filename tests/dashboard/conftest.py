"""One shop and one daemon serve all these tests, so each changes only memories that no other looks at."""

import pytest
from playwright.sync_api import expect

from tests.dashboard import shop
from tests.dashboard.browser import CHROMIUM, launched
from tests.sandbox import Local, Sandbox

_PATIENCE = 60_000  # milliseconds


@pytest.fixture(scope="session")
def store(tmp_path_factory, models):
    root = tmp_path_factory.mktemp("dashboard")
    box = Sandbox(root)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "USERPROFILE"):
            patch.setenv(name, str(box.user))
        local = Local(root)
        box.project = shop.build(local)
        local.engine.close()
    yield box
    box.close()


@pytest.fixture(scope="module")  # no longer: while Playwright runs, no other test can start an event loop
def browser():
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=_PATIENCE)
    with launched() as browser:
        yield browser


@pytest.fixture
def tab(browser):
    """A blank page. The test fails on a script error, a breach of the content policy or a request to elsewhere."""
    context = browser.new_context(viewport={"width": 1200, "height": 760}, reduced_motion="reduce")
    context.set_default_timeout(_PATIENCE)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    page.on(
        "request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:")) or faults.append(sent.url)
    )
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def page(tab, store):
    """The shop's dashboard, opened as `slm ui` would."""
    tab.goto(store.json("ui")["url"])
    expect(tab.locator(".card").first).to_be_visible()
    return tab
