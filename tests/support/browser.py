"""A reviewer in a real browser. Playwright drives the system's own Chromium, so nothing is downloaded."""

import shutil

from playwright.sync_api import expect

from tests.support.basics import lacking

PASSWORD = "correct horse"
expect.set_options(timeout=30_000)

_QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


def launch_chromium(playwright):
    return playwright.chromium.launch(executable_path=shutil.which("chromium") or lacking("Chromium"), args=_QUIET)


def log_in(page, name="ann"):
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.type(name)
    page.keyboard.press("Tab")
    page.keyboard.type(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_text(f"Log out {name}").wait_for()
    page.wait_for_load_state()


def read(page, subject):
    expect(page.locator("h1")).to_have_text(subject)
    page.wait_for_load_state()
    page.wait_for_timeout(750)  # for so long a new case ignores the keys that send
