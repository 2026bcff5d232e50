"""Finishing a case on its page, in real Chromium."""

import base64
from email.message import EmailMessage

from playwright.sync_api import expect

from cases.storage.health import note_pulse
from cases.storage.reviewers import Reviewers
from tests.support.basics import ADDRESS, BILLING, QUESTION, UNDOCUMENTED, eventually, make_mail
from tests.support.browser import PASSWORD, log_in, read
from tests.support.loopback import CLOSED_PORT

PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")


def with_picture(content):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Cc"] = "Maya Lind <maya@customer.example>", ADDRESS, "tom@customer.example"
    mail["Subject"], mail["Message-ID"] = content[0], "<picture@customer.example>"
    mail.set_content(f"{content[1]}\n\nOn Monday, Tom wrote:\n> Ask them about the second invoice.")
    mail.add_attachment(PIXEL, "image", "gif", filename="statement.gif")
    return mail.as_bytes()


def test_a_stray_key_is_undone_and_nothing_goes_out(office, visit, smtp):
    office.restart(undo_seconds=60)
    for part in ("smtp", "fast-worker", "outside-worker"):
        note_pulse(office.redis, part, 600)
    case = office.handle(make_mail(BILLING))
    page = visit(f"cases/{case.id}")
    read(page, BILLING[0])
    page.keyboard.type("we are")  # a sentence, with the focus outside the box
    page.wait_for_timeout(1100)
    assert office.settle(case).status == "parked"
    page.keyboard.press("a")
    expect(page.locator("#outcome")).to_contain_text("It goes out in")
    page.wait_for_load_state()
    office.settle()
    page.keyboard.press("u")
    expect(page.locator("#outcome")).to_contain_text("Nothing was sent.")
    expect(page.locator("#text")).to_have_value(case.draft)
    assert (office.settle(case).status, smtp.mails) == ("parked", [])


def test_typed_text_survives_back_and_gives_way_to_a_draft_from_a_found_article(office, visit):
    case = office.handle(make_mail(UNDOCUMENTED))
    page = visit(f"cases/{case.id}")
    expect(page.locator(".article")).to_have_count(3)
    page.locator("#text").fill("My careful words")
    page.get_by_role("link", name="Report").click()
    page.go_back()
    read(page, UNDOCUMENTED[0])
    expect(page.locator("#text")).to_have_value("My careful words")
    page.keyboard.type(f"/{QUESTION[1]}\n")
    expect(page.locator("#found")).to_be_focused()
    with page.expect_navigation():
        page.keyboard.press("4")
    draft = office.settle(case).draft
    assert "export" in draft.lower()
    expect(page.locator("#text")).to_have_value(draft)
    expect(page.locator("#earlier")).to_contain_text("My careful words")


def test_the_whole_mail_is_shown_and_colleagues_see_each_other(office, visit):
    case = office.handle(with_picture(BILLING))
    ann, bob = visit(f"cases/{case.id}"), visit(f"cases/{case.id}", "bob")
    expect(bob.locator("#viewers")).to_contain_text("ann")
    eventually(lambda: ann.locator(".files img").evaluate("picture => picture.naturalWidth"))
    ann.get_by_text("The original, with what it quotes").click()
    expect(ann.locator(".original")).to_contain_text("the second invoice")
    bob.keyboard.type("tShe rang as well")
    bob.keyboard.press("Control+Enter")
    expect(ann.locator("#moved-on")).to_contain_text("bob: wrote a note")
    ann.keyboard.press("l")
    expect(ann.locator("aside.note")).to_contain_text("She rang as well")


def test_a_reply_that_cannot_go_out_is_not_called_done(office, visit):
    office.restart(undo_seconds=0, smtp_url=f"smtp://127.0.0.1:{CLOSED_PORT}")
    note_pulse(office.redis, "smtp", 600, "Connection refused")
    case = office.handle(make_mail(BILLING))
    page = visit(f"cases/{case.id}")
    read(page, BILLING[0])
    with page.expect_navigation():
        page.locator("#send").click()
    assert office.settle(case).replies == []
    expect(page.locator("#outcome .warn")).to_contain_text("The mail server has not taken it")
    page.get_by_role("link", name="1 reply is stuck").click()
    expect(page.locator(".subject")).to_have_text([BILLING[0]])


def test_an_ended_session_says_so_and_the_text_is_there_after_a_login(office, visit):
    case = office.handle(make_mail(BILLING))
    page = visit(f"cases/{case.id}")
    page.locator("#text").fill("My careful words")
    Reviewers(office.redis).add("ann", PASSWORD, replace=True)
    page.get_by_role("link", name="Log in again").click()
    log_in(page)
    expect(page.locator("#text")).to_have_value("My careful words")
