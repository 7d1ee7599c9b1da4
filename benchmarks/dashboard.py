"""How long the dashboard takes to show a large store, in Chromium.

Run it on a quiet machine: `python -m benchmarks.dashboard WORK`. The store is built in the folder WORK, once. It has
no vectors, which no view but a search reads. Each load is a new link in a browser context with nothing cached, to a
running daemon, and is timed from the start of navigation to the frame that shows the first memories.
"""

import argparse
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.hooks import notes
from slm_mcp.ingest.saving import Draft, prepare, save
from slm_mcp.places import project_at
from slm_mcp.store import jobs
from slm_mcp.store.audit import Actor
from tests.dashboard.browser import launched
from tests.sandbox import Local, Sandbox

TURNS = 50  # in a conversation
YEAR = 365 * 86_400
VIEWS = {"review": ".panel", "conversations": ".talk", "retention": ".tier"}
# Resolves to the page's clock, in milliseconds, once a frame with such an element has been painted.
PAINTED = """
window.painted = (selector) => new Promise(function look(resolve) {
  requestAnimationFrame(() =>
    document.querySelector(selector) ? setTimeout(() => resolve(performance.now())) : look(resolve));
});
window.first = painted(".card");
"""
VISIT = """async ([view, selector]) => {
  const start = performance.now();
  location.hash = `#/${view}`;
  return (await painted(`.${view} ${selector}`)) - start;
}"""


def drafts(project: int, size: int, note_share: float) -> Iterator[Draft]:
    for number, note in enumerate(notes(size)):
        if random.random() < note_share:
            yield Draft(project=project, **note)
        else:
            speaker, session = ("user", "assistant")[number % 2], f"talk-{number // TURNS}"
            yield Draft(text=note["text"], project=project, kind="episode", speaker=speaker, session=session)


def build(root: Path, size: int, note_share: float) -> None:
    random.seed(0)
    slm, start = Local(root), time.time() - YEAR
    project = project_at(slm.engine.store, str(slm.project)).num
    with slm.engine.store.write() as db:
        for number, draft in enumerate(drafts(project, size, note_share)):
            save(db, Actor("user", start + YEAR * number / size), prepare(draft))
        db.execute("DELETE FROM jobs WHERE kind = ?", (jobs.EMBED,))
    slm.settle()
    slm.engine.close()
    (root / "built").touch()


def load(browser: Browser, link: str) -> dict[str, float]:
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script(PAINTED)
        page.goto(link)
        times = {"first page": page.evaluate("first")}
        for view, selector in VIEWS.items():
            page.wait_for_load_state("networkidle")
            times[view] = page.evaluate(VISIT, [view, selector])
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--notes", type=float, default=0.1, help="the share of notes; the rest are turns")
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    root = options.work.resolve() / f"dashboard-{options.memories}-{options.notes}"
    if not (root / "built").exists():
        shutil.rmtree(root, ignore_errors=True)
        build(root, options.memories, options.notes)
    with tempfile.TemporaryDirectory() as scratch, launched() as browser:
        box = Sandbox(Path(scratch))
        box.project, box.home = root / "project", root / "data"
        box.env["SLM_HOME"] = str(box.home)
        try:
            print(f"{box.json('list', '--limit', 1)['total']:,} memories")
            first, *loads = [load(browser, box.json("ui")["url"]) for _ in range(options.runs + 1)]
        finally:
            box.close()
    print(f"{'ms':<16}{'median':>8}{'worst':>8}{'new daemon':>12}")
    for name, cold in first.items():
        times = [one[name] for one in loads]
        print(f"{name:<16}{statistics.median(times):8.0f}{max(times):8.0f}{cold:12.0f}")


if __name__ == "__main__":
    main()
