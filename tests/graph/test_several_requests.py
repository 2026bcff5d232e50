import json
from dataclasses import replace

import pytest

from backends.knowledge import Found, KnowledgeBase
from cases.errors import Transient
from cases.holds import Hold
from tests.support.basics import BUG, QUESTION, UNDOCUMENTED, both_savers, make_mail, text_of
from tests.support.scripted_ollama import sensible_answer

EXPORT, REMINDERS = QUESTION[1], "How do I change when reminders are sent to clients?"
CHARGED = "Why was my card charged twice this month?"


def listing(*requests):
    return make_mail(("A few things", "\n".join(f"{n}. {text}" for n, text in enumerate(requests, 1))))


@both_savers
def test_one_reply_answers_each_request_in_order(office, smtp, ollama):
    case = office.handle(listing(REMINDERS, BUG[1], EXPORT))
    assert (case.status, case.ticket, len(ollama.requests)) == ("sent", "BUG-1", 0)
    (text,) = [text_of(mail) for mail in smtp.mails]
    places = [text.index(words) for words in ("reminds your clients", "BUG-1", "Export CSV")]
    assert places == sorted(places) and text.count("Hello") == 1
    assert [(r.intent, r.answered) for r in case.requests] == [("question", True), ("bug", True), ("question", True)]


def test_one_requests_hold_holds_the_mail(office, smtp):
    case = office.handle(listing(EXPORT, BUG[1], CHARGED))
    assert (case.status, case.intent, case.ticket, smtp.mails) == ("parked", "billing", "BUG-1", [])
    assert "billing" in case.holds and "Export CSV" in case.draft


def test_the_reviewer_is_told_which_request_has_no_answer(office, triage):
    case = office.handle(listing(EXPORT, UNDOCUMENTED[1]))
    assert list(case.holds) == ["no_docs"] and "Request 2" in case.holds["no_docs"]
    assert "Export CSV" in case.draft and "smart locks" not in case.draft
    assert [request["answered"] for request in triage.json("show", case.id)[0]["requests"]] == [True, False]
    assert triage("show", case.id).stdout.count("NOT ANSWERED") == 1


def test_a_sixth_request_is_neither_dropped_nor_answered_automatically(office):
    others = ["How do I invite a colleague?", "How do I set my opening hours?", "How do I add a holiday closure?"]
    case = office.handle(listing(EXPORT, REMINDERS, *others, UNDOCUMENTED[1]))
    assert (len(case.requests), case.status) == (5, "parked") and "complex" in case.holds
    assert "smart locks" in case.requests[-1].text


def test_two_bugs_in_one_mail_get_two_tickets_and_a_redraft_files_no_more(office):
    office.restart(mode="review")
    case = office.handle(listing(BUG[1], "Uploading a logo fails with the error 'unsupported format'."))
    office.reviewer().redraft(case, "Be brief.")
    assert sorted(request.ticket for request in office.settle(case).requests) == ["BUG-1", "BUG-2"]


def test_a_note_goes_to_the_request_that_it_is_about(office):
    note = "Smart locks cannot be paired."
    office.reviewer().redraft(case := office.handle(listing(EXPORT, UNDOCUMENTED[1])), note)
    case = office.settle(case)
    assert case.draft.count(note) == 1 and case.draft.index("Export CSV") < case.draft.index(note)
    assert all(request.answered for request in case.requests)


def test_a_faulty_answer_to_one_request_holds_the_mail(office, ollama, smtp, monkeypatch):
    office.restart(model_profile="capable")
    search = KnowledgeBase.search
    monkeypatch.setattr(KnowledgeBase, "search", lambda *given: replace(search(*given), strong=False))
    invented = json.dumps({"reply": "Phone 555 0100 for that."})
    ollama.answer = lambda asked: invented if "Export" in asked["messages"][-1]["content"] else sensible_answer(asked)
    case = office.handle(listing(EXPORT, REMINDERS))
    assert (list(case.holds), [r.answered for r in case.requests]) == (["weak_match", "draft_faults"], [False, True])
    assert smtp.mails == []


@pytest.fixture
def near_miss(monkeypatch, office):
    """The customer's words, and any with "miss" in them, narrowly fail. Those with "break" meet a failing search."""
    office.restart(rephrase_searches=2)
    search = KnowledgeBase.search

    def searching(docs, query, *more):
        if "break" in query:
            raise Transient(Hold.DOCS_UNAVAILABLE, "The disk is gone.")
        found = search(docs, query, *more)
        return Found(found.sources, False, False, True) if QUESTION[0] in query or "miss" in query else found

    monkeypatch.setattr(KnowledgeBase, "search", searching)


def rephrasing_as(*queries):
    left = list(queries)
    return lambda asked: (
        json.dumps({"query": left.pop(0)}) if "query" in asked["format"]["properties"] else sensible_answer(asked)
    )


def test_an_article_found_by_rephrasing_gives_a_draft_that_a_person_sees_first(office, ollama, near_miss):
    ollama.answer = rephrasing_as("How do I export bookings?")
    case = office.handle(make_mail(QUESTION))
    assert (case.status, len(ollama.requests)) == ("parked", 1) and "Export CSV" in case.draft
    assert "How do I export bookings?" in case.holds["no_docs"]


@pytest.mark.parametrize(("first", "told"), [("a miss", "found no answer"), ("a break", "failed")])
def test_the_model_rephrases_at_most_twice_and_sees_the_last_result(office, ollama, near_miss, first, told):
    ollama.answer = rephrasing_as(first, "another miss", "How do I export bookings?")
    case = office.handle(make_mail(QUESTION))
    assert (case.status, case.sources, len(ollama.requests)) == ("parked", [], 2)
    assert f'"{first}" {told}' in ollama.requests[1]["messages"][-1]["content"]


def test_rephrasing_can_be_switched_off(office, ollama, near_miss):
    office.restart(rephrase_searches=0)
    assert (list(office.handle(make_mail(QUESTION)).holds), ollama.requests) == (["no_docs"], [])
