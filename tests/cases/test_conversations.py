import time
from datetime import UTC, date, datetime, timedelta

import pytest

from cases.errors import Refused
from tests.support.basics import ADDRESS, BILLING, QUESTION, both_savers, bounce_of, make_mail
from tests.support.dovecot import PASSWORD
from tests.support.loopback import CLOSED_PORT

FIRST = "<first@customer.example>"
MAYA = "maya@customer.example"


def first(content=QUESTION, **headers):
    return make_mail(content, Message_ID=FIRST, **headers)


def follow_up(text, parent=FIRST, **headers):
    return make_mail(("Re: my mail", text), In_Reply_To=parent, **headers)


def colleagues_reply(**headers):
    return make_mail(("Re: Charged twice", "Sorted, Maya."), ADDRESS, **{"To": MAYA, "In_Reply_To": FIRST} | headers)


@pytest.fixture
def mailbox(office, account):
    office.restart(**account.settings)
    office.poll()
    return account


@both_savers
def test_a_follow_up_joins_its_case_voids_the_draft_and_keeps_the_holds(office, smtp):
    seen = office.handle(first(BILLING))
    case = office.receive(follow_up("Thanks!"))
    assert (case.id, case.draft, len(case.mails)) == (seen.id, "", 2) and case.revision > seen.revision
    case = office.settle(case)
    with pytest.raises(Refused, match="revision"):
        office.reviewer().approve(seen)
    assert (case.status, smtp.mails) == ("parked", []) and "billing" in case.holds
    office.reviewer().reply(case, "Refunded.")
    office.settle()
    assert [mail["In-Reply-To"] for mail in smtp.mails] == [case.mail.message_id]


def test_a_follow_up_stops_an_approved_reply_that_has_not_left_and_keeps_its_text(office, smtp):
    office.reviewer().reply(office.handle(first(BILLING)), "Refund on its way.")
    case = office.handle(follow_up("Wait, it was three times."))
    assert (case.status, smtp.mails) == ("parked", [])
    assert any("Refund on its way." in event.detail for event in case.events)


def test_someone_else_who_names_the_message_id_does_not_join(office):
    case = office.handle(first(BILLING))
    assert office.handle(follow_up("Me too", sender="eve@other.example")).id != case.id
    assert office.store.get(case.id) == case


def test_a_burst_of_three_mails_gets_one_reply(office, smtp):
    office.restart(settle_seconds=3600)
    for raw in (first(), follow_up("I mean all my bookings."), follow_up("Export to Excel, ideally.")):
        case = office.handle(raw)
    office.restart(settle_seconds=0)
    office.skip_back_off(case)
    office.settle()
    assert [(case.status, len(case.mails)) for case in office.cases()] == [("sent", 3)]
    assert len(smtp.mails) == 1


@pytest.mark.parametrize("sender", [MAYA, "maya@home.example"])
def test_a_customer_who_writes_back_after_an_automatic_answer_gets_a_person(office, smtp, sender):
    answered = office.handle(first())
    case = office.handle(follow_up(QUESTION[1], smtp.mails[0]["Message-ID"], sender=sender))
    assert (case.status, len(smtp.mails), case.id == answered.id) == ("parked", 1, sender == MAYA)
    assert "wrote_back" in case.holds


def test_a_follow_up_to_an_unconfirmed_reply_waits_until_that_is_settled(office, smtp):
    smtp.at_data.append("cut")
    office.handle(first())
    case = office.handle(follow_up("Hello?"))
    assert case.status == "unconfirmed"
    office.reviewer().resolve(case, was_sent=False)
    assert (office.settle(case).status, len(smtp.mails)) == ("parked", 1)


def test_each_distinct_mail_has_one_outcome_whatever_its_message_id(office):
    no_id = make_mail(Message_ID=None)
    dated = {"Date": "Tue, 03 Mar 2026 09:12:40 +0000"}
    through_a_group = first((QUESTION[0], QUESTION[1] + "\r\n\r\n____\r\nSent through the Help group."), **dated)
    reused_id = first((QUESTION[0], "Another matter altogether."), **dated)
    deliveries = [no_id, b"Received: again\r\n" + no_id, first(**dated), through_a_group, reused_id, reused_id]
    assert [office.receive(raw) is not None for raw in deliveries] == [True, False, True, False, True, False]
    assert sum(len(case.mails) for case in office.cases()) == 3


@pytest.mark.parametrize("message_id", [FIRST, None])
def test_a_colleagues_answer_makes_the_case_handled_and_voids_the_draft(office, mailbox, smtp, message_id):
    seen = office.handle(make_mail(BILLING, Message_ID=message_id))
    mailbox.deliver(colleagues_reply(In_Reply_To=message_id, Message_ID="<own@example.com>"), folder="Sent")
    office.poll()
    case = office.settle(seen)
    assert (case.status, case.draft, case.replies[0].text, smtp.mails) == ("handled", "", "Sorted, Maya.", [])
    with pytest.raises(Refused, match="colleague answered"):
        office.reviewer().approve(seen)
    again = office.handle(follow_up(QUESTION[1], "<own@example.com>"))
    assert (again.id, again.status) == (seen.id, "parked")


@pytest.mark.parametrize("headers", [{"To": "accounts@example.com"}, {"Auto_Submitted": "auto-replied"}])
def test_a_forward_or_an_out_of_office_note_in_sent_is_no_answer(office, mailbox, headers):
    case = office.handle(first(BILLING))
    mailbox.deliver(colleagues_reply(**headers), folder="Sent")
    office.poll()
    assert office.settle(case).status == "parked"


