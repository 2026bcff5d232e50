"""Colleagues, people in copy, and mail that names its case only by its subject."""

from datetime import UTC, datetime, timedelta

import pytest

from cases.conversation import links
from cases.storage import keys
from mail.reading.files import read_mail_file
from mail.reading.parse import parse_mail
from tests.support.basics import ADDRESS, BILLING, BUG, QUESTION, ROOT, bounce_of, make_mail
from worker.dry_run import dry_run
from worker.intake.storing import take_in
from worker.upkeep.forgetting import forget

FIRST = "<first@customer.example>"
MAYA, SAM, DANA = "maya@customer.example", "sam@customer.example", "dana@example.com"
PASSED = "mx.example.com; dmarc=pass header.from=example.com"


def reported(start):
    return list(read_mail_file(next((ROOT / "tests/fixtures/reported").glob(f"{start}*"))))


def first(content=QUESTION, **headers):
    return make_mail(content, Message_ID=FIRST, **headers)


def in_thread(sender, text="Open Reports.", **headers):
    return make_mail((f"Re: {QUESTION[0]}", text), sender, **{"In_Reply_To": FIRST} | headers)


def danas_answer(**headers):
    return in_thread(DANA, **{"To": MAYA, "Cc": ADDRESS} | headers)


def recipients(smtp):
    return [envelope.rcpt_tos for envelope in smtp.envelopes]


@pytest.fixture
def arrive(office, account):
    """Through Dovecot and the poller."""
    office.restart(**account.settings)
    office.poll()

    def deliver(*mails):
        account.deliver(*mails)
        office.poll()
        office.settle()
        return office.cases()

    return deliver


def test_mail_that_is_not_ours_to_answer_is_held(arrive, smtp):
    starts = ("colleague-answer", "support-only", "reply-to-our-answer-relay", "reply-to-our-answer-without")
    cases = {case.mail.sender.partition("@")[0]: case for case in arrive(*(reported(start)[0] for start in starts))}
    for name, hold in {"theo": "colleague", "nora": "only_copied", "ses": "wrote_back", "nohdr": "wrote_back"}.items():
        assert cases[name].status == "parked" and hold in cases[name].holds
    assert (smtp.mails, cases["theo"].sources, cases["theo"].ticket) == ([], [], None)


@pytest.mark.parametrize("address", [ADDRESS, ""])
def test_a_dry_run_holds_them_too(office, address):
    office.restart(address=address)
    held = {"staff-": "forwarded", "colleague-answer": "colleague", "support-only": "only_copied"}
    for start, hold in (held | {"reply-to-our-answer-without": "wrote_back"}).items():
        assert hold in dry_run(office.services, reported(start)[0]).holds


def test_a_forward_is_its_authors_case_which_their_later_mail_joins(arrive, office, smtp):
    nora = "nora@salon.example.org"
    [case] = arrive(*reported("staff-forward"))
    assert (case.status, case.mail.sender, case.mail.note) == ("parked", nora, "Can one of you take this?")
    assert list(case.holds) == ["forwarded"] and "Nora" in case.draft and smtp.mails == []
    [case] = arrive(make_mail(("Re: Exporting bookings", "All of them, I mean."), nora))
    office.reviewer().reply(case, "Open Reports.")
    office.settle()
    assert (recipients(smtp), smtp.mails[0]["Subject"]) == ([[nora]], "Re: Exporting bookings")


def test_a_colleagues_answer_and_a_copied_persons_mail_join_the_held_case(arrive, smtp):
    cases = {case.mails[0].sender[:3]: case for case in arrive(*reported("colleague-reply"), *reported("cc-person"))}
    assert [(case.status, len(case.mails)) for case in cases.values()] == [("parked", 2)] * 2 and smtp.mails == []
    assert cases["ivo"].mail.reply_to == "ivo@gym.example.org" and "colleague" in cases["ivo"].holds
    assert "legal" in cases["rit"].holds


def test_two_mails_on_one_subject_get_one_reply(arrive, smtp):
    [case] = arrive(*reported("second-mail"))
    assert (case.status, len(case.mails), len(smtp.mails)) == ("sent", 2, 1)


