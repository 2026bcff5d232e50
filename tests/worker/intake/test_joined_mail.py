"""Mail that shares a case, or reaches two mailboxes, is not lost behind other mail."""

import pytest

from tests.support.basics import ADDRESS, QUESTION, make_mail

MAYA, SAM, DANA, ACCOUNTS = "maya@customer.example", "sam@customer.example", "dana@example.com", "billing@example.com"
LEGAL = ("Question", "You charged me twice. Refund me or my lawyer will sue you.")


def only_case(office):
    office.settle()
    (case,) = office.cases()
    return case


@pytest.fixture
def second(read, office, dovecot):
    def add(**own):
        account = dovecot.account()
        office.restart(mailboxes={"billing": {"address": ACCOUNTS, **account.settings, **own}})
        read(), read(mailbox="billing")
        return account

    return add


@pytest.mark.parametrize(
    ("sender", "parent", "status"), [(MAYA, None, "parked"), (SAM, "<a@x>", "parked"), (MAYA, "<a@x>", "handled")]
)
def test_a_colleagues_answer_closes_a_case_only_if_it_covers_each_mail(read, office, account, sender, parent, status):
    read()
    later = make_mail(("Question", QUESTION[1]), sender, Message_ID="<b@x>", In_Reply_To=parent)
    account.deliver(make_mail(LEGAL, Message_ID="<a@x>", Cc=SAM), later)
    read()
    account.deliver(
        make_mail(("Re: Question", "Open Reports."), ADDRESS, To=sender, In_Reply_To="<b@x>"), folder="Sent"
    )
    read()
    assert only_case(office).status == status


@pytest.mark.parametrize("mode", ["auto", "review"])
def test_a_colleague_who_writes_to_the_customer_and_to_us_reaches_a_person(office, smtp, mode):
    office.restart(mode=mode, trusted_mail_servers="mx.example.com")
    office.handle(make_mail(Message_ID="<a@x>"))
    asks = (f"Re: {QUESTION[0]}", "Sorry, Maya. Support: please refund her today.")
    vouched = "mx.example.com; dmarc=pass header.from=example.com"
    office.receive(make_mail(asks, DANA, To=f"{MAYA}, {ADDRESS}", In_Reply_To="<a@x>", Authentication_Results=vouched))
    assert "colleague" in (case := only_case(office)).holds
    assert office.settle(office.reviewer().reply(case, "It is refunded.")).status == "sent"
    assert smtp.envelopes[-1].rcpt_tos == [MAYA]


def test_what_another_mailbox_passes_on_reaches_a_person(read, second, office, account):
    second()
    account.deliver(make_mail(("For you", f"From: Maya Lind\nSent: Monday\n\n{QUESTION[1]}"), ACCOUNTS))
    read()
    assert (case := only_case(office)).needs_person and "colleague" in case.holds


def test_the_answering_mailboxs_settings_count_whichever_reads_first(read, second, office, account):
    second(form_senders=["forms@site.example"])
    headers = {"To": ACCOUNTS, "Cc": ADDRESS, "Reply_To": MAYA, "Auto_Submitted": "auto-generated"}
    account.deliver(make_mail(QUESTION, "forms@site.example", **headers))
    read()
    assert ((case := only_case(office)).mailbox, case.status) == ("billing", "sent")


def test_a_flag_on_the_other_mailboxs_copy_stops_the_reply(read, second, office, account):
    second().deliver(raw := make_mail(Cc=ACCOUNTS))
    account.deliver(raw)
    with account.opened() as client:
        client.add_flags([1], [rb"\Answered"])
    read(mailbox="billing"), read()
    assert "dealt_with" in only_case(office).holds


def test_a_follow_up_to_another_mailbox_is_held(read, second, office, account):
    second(mode="review").deliver(make_mail(To=ACCOUNTS, In_Reply_To="<a@x>"))
    account.deliver(make_mail(Message_ID="<a@x>"))
    read(), read(mailbox="billing")
    assert "other_mailbox" in only_case(office).holds


def test_a_colleagues_postscript_to_our_reply_is_not_taken_for_that_reply(read, office, account, smtp):
    read()
    account.deliver(make_mail(Message_ID="<a@x>"))
    read()
    ours = only_case(office).replies[0].message_id
    headers = {"To": MAYA, "In_Reply_To": ours, "References": f"<a@x> {ours} {ours}"}
    account.deliver(make_mail(("Re: x", "One more thing."), ADDRESS, **headers), folder="Sent")
    read()
    assert [reply.by for reply in only_case(office).replies] == ["triage", "a colleague"]
