import time
from datetime import date

import pytest

from cases.storage.lease import leased
from cases.storage.store import CaseStore
from cases.storage.threads import Threads
from tests.support.basics import BILLING, BUG, QUESTION, both_savers, make_mail
from tests.support.stored_data import keys_holding
from worker.insight.history import checkpoint_history
from worker.upkeep.housekeeping import keep_house


def checkpoint_keys(office):
    return [key for key in office.redis.scan_iter() if key.startswith((b"triage:thread", b"checkpoint", b"write_keys"))]


@pytest.fixture
def days_later(office, monkeypatch):
    def keep_house_then(days, retention_days=30):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda then=time.time() + days * 86_400: then)  # noqa: B008
            keep_house(office.redis, office.settings.model_copy(update={"retention_days": retention_days}))

    return keep_house_then


@both_savers
def test_a_closed_case_keeps_its_steps_but_no_checkpoints(office, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Threads, "drop", lambda *_, **__: None)  # as if the worker died just before
        case = office.handle(make_mail(("Things", f"1. {QUESTION[1]}\n2. {BUG[1]}\n3. {BILLING[1]}")))
        office.reviewer().approve(case)
        case = office.settle(case)
    history = checkpoint_history(office.redis, case)
    assert case.status == "sent" and checkpoint_keys(office)
    keep_house(office.redis, office.settings)
    kept = checkpoint_history(office.redis, case)
    assert checkpoint_keys(office) == [] and "search_docs" in kept[4]["next"] and kept == history

    assert office.handle(make_mail()).status == "sent" and checkpoint_keys(office) == []


@both_savers
def test_an_open_thread_keeps_the_checkpoints_of_one_run_and_the_steps_of_all(office):
    case = office.handle(make_mail(BILLING))
    first_run = checkpoint_history(office.redis, case)
    for number in range(3):
        case = office.handle(make_mail(("Re: more", f"{BILLING[1]} {number}"), In_Reply_To=case.mail.message_id))
    threads, history = Threads(office.redis), checkpoint_history(office.redis, case)
    assert [run for run in range(1, 5) if threads.steps(f"{case.id}-{run}")] == [4]
    assert history[: len(first_run)] == first_run
    assert [step["run"] for step in history if step["interrupted"]] == [1, 2, 3, 4]

    looked_at, in_saver = [], threads._in_saver
    threads._in_saver = lambda thread_id, steps: looked_at.append(thread_id) or in_saver(thread_id, steps)
    threads.drop(case.id, 4, keep_steps=True)
    assert looked_at == [case.thread_id]


@both_savers
def test_the_history_shows_where_a_diverted_run_stopped(office):
    case = office.waiting_for_draft(make_mail())
    office.advancer.give_up_on_model(case.id, "It is down.")
    assert checkpoint_history(office.redis, case)[-1]["next"] == ["review"]


def test_retention_removes_closed_cases_whole_and_leaves_open_ones(office, days_later):
    sent, parked = office.handle(make_mail()), office.handle(make_mail(BILLING, "bo@elsewhere.example"))
    days_later(29)
    days_later(999, retention_days=None)
    with leased(office.redis, sent.id):
        days_later(31)
    assert len(office.cases()) == 2
    days_later(31)
    office.advancer.advance(sent.id)  # a late wake-up
    assert office.cases() == [parked]
    assert keys_holding(office.redis, sent.id, "maya@") == ["triage:limit:sender:maya@customer.example"]  # for a day


def test_a_follow_up_at_the_last_moment_saves_its_case(office, days_later, monkeypatch):
    sent, closed_before = office.handle(make_mail()), CaseStore.closed_before

    def then_a_follow_up(*arguments):
        expired = closed_before(*arguments)
        office.receive(make_mail(In_Reply_To=sent.mail.message_id))
        return expired

    monkeypatch.setattr(CaseStore, "closed_before", then_a_follow_up)
    days_later(31)
    office.skip_back_off(sent)  # it was woken by the later clock
    assert (office.settle(sent).status, len(office.store.get(sent.id).mails)) == ("parked", 2)


def test_removed_mail_and_its_copies_are_never_taken_in_again(office, account, days_later, smtp):
    office.restart(**account.settings)
    office.poll()
    raw = make_mail()
    account.deliver(raw, raw + b"\r\n__\r\nSent through the group\r\n")
    office.poll()
    office.settle()
    days_later(31)
    office.poll(since=date(2020, 1, 1))
    assert (office.cases(), len(smtp.mails)) == ([], 1)
