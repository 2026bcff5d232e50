"""Attachments and whole mails, which a large mail has only in the mailbox."""

from email.message import EmailMessage
from random import Random

import pytest

from cases.errors import Refused
from desk.actions import Sending
from desk.attaching import File
from desk.originals import Originals
from desk.web.app import create_app
from tests.desk.web import test_web
from tests.desk.web.test_web import log_in
from tests.support.basics import ADDRESS, BILLING

stranger = test_web.stranger

SCRIPT = b"<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"
PICTURE = b"\x89PNG\r\n\x1a\n" + Random(1).randbytes(100_000)


@pytest.fixture
def case(office, account):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "maya@customer.example", ADDRESS, BILLING[0]
    mail["Message-ID"] = "<large@customer.example>"
    mail.set_content(f"{BILLING[1]}\n\nOn Monday, Tom wrote:\n> Ask them about the second invoice.")
    mail.add_attachment(PICTURE, "image", "png", filename="statement.png")
    mail.add_attachment(SCRIPT, "image", "png", filename="../../drawing.png")
    office.restart(**account.settings)
    office.poll()
    account.deliver(mail.as_bytes())
    office.poll()
    [case] = office.cases()
    return office.settle(case)


@pytest.fixture
def ann(office, case, stranger):
    log_in(client := create_app(office.store, office.settings).test_client())
    return client


def test_only_a_real_picture_is_shown_in_place_and_nothing_can_run(ann, case):
    picture, script = (ann.get(f"/cases/{case.id}/attachments/{number}?inline") for number in (1, 2))
    assert (picture.data, picture.mimetype) == (PICTURE, "image/png")
    assert (script.data, script.mimetype) == (SCRIPT, "application/octet-stream")
    assert picture.headers["Content-Disposition"].startswith("inline")
    assert script.headers["Content-Disposition"].startswith("attachment")
    for answer in (picture, script):
        assert "sandbox" in answer.headers["Content-Security-Policy"]
        assert answer.headers["X-Content-Type-Options"] == "nosniff"


def test_the_command_saves_an_attachment_and_its_name_leads_nowhere(office, case, triage, tmp_path):
    (folder := tmp_path / "saved").mkdir()
    assert triage("attachment", case.id, "1", "--output", folder / "mine.png").returncode == 0
    assert triage("attachment", case.id, "2", "--output", folder).returncode == 0
    assert sorted(path.read_bytes() for path in folder.iterdir()) == sorted([PICTURE, SCRIPT])
    refused = triage("attachment", case.id, "3")
    assert refused.returncode == 1 and "numbered 1 to 2" in refused.stderr


def test_a_mail_is_found_again_in_a_renumbered_folder(office, case, account):
    account.renumber()
    assert Originals(office.store, office.settings).attachment(case, 1).data == PICTURE


def test_a_mail_that_has_left_the_mailbox_says_so_and_shows_its_start(office, ann, case, account):
    with account.client() as client:
        client.create_folder("Done")
        client.select_folder("INBOX")
        client.move("1:*", "Done")
    page = ann.get(f"/cases/{case.id}/mails/1").text
    assert "has left the mailbox" in page and "the second invoice" in page
    with pytest.raises(Refused, match="has left the mailbox"):
        Originals(office.store, office.settings).attachment(case, 1)


def test_a_replys_files_go_out_with_its_resend_too(office, case, smtp):
    smtp.at_data = ["cut"]
    office.reviewer().reply(case, "Here is the invoice.", how=Sending(files=(File("invoice.pdf", b"%PDF-1"),)))
    office.reviewer().resolve(office.settle(case), was_sent=False)
    assert office.settle(case).status == "sent"
    sent = [[(part.get_filename(), part.get_content()) for part in mail.iter_attachments()] for mail in smtp.mails]
    assert sent == [[("invoice.pdf", b"%PDF-1")]] * 2
