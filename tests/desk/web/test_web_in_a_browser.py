"""The page in real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from cases.storage.reviewers import Reviewers
from desk.web.app import serving
from tests.support.basics import BILLING, OUTAGE, UNDOCUMENTED, lacking, make_mail, text_of

PASSWORD = "correct horse"
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or lacking("Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, office):
    """Logs in by keyboard. The test fails on a script error, a blocked resource or a request to another place."""
    Reviewers(office.redis).add("ann", PASSWORD)
    contexts, faults = [], []

    def log_in(path="", **device):
        contexts.append(browser.new_context(base_url=address, **device))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda asked: asked.url.startswith(address) or faults.append(asked.url))
        page.goto(path)
        expect(page.get_by_label("Name")).to_be_focused()
        page.keyboard.type("ann")
        page.keyboard.press("Tab")
        page.keyboard.type(f"{PASSWORD}\n")
        page.get_by_text("Log out ann").wait_for()
        page.wait_for_load_state()
        return page

    with serving(office.store, office.settings, "127.0.0.1", 0) as address:
        yield log_in
        for context in contexts:
            context.close()
    assert faults == []


def read(page, subject):
    expect(page.locator("h1")).to_have_text(subject)
    page.wait_for_load_state()
    page.wait_for_timeout(750)  # for so long a new case ignores the keys that send


def test_the_queue_is_cleared_by_keyboard_alone(office, visit, smtp):
    outage, billing, locks = (office.handle(make_mail(content)) for content in (OUTAGE, BILLING, UNDOCUMENTED))
    page = visit()
    page.keyboard.type("j\n")
    read(page, OUTAGE[0])
    page.keyboard.type("a")
    read(page, BILLING[0])
    expect(page.get_by_role("status")).to_contain_text("You approved")
    page.keyboard.type("e")
    page.keyboard.press("Control+A")
    page.keyboard.type("a refund is on its way")
    page.keyboard.press("Control+Enter")
    read(page, UNDOCUMENTED[0])
    page.keyboard.type("rNot ours\n")
    page.get_by_text("Nothing waits for a person.").wait_for()
    assert [office.settle(case).decision.action for case in (outage, billing, locks)] == ["approve", "reply", "reject"]
    assert sorted(text_of(mail).startswith("a refund is on its way") for mail in smtp.mails) == [False, True]


def test_the_queue_updates_by_itself_and_keeps_the_focus(office, visit):
    billing = office.handle(make_mail(BILLING))
    page = visit()
    page.keyboard.type("j")
    office.handle(make_mail(OUTAGE))
    expect(page.locator(".subject")).to_have_text([OUTAGE[0], BILLING[0]])
    expect(page.locator(f"#case-{billing.id}")).to_be_focused()


def test_when_a_colleague_is_first_the_reviewer_is_told_and_keeps_their_text(office, visit, smtp):
    case = office.handle(make_mail(BILLING))
    page = visit(f"cases/{case.id}")
    page.locator("#text").fill("My careful words")
    page.reload()
    read(page, BILLING[0])
    expect(page.locator("#text")).to_have_value("My careful words")
    office.reviewer("bob").approve(case)
    expect(page.locator("#moved-on")).to_contain_text("bob: approved")
    page.locator("#send").click()
    expect(page.locator(".banner.bad")).to_contain_text("bob approved")
    expect(page.locator("#kept")).to_have_value("My careful words")
    office.settle()
    assert len(smtp.mails) == 1 and "careful" not in text_of(smtp.mails[0])


def test_a_customers_html_stays_text_and_fits_a_phone_in_the_dark(office, visit):
    trick = "</textarea><img src='http://127.0.0.1:9/x' onerror=alert(1)><script>alert(2)</script>"
    raw = make_mail((trick, f"{BILLING[1]} {trick} {'w' * 300}"), f'"{trick}" <maya@customer.example>')
    plain = office.handle(raw)
    html = office.handle(make_mail((BILLING[0], f"<p>{BILLING[1]}</p>{trick}"), Content_Type="text/html"))
    page = visit(viewport={"width": 360, "height": 740}, is_mobile=True, has_touch=True, color_scheme="dark")
    for path in ("", "report", f"cases/{html.id}", f"cases/{plain.id}"):
        page.goto(path)
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("h1")).to_have_text(trick)
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 27)")