def test_a_colleagues_own_question_is_held_with_its_draft_unless_they_are_customers(office, smtp):
    case = office.handle(make_mail(QUESTION, DANA))
    assert (list(case.holds), smtp.mails) == (["colleague"], []) and "Export" in case.draft
    office.restart(not_colleagues="example.com")
    assert office.handle(make_mail(QUESTION, "theo@example.com")).status == "sent"


def test_what_a_colleague_tells_a_customer_files_no_bug_and_is_not_answered_later(office):
    case = office.handle(first(BUG, sender=DANA, To=MAYA, Cc=ADDRESS))
    later = office.handle(in_thread(MAYA, QUESTION[1]))
    assert (later.id, later.status, later.ticket, later.mail.reply_to) == (case.id, "parked", None, MAYA)


@pytest.mark.parametrize(
    ("servers", "headers", "status"),
    [
        ("mx.example.com", {"Authentication_Results": PASSED}, "handled"),
        ("mx.example.com", {}, "queued"),
        ("mx.example.com", {"Authentication_Results": PASSED, "X_BeenThere": ADDRESS}, "queued"),
        ("", {"Authentication_Results": PASSED}, "queued"),
        ("mx.example.com", {"Authentication_Results": PASSED.replace("pass", "fail")}, "queued"),
        ("mx.example.com", {"Authentication_Results": PASSED.replace("=example.com", "=other.example")}, "queued"),
        ("mx.example.com", {"Authentication_Results": "x." + PASSED}, "queued"),
        ("mx.example.com", {"Authentication_Results": PASSED, "In_Reply_To": None}, "queued"),
        ("mx.example.com", {"Authentication_Results": PASSED, "To": ADDRESS, "Cc": MAYA}, "queued"),
    ],
    ids=["vouched for", "no verdict", "group", "none named", "fails", "other domain", "other server", "no id", "to us"],
)
def test_only_an_answer_that_our_server_vouches_for_closes_the_case(office, servers, headers, status):
    office.restart(trusted_mail_servers=servers)
    before, answer = office.receive(first()), danas_answer(**headers)
    case = office.receive(answer)
    assert (case.id, case.status, case.mail.reply_to) == (before.id, status, MAYA)
    assert ("colleague" in case.holds) == (status == "queued") and office.receive(answer) is None


def test_the_copy_in_sent_closes_a_case_that_the_one_in_the_inbox_only_held(arrive, account):
    answer = danas_answer()
    arrive(first(BILLING), answer)
    account.deliver(answer, folder="Sent")
    assert [case.status for case in arrive()] == ["handled"]


def test_a_remark_stops_an_approved_reply_and_never_reaches_the_customer(office, smtp):
    office.reviewer().reply(office.handle(first(BILLING)), "Refunded.")
    case = office.handle(in_thread(DANA, "Wait, she is a known fraudster."))
    assert (case.status, smtp.mails) == ("parked", []) and "fraudster" in case.mails[-1].text
    assert [mail.sender for mail in case.unanswered] == [MAYA]
    office.reviewer().reply(case, "We are looking into it.")
    assert office.settle(case).status == "sent"
    assert (recipients(smtp), smtp.mails[0]["In-Reply-To"]) == ([[MAYA]], FIRST)


def test_on_an_answered_case_a_remark_gets_a_case_and_an_answer_is_only_noted(office, smtp):
    answered = office.handle(first())
    remark = office.handle(in_thread(DANA, "That answer was wrong, please ring her."))
    assert remark.id != answered.id and remark.status == "parked" and answered.id in remark.holds["colleague"]
    noted = office.handle(danas_answer())
    assert (noted.id, noted.status, len(smtp.mails)) == (answered.id, "sent", 1)
    assert office.receive(in_thread(MAYA, "It does not work.")).id == answered.id


@pytest.mark.parametrize("headers", [{}, {"In_Reply_To": None, "Cc": MAYA}], ids=["by its id", "by its subject"])
def test_a_copied_person_does_not_take_the_first_writers_answer_away(office, smtp, headers):
    office.receive(first(Cc=SAM))
    case = office.handle(in_thread(SAM, "For last year too.", **headers))
    assert (case.status, len(case.mails), case.mail.copies, smtp.mails) == ("parked", 2, [MAYA], [])


