"""Whatever breaks, the mail reaches a person with the reason, and no reply goes out twice."""

import shutil
import smtplib

import pytest

from cases.errors import Refused
from embedded import sample
from graph.wiring import build_graph, is_transient
from tests.support.basics import BILLING, OUTAGE, QUESTION, both_savers, make_mail
from tests.support.loopback import CLOSED_PORT
from tests.support.scripted_ollama import sensible_answer


class Killed(BaseException):
    """Nothing catches this, so the worker stops as dead as under kill -9."""


@pytest.mark.parametrize(
    ("answer", "hold"),
    [
        (500, "model_unavailable"),
        (404, "model_unavailable"),
        (None, "model_unavailable"),
        ("banana banana", "model_nonsense"),
        ('{"intent": "shopping", "reply": 7}', "model_nonsense"),
        ("", "model_nonsense"),
        (('{"reply": "We will not ref', "length"), "model_nonsense"),
    ],
)
def test_a_broken_model_parks_mail_with_the_reason_and_the_quotation(office, ollama, smtp, answer, hold):
    office.restart(model_timeout=1, model_profile="capable" if hold == "model_nonsense" else "small")
    ollama.answer = lambda request: answer
    case = office.handle(make_mail(QUESTION))
    assert (case.status, list(case.holds), smtp.mails) == ("parked", [hold], [])
    assert case.sources[0].text in case.draft and [draft.writer for draft in case.drafts] == ["article"]


@both_savers
def test_with_the_model_down_a_reviewer_can_answer_or_redraft_later(office, ollama, smtp):
    office.restart(ollama_url=f"http://127.0.0.1:{CLOSED_PORT}")
    first, second = (office.handle(make_mail(QUESTION, sender)) for sender in ("a@x.example", "b@x.example"))
    assert "model_unavailable" in first.holds
    office.reviewer().reply(first, "Use Reports.")
    assert office.settle(first).status == "sent"

    office.restart(ollama_url=ollama.url)
    office.reviewer().redraft(second, "Be brief.")
    second = office.settle(second)
    assert (second.status, len(smtp.mails)) == ("parked", 1) and "Export CSV" in second.draft


def test_a_hung_model_is_waited_for_once_not_once_a_mail(office, ollama):
    office.restart(model_timeout=1)
    ollama.answer = lambda request: None
    for number in range(4):
        office.receive(make_mail(QUESTION, f"c{number}@x.example"))
    office.settle()
    assert [case.status for case in office.cases()] == ["parked"] * 4
    assert len(ollama.requests) == 1


@pytest.mark.parametrize("blip", [503, "not json"])
def test_one_bad_answer_from_the_model_is_retried(office, ollama, blip):
    blips = [blip]
    ollama.answer = lambda request: blips.pop() if blips else sensible_answer(request)
    assert office.handle(make_mail(QUESTION)).status == "sent"


@both_savers
def test_a_failed_search_is_a_hold_and_never_a_source(office, ollama, tmp_path):
    docs = shutil.copytree(sample.DOCS, tmp_path / "vanishing-docs")
    office.restart(docs=docs)
    shutil.rmtree(docs)
    case = office.handle(make_mail(OUTAGE))
    office.reviewer().redraft(case, "Apologise.")
    case = office.settle(case)
    assert (case.status, case.sources, case.ticket) == ("parked", [], "BUG-1")
    assert "vanishing-docs" in case.holds["docs_unavailable"]
    assert "Apologise" in ollama.prompts and "vanishing-docs" not in ollama.prompts


