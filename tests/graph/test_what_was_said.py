"""Trimmings, and mail that asks nothing, through the real graph. The mails are model-written."""

import pytest

from tests.support.basics import QUESTION, ROOT, make_mail

BANNER = "CAUTION: This email came from outside the company. Do not open links unless you know the sender."
FOOTER = "Regards,\nMaya Lind\nLind Legal Ltd\n\nThis email is confidential and may be legally privileged."


def reported(start):
    return next((ROOT / "tests/fixtures/reported").glob(f"{start}*")).read_bytes()


def test_a_mail_is_answered_alike_with_and_without_its_trimmings_and_the_reviewer_sees_them(office, smtp):
    subject, body = QUESTION
    plain = office.handle(make_mail(QUESTION))
    dressed = office.handle(make_mail((f"[EXTERNAL] {subject}", f"{BANNER}\n\n{body}\n\n{FOOTER}"), "m@b.example"))
    same = {"status", "intent", "urgency", "holds", "topic", "summary", "sources"}
    assert dressed.model_dump(include=same) == plain.model_dump(include=same) and plain.status == "sent"
    assert BANNER in dressed.mail.text and FOOTER in dressed.mail.text
    assert [mail["Subject"] for mail in smtp.mails] == [f"Re: {subject}"] * 2


def test_the_teams_own_phrase_counts_in_a_footer(office):
    office.restart(hold_phrases=["Lind Legal"])
    assert "own_rule" in office.handle(make_mail((QUESTION[0], f"{QUESTION[1]}\n\n{FOOTER}"))).holds


@pytest.mark.parametrize("start", ["cold-seo", "thanks-as", "thanks-it", "calendar", "outlook-recall", "other-help"])
def test_mail_that_asks_nothing_waits_calmly_for_a_person(office, smtp, start):
    case = office.handle(reported(start))
    assert (case.status, case.ticket, case.urgency, smtp.mails) == ("parked", None, "low", [])
    assert "no_request" in case.holds


def test_a_thank_you_sent_after_an_open_question_does_not_hide_it(office):
    first = office.receive(make_mail(QUESTION))
    case = office.handle(make_mail((f"Re: {QUESTION[0]}", "Thanks!"), In_Reply_To=first.mail.message_id))
    assert (case.id, case.status) == (first.id, "sent")


def answered_then(office, text, subject=f"Re: {QUESTION[0]}"):
    before = office.handle(make_mail(QUESTION))
    office.receive(make_mail((subject, text), In_Reply_To=before.replies[0].message_id))
    return before, office.store.get(before.id)


def test_a_plain_thank_you_changes_nothing_but_the_record(office):
    before, case = answered_then(office, f"{BANNER}\n\nThanks, that worked!\n\n{FOOTER}")
    assert case.model_dump(exclude={"mails", "events"}) == before.model_dump(exclude={"mails", "events"})
    assert (len(case.mails), case.events[-1].kind, office.store.needing_person_ids()) == (2, "thanked us", [])
    again = make_mail((f"Re: {QUESTION[0]}", "Now the file is empty."), In_Reply_To=case.mails[-1].message_id)
    case = office.handle(again)
    assert (case.id, case.status) == (before.id, "parked")
    assert [mail.text for mail in case.unanswered] == ["Now the file is empty."]


@pytest.mark.parametrize(
    "mail", [("Thanks, but it still fails.",), ("Thanks!\n-- \nWe will sue you.",), ("Thanks!", "Re: Refund my money")]
)
def test_a_thank_you_with_more_in_it_reaches_a_person(office, mail):
    assert answered_then(office, *mail)[1].needs_person


def test_a_reaction_is_ignored_and_leaves_its_case_alone(office):
    before, case = answered_then(office, "[like]  Maya Lind reacted to your message:")
    office.settle()
    assert case == before and sorted(case.status for case in office.cases()) == ["ignored", "sent"]


@pytest.mark.parametrize(("answer", "status"), [("Open Reports.", "sent"), ("Shall I cancel the plan?", "parked")])
def test_a_thumbs_up_reaches_a_person_if_it_accepts_an_offer(office, answer, status):
    office.restart(mode="review")
    case = office.settle(office.reviewer().reply(office.handle(make_mail()), answer))
    office.handle(make_mail((f"Re: {case.mail.subject}", "👍"), In_Reply_To=case.replies[0].message_id))
    assert office.store.get(case.id).status == status