def test_an_answer_to_an_earlier_mail_leaves_the_follow_up_open(office, mailbox):
    mailbox.deliver(first(), at=datetime.now(UTC) - timedelta(minutes=9))
    mailbox.deliver(colleagues_reply(), folder="Sent", at=datetime.now(UTC) - timedelta(minutes=5))
    mailbox.deliver(follow_up(QUESTION[1]))
    office.poll()
    office.settle()
    assert [(case.status, list(case.holds)) for case in office.cases()] == [("parked", ["wrote_back"])]


@pytest.mark.parametrize("content", [QUESTION, BILLING])
def test_sent_is_looked_at_again_just_before_sending(office, mailbox, smtp, content):
    case = office.receive(first(content))
    if content is BILLING:
        office.reviewer().approve(office.settle(case))
    mailbox.deliver(colleagues_reply(), folder="Sent")
    assert (office.settle(case).status, smtp.mails) == ("handled", [])


def test_a_reply_to_a_colleagues_own_mail_is_left_to_a_person(office, mailbox, smtp):
    mailbox.deliver(colleagues_reply(In_Reply_To=None, Message_ID="<own@example.com>"), folder="Sent")
    case = office.handle(follow_up(QUESTION[1], "<own@example.com>"))
    assert (case.status, list(case.holds), smtp.mails) == ("parked", ["wrote_back"], [])


def test_nothing_is_sent_while_sent_cannot_be_looked_at(office, smtp):
    office.restart(imap_url=f"imap://me@127.0.0.1:{CLOSED_PORT}", imap_password=PASSWORD)
    assert (office.handle(first()).status, smtp.mails) == ("sending", [])


def test_since_does_not_answer_what_the_team_has_answered(office, account, smtp):
    office.restart(**account.settings)
    account.deliver(first(BILLING), at=datetime.now(UTC) - timedelta(9))
    account.deliver(colleagues_reply(), folder="Sent", at=datetime.now(UTC) - timedelta(8))
    office.poll()
    office.poll(date.today() - timedelta(20))
    office.settle()
    assert [case.status for case in office.cases()] == ["handled"]


@pytest.mark.parametrize(
    ("provider_files", "we_file", "copies"), [(False, True, 1), (True, True, 1), (False, False, 0)]
)
def test_our_reply_is_filed_in_sent_once(office, mailbox, smtp, provider_files, we_file, copies):
    office.restart(file_in_sent=we_file)
    case = office.handle(first())
    if provider_files:
        raw = smtp.envelopes[0].original_content
        mailbox.deliver(raw.replace(b"Message-ID: <triage", b"Message-ID: <replaced"), folder="Sent")
    office.store.update(case.id, lambda case: setattr(case.replies[0], "at", case.replies[0].at - timedelta(seconds=9)))
    office.poll()
    office.poll()
    assert len(mailbox.contents("Sent")) == copies
    assert (office.settle(case).status, office.store.with_unfiled_replies()) == ("sent", [])


def test_an_unconfirmed_reply_that_turns_up_in_sent_is_confirmed(office, mailbox, smtp):
    smtp.at_data.append("cut")
    case = office.handle(first())
    mailbox.deliver(smtp.envelopes[0].original_content, folder="Sent")
    office.poll()
    assert (case.status, office.settle(case).status, len(smtp.mails)) == ("unconfirmed", "sent", 1)


def test_a_follow_up_that_crosses_a_colleagues_reply_is_not_closed_by_it(office, mailbox):
    office.handle(first(BILLING))
    case = office.handle(follow_up("Also close my account."))
    mailbox.deliver(colleagues_reply(), folder="Sent")
    office.poll()
    assert office.settle(case).status == "parked"


def test_an_old_answer_does_not_close_a_new_mail_that_reuses_its_message_id(office, mailbox):
    mailbox.deliver(colleagues_reply(), folder="Sent", at=datetime.now(UTC) - timedelta(minutes=10))
    assert office.handle(first()).status == "parked"


def test_a_follow_up_that_overtakes_its_parent_shares_its_case(office):
    assert office.receive(follow_up("To Excel, I mean.")).id == office.receive(first()).id


def test_a_colleagues_answer_that_is_read_before_the_follow_up_still_closes_it(office, mailbox):
    office.handle(first(BILLING))
    mailbox.deliver(colleagues_reply(References=FIRST, In_Reply_To="<second@c>"), folder="Sent")
    office.poll()
    mailbox.deliver(follow_up("Any news?", Message_ID="<second@c>"), at=datetime.now(UTC) - timedelta(seconds=30))
    office.poll()
    assert [case.status for case in office.cases()] == ["handled"]


def test_a_bounce_of_a_colleagues_reply_reopens_the_case(office, mailbox):
    case, reply = office.handle(first(BILLING)), colleagues_reply()
    mailbox.deliver(reply, folder="Sent")
    office.poll()
    office.handle(bounce_of(reply))
    assert "bounced" in office.settle(case).holds and office.store.get(case.id).status == "parked"


def test_sends_keep_to_the_providers_pace(office, smtp):
    office.restart(sends_per_minute=2)
    cases = [office.handle(make_mail(sender=f"c{number}@x.example")) for number in range(3)]
    assert [case.status for case in cases] == ["sent", "sent", "sending"]
    assert cases[2].wake_at > time.time()
    office.redis.delete("triage:limit:sends:60")
    office.skip_back_off(cases[2])
    assert (office.settle(cases[2]).status, len(smtp.mails)) == ("sent", 3)


def test_a_used_up_daily_limit_goes_to_a_person(office):
    office.restart(sends_per_day=1)
    office.handle(make_mail())
    assert "TRIAGE_SENDS_PER_DAY" in office.handle(make_mail(sender="b@x.example")).holds["send_failed"]