def test_a_stranger_cannot_draw_a_thread_into_their_own_case(office):
    case = office.receive(first(BILLING, Cc=SAM))
    office.receive(first(sender="eve@other.example", Cc=f"{MAYA}, {SAM}"))
    assert [office.receive(in_thread(sender)).id for sender in (SAM, MAYA)] == [case.id] * 2


@pytest.mark.parametrize("subject", [QUESTION[0], ""])
@pytest.mark.parametrize("parent", [None, "<0102@relay.example>"])
def test_an_answer_to_our_reply_joins_its_case_without_our_message_id(office, smtp, subject, parent):
    case = office.handle(make_mail((subject, QUESTION[1])))
    again = make_mail((smtp.mails[0]["Subject"].replace("Re:", "[EXT] AW:"), QUESTION[1]), In_Reply_To=parent)
    joined = office.receive(again)
    assert joined.id == case.id and "wrote_back" in joined.holds


def test_the_id_that_a_relay_gave_our_reply_leads_to_its_case(office):
    case, relayed = office.handle(first()), "<0102@relay.example>"
    office.store.update(case.id, lambda case: case.replies[0].known_as.append(relayed))
    office.receive(bounce_of(make_mail(Message_ID=relayed)))
    assert "bounced" in office.store.get(case.id).holds
    assert office.receive(make_mail(BILLING, In_Reply_To=relayed)).id == case.id
    assert "wrote_back" in office.receive(make_mail(sender="maya@home.example", In_Reply_To=relayed)).mail.holds


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, {"sender": SAM}),
        ({"sender": "web@example.com", "Reply_To": MAYA}, {"sender": "web@example.com", "Reply_To": SAM}),
        ({"Subject": ""}, {"Subject": ""}),
        ({"Subject": "[Order 1] Late"}, {"Subject": "Re: [Order 2] Late"}),
    ],
    ids=["two people", "two visitors of a form", "no subject", "two orders"],
)
def test_a_subject_alone_joins_nothing(office, one, other):
    assert office.receive(make_mail(**one)).id != office.receive(make_mail(**other)).id


def test_a_subject_counts_for_one_mailbox_for_a_month_and_until_the_answer(office):
    def receive(**changes):
        raw = make_mail()
        mail = parse_mail(raw, office.settings.ours).model_copy(update=changes)
        return take_in(office.store, office.waker, mail, raw)

    cases = [receive(arrived_at=datetime.now(UTC) - timedelta(days=31)), receive()]
    office.settle()
    cases += [receive(arrived_at=datetime.now(UTC) + timedelta(seconds=5)), receive(mailbox_name="billing")]
    assert len({case.id for case in cases}) == 4
    assert receive(answered_from="billing").id == cases[-1].id and receive(answered_from="sales").mailbox == "sales"


def test_a_link_that_a_later_case_has_taken_over_outlives_a_change_to_the_first(office):
    answered = office.handle(first())
    waiting = office.receive(make_mail())
    office.store.update(answered.id, lambda case: setattr(case.mails[0], "topic", "another"))
    assert office.receive(make_mail()).id == waiting.id != answered.id


def test_a_case_with_only_the_links_of_an_earlier_release_is_found(office):
    case = office.receive(first(BILLING, Cc=SAM))
    office.redis.hdel(keys.LINKS, *links(case) - {f"{MAYA} {FIRST}"})
    assert office.receive(in_thread(SAM, Cc=MAYA)).id == case.id
    office.store.add_missing_links([case.id])
    assert office.receive(in_thread(DANA)).id == office.receive(make_mail(BILLING)).id == case.id


def test_forgetting_a_colleague_leaves_the_case_and_forgetting_its_customer_leaves_nothing(office):
    [forward] = reported("staff-forward")
    theo, case = "theo@example.com", office.receive(forward)
    office.handle(in_thread(theo, "She is a friend of mine.", In_Reply_To=case.mail.message_id))
    forget(office.redis, office.settings, theo)
    left = office.store.get(case.id)
    assert left.mail.reply_to == "nora@salon.example.org"
    assert not any(words in left.model_dump_json() for words in (theo, "friend", "take this"))
    assert forget(office.redis, office.settings, left.mail.reply_to).cases == 1
    assert office.redis.hlen(keys.LINKS) == 0
