from contextlib import ExitStack
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from cases.storage.reviewers import Reviewers
from desk.web.app import serving
from tests.support.browser import PASSWORD, launch_chromium, log_in


@pytest.fixture(scope="module")
def browser():
    """No longer than a module, since Playwright's event loop stands in the way of `asyncio.run`."""
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def visit(browser, office):
    """Logs in by keyboard. The test fails on a script error, a blocked resource or a request to another place."""
    faults = []

    @cache
    def serve():  # only at the first visit, so that a test can change the settings before
        return opened.enter_context(serving(office.store, office.settings, "127.0.0.1", 0))

    def open_page(path="", name="ann", **device):
        address = serve()
        if name not in (accounts := Reviewers(office.redis)).names():
            accounts.add(name, PASSWORD)
        page = opened.enter_context(browser.new_context(base_url=address, **device)).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda asked: asked.url.startswith(address) or faults.append(asked.url))
        page.goto(path)
        log_in(page, name)
        return page

    with ExitStack() as opened:
        yield open_page
    assert faults == []
