"""The page in real Chromium."""

from playwright.sync_api import expect

from tests.support.basics import BILLING, OUTAGE, UNDOCUMENTED, make_mail, text_of
from tests.support.browser import read


def test_the_queue_is_cleared_by_keyboard_alone(office, visit, smtp):
    office.restart(undo_seconds=0.01)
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
    page.goto("report")
    assert page.locator(".chart th").first.bounding_box()["width"] > 250  # or its words are broken up
