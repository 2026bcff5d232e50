from concurrent.futures import ThreadPoolExecutor

import pytest

from cases.errors import Refused
from tests.support.basics import BILLING, OUTAGE, QUESTION, UNDOCUMENTED, both_savers, make_mail, text_of
from worker.insight.history import checkpoint_history

pytestmark = both_savers


def test_a_routine_question_is_answered_from_the_docs(office, smtp):
    case = office.handle(make_mail(QUESTION, Message_ID="<q@customer.example>", References="<root@customer.example>"))
    [reply] = smtp.mails
    assert (case.status, case.holds, case.sources[0].article) == ("sent", {}, "export-bookings.md")
    assert "Export CSV" in text_of(reply)
    assert smtp.envelopes[0].rcpt_tos == ["maya@customer.example"]
    assert reply["Subject"] == "Re: Exporting bookings"
    assert reply["In-Reply-To"] == "<q@customer.example>"
    assert reply["References"].split() == ["<root@customer.example>", "<q@customer.example>", reply["Message-ID"]]
    assert reply["Auto-Submitted"] == "auto-replied"


def test_billing_mail_parks_on_an_interrupt_and_another_worker_resumes_it(office, smtp):
    case = office.handle(make_mail(BILLING))
    assert case.status == "parked" and "billing" in case.holds and case.draft
    assert checkpoint_history(office.redis, case)[-1]["interrupted"]
    assert smtp.mails == []

    office.restart()
    office.reviewer().approve(case)
    after = office.settle(case)
    [reply] = smtp.mails
    assert after.status == "sent"
    assert text_of(reply).splitlines() == case.draft.splitlines()
    assert reply["Auto-Submitted"] is None
    assert [(event.by, event.kind) for event in after.events][-2:] == [("ann", "approved"), ("triage", "sent")]


def test_a_critical_bug_is_held_and_still_gets_its_ticket(office, smtp):
    case = office.handle(make_mail(OUTAGE))
    assert (case.status, case.ticket, smtp.mails) == ("parked", "BUG-1", [])
    assert "urgent" in case.holds and "BUG-1" in case.draft


def test_a_rejection_sends_nothing(office, smtp):
    case = office.handle(make_mail(BILLING))
    office.reviewer().reject(case)
    assert (office.settle(case).status, smtp.mails) == ("rejected", [])
    assert checkpoint_history(office.redis, case)[-1]["next"] == []


def test_a_reviewers_text_is_sent_as_written(office, smtp):
    case = office.handle(make_mail(BILLING))
    office.reviewer().reply(case, "Grüße! We refunded [both] charges.\n.\nAnn")
    office.settle()
    assert text_of(smtp.mails[0]).splitlines() == ["Grüße! We refunded [both] charges.", ".", "Ann"]


def test_a_redraft_uses_the_note_and_comes_back_for_review(office, smtp):
    case = office.handle(make_mail(BILLING))
    office.reviewer().redraft(case, "Say that Ann will call.")
    again = office.settle(case)
    assert (again.status, smtp.mails) == ("parked", [])
    assert "Ann will call" in again.draft and "billing" in again.holds
    with pytest.raises(Refused, match="ann asked for a redraft at"):
        office.reviewer("bob").approve(case)
    office.reviewer("bob").approve(again)
    assert office.settle(case).status == "sent"
    assert "Ann will call" in text_of(smtp.mails[0])


def test_an_empty_draft_cannot_be_approved(office):
    case = office.handle(make_mail(UNDOCUMENTED))
    assert (case.status, case.draft) == ("parked", "") and "no_docs" in case.holds
    with pytest.raises(Refused, match="no draft"):
        office.reviewer().approve(case)
    with pytest.raises(Refused, match="empty"):
        office.reviewer().reply(case, " \n")


def test_of_reviewers_who_decide_at_once_one_wins_and_the_rest_learn_who(office, smtp):
    case = office.handle(make_mail(BILLING))

    def answer(name):
        try:
            office.reviewer(name).reply(case, f"From {name}")
        except Refused as refusal:
            return str(refusal)

    with ThreadPoolExecutor(6) as pool:
        refusals = dict(zip("abcdef", pool.map(answer, "abcdef"), strict=True))
        list(pool.map(office.advancer.advance, [case.id] * 6))
    [winner] = [name for name, refusal in refusals.items() if refusal is None]
    assert all(f"{winner} replied at" in refusal for refusal in refusals.values() if refusal)
    assert [text_of(mail).strip() for mail in smtp.mails] == [f"From {winner}"]


def test_a_held_case_is_listed_and_can_be_answered_while_its_draft_waits(office, smtp, ollama):
    office.restart(model_profile="capable")
    case = office.waiting_for_draft(make_mail(BILLING))
    assert case.status == "drafting" and office.store.needing_person() == [case]
    calls = len(ollama.requests)
    office.reviewer().reply(case, "Refunded.")
    office.fast_queue()
    assert office.store.get(case.id).status == "sent"
    assert (len(smtp.mails), len(ollama.requests), office.store.model_queue(9)) == (1, calls, [])


def test_a_decision_made_while_the_model_writes_beats_the_automatic_reply(office, smtp, ollama):
    case = office.waiting_for_draft(make_mail(QUESTION))
    answer = ollama.answer
    ollama.answer = lambda request: office.reviewer().reject(case) and answer(request)
    assert (office.settle(case).status, smtp.mails) == ("rejected", [])


def test_waking_a_case_again_changes_nothing(office, smtp):
    cases = [office.handle(make_mail(QUESTION)), office.handle(make_mail(BILLING, "tom@customer.example"))]
    for case in cases * 2:
        office.advancer.advance(case.id)
    assert [office.store.get(case.id) for case in cases] == cases
    assert len(smtp.mails) == 1


def test_a_parked_case_can_be_answered_even_if_its_checkpoints_are_gone(office, smtp):
    case = office.handle(make_mail(BILLING))
    office.advancer._graph.checkpointer.delete_thread(case.thread_id)
    office.reviewer().approve(case)
    assert (office.settle(case).status, len(smtp.mails)) == ("sent", 1)