@both_savers
def test_a_bug_in_a_node_fails_that_case_alone_and_a_reviewer_can_answer_it(office, smtp, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("backends.knowledge.KnowledgeBase.search", lambda *_: 1 / 0)
        case = office.handle(make_mail(QUESTION, "a@x.example"))
    assert case.status == "failed" and "ZeroDivisionError" in case.error
    assert office.store.needing_person() == [case]
    assert office.handle(make_mail(QUESTION)).status == "sent"
    office.reviewer().reply(case, "Sorry for the wait.")
    assert (office.settle(case).status, len(smtp.mails)) == ("sent", 2)


@pytest.mark.parametrize("stage", ["at_rcpt", "at_data"])
def test_a_temporary_refusal_is_retried_after_a_back_off(office, smtp, stage):
    getattr(smtp, stage).extend(["451 Try later"] * 3)
    case = office.handle(make_mail(QUESTION))
    assert (office.settle(case).status, smtp.mails) == ("sending", [])
    office.skip_back_off(case)
    assert (office.settle(case).status, len(smtp.mails)) == ("sent", 1)


def test_a_mail_server_that_stays_down_ends_with_a_person(office, smtp):
    office.restart(retry_seconds=0.1, smtp_url=f"smtp://127.0.0.1:{CLOSED_PORT}")
    case = office.handle(make_mail(QUESTION))
    office.skip_back_off(case)
    case = office.settle(case)
    assert case.status == "parked" and "connect failed" in case.holds["send_failed"]


@both_savers
@pytest.mark.parametrize("stage", ["at_rcpt", "at_data"])
def test_a_refused_reply_is_parked_with_the_reviewers_text(office, smtp, stage):
    getattr(smtp, stage).append("550 Mailbox full")
    case = office.handle(make_mail(BILLING))
    office.reviewer().reply(case, "My own words.")
    case = office.settle(case)
    assert (case.status, case.draft, smtp.mails) == ("parked", "My own words.", [])
    assert "550 Mailbox full" in case.holds["send_failed"]
    office.reviewer().approve(case)
    assert (office.settle(case).status, len(smtp.mails)) == ("sent", 1)


def test_a_connection_cut_after_data_is_unconfirmed_and_never_resent(office, smtp):
    smtp.at_data.append("cut")
    case = office.handle(make_mail(QUESTION))
    assert case.status == "unconfirmed" and office.store.needing_person() == [case]
    with pytest.raises(Refused, match="unconfirmed"):
        office.reviewer().approve(case)
    office.advancer.advance(case.id)
    assert len(smtp.mails) == 1


@both_savers
def test_a_worker_that_dies_after_data_leaves_a_claim_that_stops_a_second_send(office, smtp, monkeypatch):
    data = smtplib.SMTP.data

    def die_after_data(connection, raw):
        data(connection, raw)
        raise Killed

    case = office.receive(make_mail(QUESTION))
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(smtplib.SMTP, "data", die_after_data)
        office.settle()
    office.restart()
    assert (office.settle(case).status, len(smtp.mails)) == ("unconfirmed", 1)


@both_savers
def test_a_worker_may_die_at_any_checkpoint(office, smtp, monkeypatch):
    saver = type(office.advancer._graph.checkpointer)
    put, countdown, deaths = saver.put, [0], 0

    def put_or_die(*arguments):
        countdown[0] -= 1
        if countdown[0] == 0:
            raise Killed
        return put(*arguments)

    monkeypatch.setattr(saver, "put", put_or_die)
    for step in range(1, 12):
        countdown[0] = step
        case = office.receive(make_mail(OUTAGE, f"c{step}@x.example"))
        for status in ("parked", "sent"):
            try:
                office.settle()
            except Killed:
                deaths += 1
            case = office.settle(case)
            assert case.status == status and case.ticket
            if status == "parked":
                office.reviewer().approve(case)
        assert len(smtp.mails) == step
    assert deaths >= 8


def test_every_node_that_reaches_a_service_retries_by_our_own_predicate():
    nodes = build_graph(None).nodes
    for name in ("read", "classify", "consult", "search_docs", "track_bug", "draft", "send"):
        assert [policy.retry_on for policy in nodes[name].retry_policy] == [is_transient]
    assert not is_transient(AttributeError())


@pytest.mark.parametrize(("was_sent", "replies"), [(True, 1), (False, 2)])
def test_only_a_person_settles_an_unconfirmed_reply_and_only_once(office, smtp, was_sent, replies):
    smtp.at_data.append("cut")
    case = office.handle(make_mail(QUESTION))
    office.reviewer().resolve(case, was_sent=was_sent)
    with pytest.raises(Refused, match="ann"):
        office.reviewer("bob").resolve(case, was_sent=False)
    assert (office.settle(case).status, len(smtp.mails)) == ("sent", replies)
