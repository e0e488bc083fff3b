import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.exports.runs import make_run
from tests.viewer.runs import TOOLS, lookup
from tool_simulation import view
from tool_simulation.core.episode import Problem

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")  # Playwright holds this thread's event loop while it lives
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser):
    """Opens runs' page, or their report. A script error or a request elsewhere fails the test."""
    faults = []
    with ExitStack() as stack:

        def show(*runs, at="", width=1280, scheme="light", **options):
            shown = view(*runs, **options)
            url = shown.as_uri() if "html" in options else f"{stack.enter_context(shown).url}/"
            page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
            stack.callback(page.close)
            page.on("pageerror", faults.append)
            page.on("console", lambda note: "Policy" in note.text and faults.append(note.text))
            page.on("request", lambda asked: asked.url.startswith(url) or faults.append(asked.url))
            page.goto(f"{url}#{at}")
            return page

        yield show
    assert not faults


@pytest.fixture
def run(tmp_path):
    """Episodes e0 to e119, of which every tenth was rejected."""
    wrong = {"kept": False, "problems": [Problem("ungrounded", "Nobody named that shelf.", 2)]}
    episodes = [lookup(n, **(wrong if n % 10 == 9 else {})) for n in range(120)]
    return make_run(tmp_path / "bins", episodes, TOOLS)
