import json
from dataclasses import replace

import pytest

from cases.errors import Refused
from judgement.intent import Classifier
from tests.support.basics import BILLING, BUG, QUESTION, UNDOCUMENTED, make_mail, text_of
from tests.support.scripted_ollama import sensible_answer


@pytest.mark.parametrize(
    ("mail", "hold"),
    [
        (make_mail((QUESTION[0], QUESTION[1] + " My lawyer will sue you otherwise.")), "legal"),
        (make_mail((QUESTION[0], QUESTION[1] + " Nobody here can sign in.")), "urgent"),
        (make_mail((QUESTION[0], QUESTION[1] + " Then cancel my subscription.")), "money"),
        (make_mail((QUESTION[0], (QUESTION[1] + " ") * 50)), "too_long"),
        (make_mail(Reply_To="other@elsewhere.example"), "reply_to_differs"),
        (make_mail(sender="nobody"), "no_address"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_held_mail_parks_with_a_draft_and_its_reason(office, smtp, mail, hold):
    case = office.handle(mail)
    assert (case.status, smtp.mails) == ("parked", [])
    assert hold in case.holds and case.draft


@pytest.mark.parametrize(
    ("rule", "held"),
    [
        ({"hold_senders": "Maya@customer.example"}, True),
        ({"hold_domains": "@example, other.example"}, True),
        ({"hold_domains": "stomer.example"}, False),
        ({"hold_phrases": "audit, MY  bookings"}, True),
        ({"hold_phrases": "port"}, False),
    ],
)
def test_users_add_their_own_rules(office, rule, held):
    office.restart(**rule)
    assert list(office.handle(make_mail(QUESTION)).holds) == ["own_rule"] * held


@pytest.mark.parametrize(
    ("opinion", "holds"), [("question", set()), ("feature", {"unsure"}), ("billing", {"unsure", "billing"})]
)
def test_the_model_is_asked_about_unsure_mail_and_ends_the_doubt_only_by_agreeing(
    office, ollama, monkeypatch, opinion, holds
):
    office.restart(consult_model=True)
    judge = Classifier.judge
    monkeypatch.setattr(Classifier, "judge", lambda *given: replace(judge(*given), sure=False))
    ollama.answer = lambda r: (
        json.dumps({"intent": opinion}) if "intent" in r["format"]["properties"] else sensible_answer(r)
    )
    assert set(office.handle(make_mail(QUESTION)).holds) == holds
    assert [message["role"] for message in ollama.requests[0]["messages"]].count("assistant") == 4

    ollama.requests.clear()
    assert {"unsure", "no_docs"} == set(office.handle(make_mail(UNDOCUMENTED)).holds) and ollama.requests == []


def test_a_correction_outlasts_the_next_pass_and_lifts_no_hold(triage, office):
    case = office.handle(make_mail(BILLING))
    assert triage("correct", case.id, "--intent", "question").returncode == 0
    office.reviewer().redraft(office.store.get(case.id), "Be brief.")
    case = office.settle(case)
    assert (case.intent, case.status) == ("question", "parked") and "billing" in case.holds


def test_a_routine_bug_is_acknowledged_with_its_ticket(office, smtp):
    case = office.handle(make_mail(BUG))
    assert case.status == "sent" and case.ticket in text_of(smtp.mails[0])


def test_review_mode_parks_every_reply(office, smtp):
    office.restart(mode="review")
    case = office.handle(make_mail(QUESTION))
    assert (case.status, list(case.holds), smtp.mails) == ("parked", ["review_mode"], [])
    office.reviewer().approve(case)
    assert office.settle(case).status == "sent"


def test_shadow_mode_sends_and_files_nothing_even_for_a_reviewer_in_another_mode(office, smtp):
    reviewer_in_auto_mode = office.reviewer()
    office.restart(mode="shadow")
    case = office.handle(make_mail(BUG))
    assert (case.status, case.ticket) == ("parked", None) and case.draft
    with pytest.raises(Refused, match="shadow"):
        office.reviewer().approve(case)
    reviewer_in_auto_mode.approve(case)
    assert (office.settle(case).status, smtp.mails) == ("parked", [])
    assert office.redis.keys("triage:ticket*") == []
