"""A page in headless Chromium, for the tests that need a real browser."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from skipping import skip_afterwards

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
AXE = Path(__file__).parents[1] / "node/node_modules/axe-core/axe.min.js"


@contextmanager
def chromium_page(width=1440, height=900):
    """Skips the test without Chromium, and fails it if a script on the page throws.

    `page.context.new_page()` opens another tab.
    Playwright runs an event loop while this is open, so use it in tests that are not `async`.
    """
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        pytest.skip("needs the chromium program")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program) as browser,
    ):
        context = browser.new_context(viewport={"width": width, "height": height})
        context.set_default_timeout(60_000)
        errors = []
        context.on("weberror", lambda thrown: errors.append(thrown.error))
        yield context.new_page()
        assert not errors


def axe_violations(page) -> list:
    """What axe-core objects to in the page as it stands: a line for each rule and element."""
    if not AXE.exists():
        # To skip here would leave what the module shares half-way, such as its server killed.
        skip_afterwards("needs axe-core: npm install --prefix tests/node --no-package-lock")
        return []
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())  # a script element would break the page's own policy
    found = page.evaluate("axe.run({resultTypes: ['violations']}).then((all) => all.violations)")
    return [
        f"{rule['id']} at {node['target']}: {node['failureSummary']}"
        for rule in found
        for node in rule["nodes"]
    ]
