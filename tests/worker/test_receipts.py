"""Held mail gets at most one receipt, which is no answer."""

from datetime import UTC, date, datetime, timedelta

import pytest

from cases.holds import Hold, Trait
from cases.model import Case, Mail, Status
from cases.receipts import may_get_receipt
from cases.storage.pause import pause, resume
from cases.storage.receipts import note_receipts
from tests.support.basics import BILLING, bounce_of, make_mail, parse, text_of
from worker.lines import Lines
from worker.upkeep.forgetting import forget

TEXT = "We have your mail, and a person will answer."


@pytest.fixture
def send(office):
    """Each round is another worker's, which remembers nothing."""
    office.restart(receipt=TEXT)
    note_receipts(office.redis, "main", on=True)

    def send(**changes):
        office.restart(**changes)
        office.advancer.receipts.send_due(Lines(office.redis, office.waker, 2))

    return send


def test_one_receipt_changes_nothing_and_its_answer_and_bounce_join_the_case(office, send, smtp):
    before = office.handle(make_mail(BILLING, Cc="bo@customer.example"))
    pause(office.redis, "ann")
    send()
    resume(office.redis, "ann")
    send(mode="shadow")
    assert smtp.mails == []
    send(mode="auto")
    (receipt,) = smtp.mails
    assert (text_of(receipt).strip(), receipt["Auto-Submitted"], receipt["Cc"]) == (TEXT, "auto-replied", None)
    office.receive(bounce_of(smtp.envelopes[0].original_content))
    after = office.store.get(before.id)
    assert after.model_copy(update={"receipt": None, "events": before.events}) == before
    assert [event.kind for event in after.events[-2:]] == ["sent a receipt", "could not deliver the receipt"]
    assert office.handle(make_mail(("Also", BILLING[1]), In_Reply_To=receipt["Message-ID"])).id == before.id
    office.handle(make_mail(BILLING, "desk-2@other.example", In_Reply_To=receipt["Message-ID"]))
    send()
    assert len(smtp.mails) == 1
    forget(office.redis, office.settings, "maya@customer.example")
    assert office.store.peek(before.id) is None


@pytest.mark.parametrize(
    ("answer", "state", "count"), [("451 Later", "sent", 1), ("cut", "unconfirmed", 1), ("550 No", "bounced", 0)]
)
def test_only_a_receipt_that_surely_did_not_go_is_tried_again(office, send, smtp, answer, state, count):
    case, smtp.at_data = office.handle(make_mail(BILLING)), [answer]
    send()
    send()
    after = office.store.get(case.id)
    assert (after.receipt.state, len(smtp.mails), after.holds, after.status) == (state, count, case.holds, case.status)


def test_the_cap_and_a_late_rule_stop_it(office, send, smtp):
    office.handle(make_mail(BILLING))
    send(auto_replies_per_sender=0)
    send(auto_replies_per_sender=5, hold_domains="customer.example")
    assert smtp.mails == []


def test_in_sent_it_is_no_answer_and_a_backlog_or_mail_that_was_put_away_gets_none(office, send, smtp, account):
    office.restart(**account.settings)
    account.deliver(make_mail(BILLING, "old@customer.example"), at=datetime.now(UTC) - timedelta(minutes=5))
    office.poll(since=date.today() - timedelta(days=1))
    account.deliver(make_mail(BILLING), make_mail(BILLING, "away@customer.example"))
    office.poll()
    with account.opened() as client:
        client.delete_messages(client.search()[-1:])
    office.settle()
    send()
    send()
    (envelope,) = smtp.envelopes
    assert envelope.rcpt_tos == ["maya@customer.example"]
    bare = parse(envelope.original_content)
    for name in ("Message-ID", "X-Triage-Receipt", "References", "Auto-Submitted"):
        del bare[name]
    account.deliver(envelope.original_content, bare.as_bytes(), folder="Sent")
    office.poll()
    assert [(case.status, case.replies) for case in office.cases()] == [(Status.PARKED, [])] * 3


def test_no_hold_that_speaks_against_an_automatic_reply_allows_one():
    def allowed(hold):
        return may_get_receipt(
            Case(status=Status.PARKED, holds={hold: ""}, mails=[Mail(key="k", reply_to="a@x.example")])
        )

    never = [hold for hold in Hold if Trait.ADDRESS_DOUBT in hold.traits]
    never += [
        "dealt_with",
        "old_mail",
        "restored",
        "no_request",
        "own_rule",
        "tier",
        "wrote_back",
        "safety",
        "unheard_of",
    ]
    assert allowed("billing") and not any(map(allowed, never))
