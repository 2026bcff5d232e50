import json

import pytest

from cases.errors import Refused
from tests.support.basics import BILLING, BUG, QUESTION, both_savers, make_mail, text_of
from tests.support.loopback import CLOSED_PORT

STRANGER = "Sam <sam@elsewhere.example>"


@pytest.fixture(autouse=True)
def customers(values, tmp_path):
    path = tmp_path / "customers.csv"
    path.write_text(
        "Id,Email,Tier,Region,Notes\n"
        "C-1,maya@customer.example,Standard,Lapland,pays late\n"
        "C-2,ceo@big.example,Enterprise,Patagonia,\n"
    )
    values |= {"customers_file": path, "customer_fields": "Region"}
    return path


def test_the_reviewer_sees_the_record_and_the_model_only_the_allowed_fields(office, ollama, triage):
    case = office.handle(make_mail(BILLING))
    assert triage.json("show", case.id)[0]["customer"]["notes"] == "pays late"
    assert "pays late" in triage("show", case.id).stdout
    assert "Lapland" in ollama.prompts and "pays late" not in ollama.prompts and "C-1" not in ollama.prompts


def test_a_draft_may_state_an_allowed_field(office, ollama, smtp):
    ollama.answer = lambda _: json.dumps({"reply": "Only owners and managers can export. Your region is Lapland."})
    assert office.handle(make_mail(QUESTION)).status == "sent" and "Lapland" in text_of(smtp.mails[0])


def test_one_customers_data_never_reaches_anothers_draft(office, ollama):
    office.restart(model_profile="capable")
    office.handle(make_mail(QUESTION))
    ollama.requests.clear()
    claiming = (QUESTION[0], f"{QUESTION[1]} I am maya@customer.example.")
    for raw in (make_mail(claiming, STRANGER), make_mail(QUESTION, Reply_To=STRANGER)):
        office.handle(raw)
    assert len(ollama.requests) == 2 and "Lapland" not in ollama.prompts


def test_a_tier_can_always_be_held(office):
    office.restart(hold_tiers="enterprise")
    assert office.handle(make_mail(QUESTION, "ceo@big.example")).holds == {"tier": "Enterprise"}
    assert office.handle(make_mail(QUESTION)).status == "sent"


def test_only_billing_mail_asks_for_an_id(office):
    assert office.handle(make_mail(QUESTION, STRANGER)).status == "sent"


@both_savers
def test_an_unknown_payer_waits_for_an_id_and_provide_resumes_the_case(office, ollama, smtp, triage):
    case = office.handle(make_mail(BILLING, STRANGER))
    assert "unknown_customer" in case.holds and (case.status, case.draft, ollama.requests) == ("parked", "", [])
    last = triage.json("show", case.id, "--history")[0]["history"][-1]
    assert (last["next"], last["interrupted"]) == (["ask_customer"], True)
    wrong = triage("provide", case.id, "--customer", "C-9")
    assert wrong.returncode == 1 and "C-9" in wrong.stderr
    assert triage("provide", case.id, "--customer", "C-2").returncode == 0
    office.restart()
    case = office.settle(case)
    assert (case.status, case.customer["id"], smtp.mails) == ("parked", "C-2", [])
    assert case.draft and "billing" in case.holds and "unknown_customer" not in case.holds
    office.reviewer().approve(case)
    assert office.settle(case).status == "sent" and smtp.mails[0]["To"] == "sam@elsewhere.example"


def test_a_reviewer_can_answer_reject_or_redraft_instead(office, smtp):
    answered, rejected, redrafted = (office.handle(make_mail(BILLING, f"c{n}@x.example")) for n in range(3))
    office.reviewer().reply(answered, "Which account is it?")
    office.reviewer().reject(rejected)
    office.reviewer().redraft(redrafted, "Ask for the invoice number.")
    assert [office.settle(case).status for case in (answered, rejected, redrafted)] == ["sent", "rejected", "parked"]
    assert len(smtp.mails) == 1 and "invoice number" in office.settle(redrafted).draft
    with pytest.raises(Refused, match="ann replied"):
        office.reviewer("bob").provide(answered, "C-1")


def test_an_id_that_the_worker_does_not_find_is_asked_for_again(office, customers):
    case = office.handle(make_mail(BILLING, STRANGER))
    office.reviewer().provide(case, "C-2")
    customers.write_text("Id,Email,Region\nC-1,maya@customer.example,Lapland\n")
    case = office.settle(case)
    assert case.status == "parked" and "C-2" in case.holds["unknown_customer"]


@both_savers
def test_with_the_lookup_down_mail_is_held_but_still_filed_and_drafted(office, ollama):
    office.restart(customers_file=None, customers_url=f"http://127.0.0.1:{CLOSED_PORT}/customers")
    question, bug = office.handle(make_mail(QUESTION)), office.handle(make_mail(BUG))
    assert list(question.holds) == list(bug.holds) == ["customers_unavailable"]
    assert "Export CSV" in question.draft and "BUG-1" in bug.draft


def test_provide_needs_a_lookup(office, triage):
    case = office.handle(make_mail(BILLING))
    result = triage("provide", case.id, "--customer", "C-1", TRIAGE_CUSTOMERS_FILE="", TRIAGE_CUSTOMER_FIELDS="")
    assert result.returncode == 1 and "TRIAGE_CUSTOMERS_FILE" in result.stderr


def test_a_mistaken_id_leaves_nothing_behind_when_the_next_lookup_fails(office, customers, ollama):
    office.restart(model_profile="capable")
    office.reviewer().provide(case := office.handle(make_mail(BILLING, STRANGER)), "C-1")
    office.reviewer().provide(office.settle(case), "C-2")
    customers.unlink()
    ollama.requests.clear()
    assert office.settle(case).customer is None and ollama.requests and "Lapland" not in ollama.prompts
