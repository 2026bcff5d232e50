"""The page's main path in the system's own Firefox, which Mozilla's Marionette drives."""

import shutil
import time
from pathlib import Path

import pytest
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from cases.storage.reviewers import Reviewers
from desk.web.app import serving
from embedded.ports import free_port
from tests.support.basics import BILLING, eventually, lacking, make_mail, text_of
from tests.support.browser import PASSWORD


@pytest.fixture
def firefox(tmp_path):
    program = Path(shutil.which("firefox-esr") or shutil.which("firefox") or lacking("Firefox")).resolve()
    driver = Marionette(bin=str(program), port=free_port(), headless=True, gecko_log=str(tmp_path / "firefox.log"))
    try:
        driver.start_session()
        driver.timeout.implicit = 30
        yield driver
    finally:
        driver.cleanup()


def test_a_reply_is_typed_survives_a_reload_and_is_sent_with_a_file(office, firefox, smtp, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    office.restart(undo_seconds=0)
    Reviewers(office.redis).add("ann", PASSWORD)
    case = office.handle(make_mail(BILLING))
    (refund := tmp_path / "refund.txt").write_text("12 euros")
    with serving(office.store, office.settings, "127.0.0.1", 0) as address:
        firefox.navigate(address)
        find("#name").send_keys("ann")
        find("#password").send_keys(PASSWORD)
        find(".login button").click()
        find(f"a[href^='/cases/{case.id}']").click()
        find("#text").clear()
        find("#text").send_keys("Refunded.")
        firefox.refresh()
        assert find("#text").get_property("value") == "Refunded."
        find("input[type=file]").send_keys(str(refund))
        time.sleep(0.75)  # for so long a new case ignores the keys that send
        find("#text").send_keys(Keys.CONTROL, Keys.ENTER)
        eventually(lambda: office.settle(case).status == "sent")
        assert find("#outcome .good").text.startswith("You ")
    (mail,) = smtp.mails
    files = [(file.get_filename(), file.get_payload(decode=True)) for file in mail.iter_attachments()]
    assert (text_of(mail).strip(), files) == ("Refunded.", [("refund.txt", b"12 euros")])
