"""Suggest always, draft when likely, send only when sure, and file a bug only when no article may answer."""

import pytest

from backends.knowledge import base
from desk import views
from tests.support.basics import BILLING, BUG, OUTAGE, QUESTION, UNDOCUMENTED, both_savers, make_mail
from worker.setup.bugs import open_bugs

BROKEN_EXPORT = ("Export is broken", "When I click Export CSV to export my bookings, I get an error and no file.")


def tickets(office):
    return [bug.ticket for bug in open_bugs(office.settings, office.redis).tickets()]


def test_every_mail_that_asks_something_has_suggestions_even_with_the_model_down(office, ollama):
    ollama.answer = lambda _: 404
    shown = [views.details(office.handle(make_mail(mail))) for mail in (QUESTION, BILLING, OUTAGE, BUG, UNDOCUMENTED)]
    assert all(len(set(case["suggestions"])) == 3 and 0 <= case["confidence"] <= 1 for case in shown)
    assert [case["suggestions"][0] for case in shown[:2]] == ["export-bookings.md", "invoices.md"]
    assert shown[0]["confidence"] > 0.9 > 0.1 > shown[-1]["confidence"]


@pytest.mark.parametrize(
    ("confidence", "status", "holds", "drafted"),
    [(0.4, "parked", ["no_docs"], False), (0.6, "parked", ["weak_match"], True), (0.9, "sent", [], True)],
)
def test_what_is_done_follows_the_confidence(office, monkeypatch, confidence, status, holds, drafted):
    monkeypatch.setattr(base, "confidence", lambda *_: confidence)
    case = office.handle(make_mail(QUESTION))
    assert (case.status, list(case.holds), "Export CSV" in case.draft) == (status, holds, drafted)
    assert (case.suggestions[0].article, case.confidence) == ("export-bookings.md", confidence)


@both_savers
def test_a_complaint_that_an_article_may_answer_is_filed_only_by_a_reviewer(office, smtp):
    case = office.handle(make_mail(BROKEN_EXPORT))
    assert case.status == "parked" and "maybe_bug" in case.holds and not tickets(office) and not smtp.mails
    case = office.settle(office.reviewer().file(case))
    assert (case.status, case.ticket, tickets(office)) == ("parked", "BUG-1", ["BUG-1"])
    assert "BUG-1" in case.draft and "maybe_bug" not in case.holds
    case = office.settle(office.reviewer().redraft(case, "Say sorry."))
    assert "BUG-1" in case.draft and tickets(office) == ["BUG-1"]


def test_a_reviewer_can_file_what_was_taken_for_a_question(office, triage):
    case = office.handle(make_mail(UNDOCUMENTED))
    assert triage("file", case.id).returncode == 0
    assert office.settle(case).draft.count("BUG-1") == 1


def test_a_wish_that_an_article_may_meet_gets_no_bare_acknowledgement(office, monkeypatch, smtp):
    monkeypatch.setattr(base, "confidence", lambda *_: 0.4)
    case = office.handle(make_mail(("Idea", "It would be lovely if you added a way to export bookings some day.")))
    assert (case.intent, list(case.holds), smtp.mails) == ("feature", ["weak_match"], [])
