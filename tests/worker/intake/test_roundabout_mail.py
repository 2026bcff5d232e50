"""Mail that belongs to a conversation, though its sender, its headers or the order of arrival hide that."""

from datetime import UTC, date, datetime, timedelta

import pytest

from tests.support.basics import ADDRESS, BILLING, QUESTION, make_mail

FIRST, MAYA, SAM, DANA = "<a@customer.example>", "maya@customer.example", "sam@customer.example", "dana@example.com"
REPLY = (f"Re: {QUESTION[0]}", QUESTION[1])


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def test_someone_whom_a_list_brought_into_a_held_thread_gets_no_automatic_answer(office, smtp):
    held = office.handle(make_mail(BILLING, Message_ID=FIRST, Cc="team@customer.example"))
    case = office.handle(make_mail(REPLY, SAM, To=f"{MAYA}, {ADDRESS}", In_Reply_To=FIRST))
    assert smtp.mails == [] and held.id in case.holds["wrote_back"]


def test_a_colleagues_answer_that_overtakes_the_question_holds_it(office, smtp):
    answer = office.handle(make_mail(REPLY, DANA, To=MAYA, Cc=ADDRESS, In_Reply_To=FIRST))
    case = office.handle(make_mail(Message_ID=FIRST, Cc=DANA))
    assert smtp.mails == [] and answer.id in case.holds["wrote_back"]


def test_an_answer_joins_its_case_under_any_clients_prefix(office):
    case = office.handle(make_mail())
    for prefix in ("Odg:", "Trả lời: Re:", "Re^2:", "Antw.:"):
        later = office.receive(make_mail((f"{prefix} {QUESTION[0]}", QUESTION[1])))
        assert later.id == case.id and "wrote_back" in later.holds


def test_a_copy_that_a_group_has_tagged_and_added_to_is_not_answered_again(office, smtp):
    same = {"Message_ID": FIRST, "Date": "Tue, 03 Mar 2026 09:12:40 +0000"}
    case = office.handle(make_mail(**same))
    copy = make_mail((f"[help] {QUESTION[0]}", f"{QUESTION[1]}\n\nSent to the Help group."), **same)
    assert (office.handle(copy).id, len(smtp.mails)) == (case.id, 1)


def test_an_answer_from_our_own_address_with_us_in_copy_stops_ours(office, smtp):
    case = office.receive(make_mail(Message_ID=FIRST))
    office.handle(make_mail(REPLY, ADDRESS, To=MAYA, Cc=ADDRESS, In_Reply_To=FIRST))
    assert smtp.mails == [] and "colleague" in office.store.get(case.id).holds
    assert office.handle(make_mail(REPLY, ADDRESS, To=SAM, Cc=ADDRESS, In_Reply_To="<b@x>")).status == "ignored"


def test_mail_in_sent_that_no_header_ties_to_the_case_still_stops_an_automatic_reply(read, office, account, smtp):
    def sent(name, subject, when, **headers):
        raw = make_mail((subject, "Open Reports."), ADDRESS, To=f"{name}@customer.example", **headers)
        account.deliver(raw, folder="Sent", at=when)

    ours = {"Message_ID": "<triage.0a.0123456789abcdef@example.com>"}
    sent("forgotten", REPLY[0], ago(days=5), **ours)
    sent("phoned", "Your call", ago(days=5))
    sent("regular", "Your call", ago(days=5))
    sent("afresh", "Your export", ago(minutes=1))
    sent("bare", "Re: Your message", ago(minutes=1), **ours)
    mails = {"forgotten": REPLY, "phoned": REPLY, "regular": QUESTION, "afresh": QUESTION, "bare": ("", QUESTION[1])}
    for name, content in mails.items():
        account.deliver(make_mail(content, f"{name}@customer.example", Message_ID=None), at=ago(minutes=2))
    read(date.today() - timedelta(1))
    office.settle()
    assert [mail["To"] for mail in smtp.mails] == ["regular@customer.example"]


def test_a_reviewer_is_shown_a_colleagues_answer_that_has_no_thread_headers(read, office, account):
    read()
    case = office.handle(make_mail(BILLING))
    account.deliver(make_mail((f"RE: {BILLING[0]}", "It is refunded."), ADDRESS, To=MAYA), folder="Sent")
    read()
    case = office.settle(case)
    assert (case.status, [reply.text for reply in case.replies]) == ("parked", ["It is refunded."])


@pytest.mark.parametrize(
    ("headers", "outcome"),
    [({"sender": DANA, "To": MAYA, "Cc": ADDRESS, "In_Reply_To": FIRST}, ("parked", 0)), ({}, ("sent", 1))],
    ids=["a colleague's answer", "a second mail"],
)
def test_a_reply_waits_for_mail_on_its_case_that_is_still_unread(read, office, account, smtp, headers, outcome):
    read()
    account.deliver(make_mail(Message_ID=FIRST), make_mail(sender=SAM))
    read()
    account.deliver(make_mail(REPLY, **headers), make_mail(BILLING, SAM))
    office.settle()
    assert [mail["To"] for mail in smtp.mails] == [SAM]
    read()
    case = office.settle(next(case for case in office.cases() if case.mail.sender == MAYA))
    assert (case.status, len(case.replies)) == outcome


def test_the_look_into_another_mailbox_is_made_for_its_plus_address_too(read, office, account, dovecot, smtp):
    billing = dovecot.account()
    office.restart(mailboxes={"billing": {"address": "billing@example.com", **billing.settings}})
    read(), read(mailbox="billing")
    account.deliver(make_mail(Message_ID=FIRST, Cc="Billing+EU@example.com"))
    billing.deliver(make_mail(REPLY, "billing@example.com", To=MAYA, In_Reply_To=FIRST), folder="Sent")
    read()
    office.settle()
    assert smtp.mails == []


def test_a_sent_folder_is_known_by_its_name_in_the_colleagues_language(read, office, account, smtp):
    with account.client() as client:
        client.create_folder("Éléments envoyés")
    read()
    account.deliver(make_mail(Message_ID=FIRST))
    account.deliver(make_mail(REPLY, ADDRESS, To=MAYA, In_Reply_To=FIRST), folder="Éléments envoyés")
    read()
    assert [case.status for case in office.cases()] == ["handled"]
