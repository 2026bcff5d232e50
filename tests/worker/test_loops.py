import pytest

from tests.support.basics import ADDRESS, QUESTION, bounce_of, make_mail


def test_automated_mail_is_ignored_with_its_reason_and_retry_brings_it_to_a_person(triage, office, smtp, ollama):
    case = office.handle(make_mail(Auto_Submitted="auto-generated"))
    [row] = triage.json("list", "--status", "ignored")
    assert row["reason"] and ollama.requests == []
    assert [triage("retry", case.id).returncode for _ in range(2)] == [0, 1]
    case = office.settle(case)
    assert (case.status, smtp.mails) == ("parked", []) and case.draft


def test_an_out_of_office_answer_to_our_reply_leaves_the_case_closed(office, smtp):
    case = office.handle(make_mail())
    away = office.handle(make_mail(In_Reply_To=smtp.mails[0]["Message-ID"], Auto_Submitted="auto-replied"))
    assert (away.status, office.store.get(case.id)) == ("ignored", case)


def test_our_own_reply_is_ignored_when_it_comes_back(office, smtp):
    office.handle(make_mail())
    assert office.handle(smtp.envelopes[0].original_content).status == "ignored"


def test_a_bounce_reopens_its_case_for_a_person_and_a_delay_notice_does_not(office, smtp):
    case = office.handle(make_mail())
    sent = smtp.envelopes[0].original_content
    office.handle(bounce_of(sent, "delayed", "4.4.1"))
    office.handle(bounce_of(make_mail(sender=ADDRESS, To="typo@example.com", References=smtp.mails[0]["Message-ID"])))
    assert office.settle(case).status == "sent"

    assert office.handle(bounce_of(sent)).status == "ignored"
    case = office.settle(case)
    assert (case.status, len(smtp.mails)) == ("parked", 1) and "maya@customer.example" in case.holds["bounced"]
    office.reviewer().approve(case)
    office.settle()
    office.handle(bounce_of(sent, status="5.2.2"))
    assert (office.settle(case).status, len(smtp.mails)) == ("sent", 2)


@pytest.mark.parametrize(
    ("robot_address", "replies"),
    [("robot@other.example", 5), ("robot+{}@other.example", 5), ("robot{}@other.example", 8)],
)
def test_two_robots_stop_answering_each_other(office, smtp, robot_address, replies):
    """The other robot answers each reply with a fresh mail that has no thread and no telltale header."""
    office.restart(auto_replies_per_hour=8)
    answered = -1
    while answered < len(smtp.mails) < 50:
        answered = len(smtp.mails)
        case = office.handle(make_mail(QUESTION, robot_address.format(answered)))
    assert (len(smtp.mails), case.status, list(case.holds)) == (replies, "parked", ["reply_cap"])
    office.reviewer().approve(case)
    assert office.settle(case).status == "sent"


def test_two_installations_do_not_answer_each_other(office, smtp):
    office.handle(make_mail(sender="help@other.example"))
    office.redis.flushall()
    office.restart(address="help@other.example")
    theirs = office.handle(smtp.envelopes[0].original_content)
    assert (theirs.mail.sender, theirs.status, len(smtp.mails)) == (ADDRESS, "ignored", 1)
