"""The store has forgotten a reply, and Sent has it."""

import re
from datetime import date, timedelta

import pytest

from mail.reading.parse import parse_mail
from tests.support.basics import ADDRESS, BILLING, QUESTION, bounce_of, make_mail
from worker.intake.storing import take_in

YESTERDAY = date.today() - timedelta(1)
FIRST = "<first@customer.example>"
REPLACED = "<replaced@provider.example>"


def with_another_id(raw):
    return re.sub(rb"(?m)^Message-ID: .*>", f"Message-ID: {REPLACED}".encode(), raw)


def as_released(raw):
    return re.sub(rb"(?m)^References:.*\r\n(?: .*\r\n)*", f"References: {FIRST}\r\n".encode(), raw)


def without_a_trace(raw):
    return re.sub(rb"(?m)^X-Triage-Reply:.*\r\n", b"", as_released(with_another_id(raw)))


def redis_file(redis):
    """Returns a function that rolls Redis back to this moment."""
    dumps = {key: redis.dump(key) for key in redis.scan_iter()}

    def roll_back():
        redis.flushall()
        for key, dump in dumps.items():
            redis.restore(key, 0, dump)

    return roll_back


def file_last_reply(account, smtp, change=bytes):
    account.deliver(change(smtp.envelopes[-1].original_content), folder="Sent")


@pytest.mark.parametrize("change", [as_released, with_another_id, without_a_trace])
def test_after_a_lost_store_only_the_unanswered_mail_is_answered(read, office, account, smtp, change):
    read()
    account.deliver(make_mail(Message_ID=FIRST))
    read()
    office.settle()
    file_last_reply(account, smtp, change)
    read()
    ((reply,),) = (case.replies for case in office.cases())
    assert reply.known_as == ([] if change is as_released else [REPLACED]) and not reply.unfiled

    office.redis.flushall()
    account.deliver(make_mail(sender="bo@customer.example"))
    read(YESTERDAY)
    office.settle()
    assert [mail["To"] for mail in smtp.mails] == ["maya@customer.example", "bo@customer.example"]
    assert [(case.status, len(case.replies)) for case in office.cases()] == [("sent", 1)] * 2


def test_a_worker_that_is_quicker_than_the_poller_finds_the_reply_itself(odd, office, account, smtp):
    first = office.handle(raw := make_mail(Message_ID=None))
    file_last_reply(account, smtp)
    office.redis.flushall()
    odd.names_only = True
    again = parse_mail(raw := raw.replace(b"\r\n\r\n", b"\r\nX-Again: 1\r\n\r\n", 1), office.settings.ours)
    again.arrived_at = first.mail.came_at  # as the poller has it from the server
    case = office.settle(take_in(office.store, office.waker, again, raw))
    assert len(smtp.mails) == 1 and case.status in ("sent", "parked") and len(case.replies) == 1


@pytest.mark.parametrize("moment", ["unread", "parked", "approved"])
def test_a_rollback_sends_no_reply_again_and_leaves_no_answered_case_open(read, office, account, smtp, moment):
    office.restart(mode="review")
    read()
    files = {"unread": redis_file(office.redis)}
    account.deliver(make_mail())
    read()
    case = office.settle(office.cases()[0])
    files["parked"] = redis_file(office.redis)
    office.reviewer().approve(case)
    files["approved"] = redis_file(office.redis)
    office.settle()
    file_last_reply(account, smtp)
    read()

    files[moment]()
    office.settle()
    read()
    office.settle()
    assert len(smtp.mails) == 1
    assert [(case.status, case.needs_person) for case in office.cases()] == [("sent", False)]


def test_a_forgotten_reply_does_not_close_a_later_mail(read, office, account, smtp):
    account.deliver(first := make_mail(Message_ID=FIRST))
    office.handle(first)
    file_last_reply(account, smtp)
    account.deliver(make_mail(("Re: Exporting bookings", QUESTION[1]), In_Reply_To=FIRST))
    office.redis.flushall()
    read(YESTERDAY)
    (case,) = office.cases()
    assert (office.settle(case).status, len(smtp.mails)) == ("parked", 1) and "wrote_back" in case.holds


def test_a_forgotten_reply_that_bounced_reaches_a_person(read, office, account, smtp):
    office.handle(first := make_mail())
    file_last_reply(account, smtp)
    account.deliver(first, bounce_of(smtp.envelopes[0].original_content))
    office.redis.flushall()
    read(YESTERDAY)
    assert [list(case.holds) for case in office.store.needing_person()] == [["bounced"]]


def test_an_out_of_office_notice_is_no_answer_but_one_in_a_second_sent_folder_is(read, office, account):
    with account.client() as client:
        client.create_folder("Sent Messages")
    read()
    account.deliver(make_mail(BILLING, Message_ID=FIRST))
    answer = {"sender": ADDRESS, "To": "maya@customer.example", "In_Reply_To": FIRST}
    account.deliver(make_mail(("Away", "Back soon."), Auto_Submitted="auto-replied", **answer), folder="Sent")
    read()
    assert office.cases()[0].status == "queued"
    account.deliver(make_mail(("Re: Charged twice", "Sorted."), **answer), folder="Sent Messages")
    read()
    assert office.cases()[0].status == "handled"


def test_a_colleagues_answer_is_found_where_the_search_knows_only_display_names(odd, read, office, account, smtp):
    odd.names_only = True
    read()
    office.handle(make_mail(sender="bo@customer.example"))  # so the worker has looked in Sent before
    account.deliver(make_mail(Message_ID=FIRST))
    read()
    answer = make_mail(("Re: Export", "Like so."), ADDRESS, To="Maya <maya@customer.example>", In_Reply_To=FIRST)
    account.deliver(answer, folder="Sent")
    office.settle()
    assert (sorted(case.status for case in office.cases()), len(smtp.mails)) == (["handled", "sent"], 1)
