"""Dry runs, applied reruns and the schedule, with the worker's steps taken by hand."""

import shutil
import time

import pytest

from cases.conversation import add_bounce
from cases.errors import Refused, SettingsError
from cases.model import Case, Status
from cases.storage import keys
from cases.storage.batches import Batch, Batches, Result, forget_cases, recent_batches
from embedded import sample
from graph.runner import mark_failed
from tests.support.basics import BILLING, BUG, QUESTION, UNDOCUMENTED, both_savers, make_mail, text_of
from tests.support.scripted_ollama import sensible_answer
from worker.reprocessing import marks
from worker.reprocessing.schedule import Schedule
from worker.reprocessing.selecting import Selection, start_or_join
from worker.reprocessing.steps import Reprocessor
from worker.setup.services import Services
from worker.setup.settings_file import validated

LOCKS = "# Pair the smart locks\n\nTo pair the smart locks on your doors, open Settings and click Pair lock.\n"
NO_MODEL = 404  # not tried again, so the case is parked at once


@pytest.fixture(autouse=True)
def docs(values, tmp_path):
    values["docs"] = shutil.copytree(sample.DOCS, tmp_path / "docs")
    return values["docs"]


def reprocessor(office):
    return Reprocessor(Services(office.settings, office.redis), office.redis, office.waker)


def drain(office):
    steps = reprocessor(office)
    while steps.step():
        pass


def rerun(office, kind, *cases):
    batches = Batches(office.redis)
    batch = batches.start(Batch(kind=kind, by="ann"), [case.id for case in cases])
    drain(office)
    results = {result.id: result for result in batches.results(batch.id)}
    return [results[case.id] for case in cases]


def tick(office, due):
    office.redis.hset(keys.REPROCESSING_LAST_RUNS, due, time.time() - 2 * 86_400)
    Schedule(Services(office.settings, office.redis), office.redis).tick()
    drain(office)
    office.settle()
    return recent_batches(office.redis, limit=20)


def without_model(office, ollama, *contents):
    ollama.answer = lambda _: NO_MODEL
    cases = [office.handle(make_mail(content)) for content in contents]
    ollama.answer = sensible_answer
    assert all("model_unavailable" in case.holds for case in cases)
    return cases


def snapshot(redis):
    return {key: redis.dump(key) for key in redis.scan_iter() if not key.startswith(b"triage:batch")}


def test_an_unchanged_installation_reports_no_change_and_stores_nothing(office, smtp):
    ann = office.reviewer()
    answered, own_text, noted, corrected = (office.handle(make_mail(BILLING, f"c{n}@x.example")) for n in range(4))
    ann.approve(answered)
    ann.reply(own_text, "We have refunded it.")
    ann.redraft(noted, "Say that we are sorry.")
    office.store.update(corrected.id, lambda case: vars(case).update(intent="question", corrected=True))
    ann.reject(office.waiting_for_draft(make_mail(BILLING)))
    sent, bounced = office.handle(make_mail(QUESTION)), office.handle(make_mail(QUESTION))
    office.store.update(bounced.id, lambda case: add_bounce(case, case.replies[0].message_id, "550 no such user"))
    office.handle(make_mail(UNDOCUMENTED, In_Reply_To=sent.mail.message_id))
    for raw in (make_mail(QUESTION), make_mail(BUG), make_mail(UNDOCUMENTED), make_mail(Auto_Submitted="auto-replied")):
        office.handle(raw)
    cases, before, delivered = office.cases(), snapshot(office.redis), len(smtp.mails)
    assert {case.status for case in cases} == {"sent", "parked", "rejected", "ignored"}
    assert any(case.ticket for case in cases) and any(len(case.mails) == 2 for case in cases)

    results = rerun(office, "dry_run", *cases)
    assert [result for result in results if result.outcome != "unchanged"] == []
    assert snapshot(office.redis) == before and len(smtp.mails) == delivered


def test_a_new_article_shows_in_a_dry_run_and_applying_it_leaves_the_case_with_its_reviewer(office, docs, smtp):
    case = office.handle(make_mail(UNDOCUMENTED))
    (docs / "locks.md").write_text(LOCKS)
    [foreseen] = rerun(office, "dry_run", case)
    assert set(foreseen.changes) == {"holds", "sources", "draft"} and office.store.get(case.id) == case

    assert rerun(office, "apply", case)[0].outcome == "changed"
    new = office.settle(case)
    assert (new.status, new.past_holds, new.draft) == ("parked", case.holds, foreseen.changes["draft"].after)
    assert list(new.holds) == ["held_before"]
    assert (new.events[-1].kind, new.events[-1].by) == ("reprocessed", "ann") and not smtp.mails
    assert rerun(office, "apply", case)[0].outcome == "unchanged" and office.store.get(case.id) == new

    with pytest.raises(Refused, match="revision"):
        office.reviewer().reply(case, "Written before the new draft came.")
    office.reviewer().approve(new)
    assert office.settle(case).sources == new.sources and "Pair lock" in text_of(smtp.mails[0])


def test_applying_skips_what_people_decided_and_says_why(office, smtp):
    ann = office.reviewer()
    refused, noted = office.handle(make_mail(BILLING)), office.handle(make_mail(BILLING, "tom@x.example"))
    smtp.at_rcpt.append("550 no")
    ann.reply(refused, "My own words.")
    ann.redraft(noted, "Say that we are sorry.")
    office.settle()
    sent, bounced = office.handle(make_mail(QUESTION)), office.handle(make_mail(QUESTION))
    office.store.update(bounced.id, lambda case: add_bounce(case, case.replies[0].message_id, "550 no such user"))
    mail = sent.mail.model_copy(update={"key": "notice", "fixed_ticket": "BUG-1"})
    office.store.add_once(notice := Case(mails=[mail], status=Status.PARKED, wake_at=None, draft="It is fixed."))
    before = office.cases()
    results = rerun(office, "apply", refused, noted, sent, bounced, notice)
    for result, word in zip(results, ["decided", "note", "sent", "bounced", "notice"], strict=True):
        assert result.outcome == "skipped" and word in result.reason
    assert office.cases() == before


def test_a_decision_made_during_the_rerun_wins(office, ollama, smtp):
    [case] = without_model(office, ollama, QUESTION)
    ollama.answer = lambda request: office.reviewer().reply(case, "My own words.") and sensible_answer(request)
    assert rerun(office, "apply", case)[0].outcome == "skipped"
    office.settle()
    assert [text_of(mail).strip() for mail in smtp.mails] == ["My own words."]


def test_a_good_draft_outlasts_a_rerun_without_the_model_or_the_article(office, ollama, docs):
    office.restart(model_profile="capable")  # a small model is not asked about held mail
    case = office.handle(make_mail(BILLING))
    assert case.sources
    ollama.answer = lambda _: NO_MODEL
    assert [rerun(office, kind, case)[0].outcome for kind in ("dry_run", "apply")] == ["failed", "failed"]
    assert office.store.get(case.id) == case
    (docs / "invoices.md").unlink()
    assert "old one stays" in rerun(office, "apply", case)[0].reason
    assert office.store.get(case.id).draft == case.draft


def test_a_failed_case_comes_back_parked_with_a_draft(office, smtp):
    case = office.receive(make_mail(QUESTION))
    office.store.update(case.id, lambda case: mark_failed(case, "It broke."))
    rerun(office, "apply", case)
    case = office.settle(case)
    assert (case.status, list(case.holds), case.error) == ("parked", ["held_before"], "")
    assert "Export CSV" in case.draft and not smtp.mails


def test_a_step_waits_for_live_mail_even_if_it_comes_midway(office, ollama, monkeypatch):
    office.restart(model_profile="capable")  # a small model is not asked about held mail
    parked, live = office.handle(make_mail(BILLING)), office.receive(make_mail(QUESTION))
    Batches(office.redis).start(Batch(kind="dry_run"), [parked.id])
    services, asked = Services(office.settings, office.redis), len(ollama.requests)
    search = services.docs.search

    def search_as_live_mail_arrives(*given):
        office.store.update(live.id, lambda case: setattr(case, "model_wait_since", time.time()))
        return search(*given)

    monkeypatch.setattr(services.docs, "search", search_as_live_mail_arrives)
    steps = Reprocessor(services, office.redis, office.waker)
    assert not steps.step() and not steps.step() and len(ollama.requests) == asked
    monkeypatch.undo()
    office.settle()
    assert steps.step() and recent_batches(office.redis)[0].counts == {"unchanged": 1}


def test_a_case_that_keeps_killing_its_worker_is_given_up(office):
    deadly, other = office.handle(make_mail(BILLING)), office.handle(make_mail(UNDOCUMENTED))
    office.redis.hset("triage:unfinished-attempts", f"rerun-{deadly.id}", 3)
    assert [result.outcome for result in rerun(office, "apply", deadly, other)] == ["failed", "unchanged"]


@both_savers
def test_once_the_model_is_back_a_routine_case_goes_out_and_a_held_one_gets_its_draft(office, ollama, smtp):
    office.restart(model_profile="capable")  # a small model is not asked about held mail
    routine, held = without_model(office, ollama, QUESTION, BILLING)
    ollama.answer = lambda _: NO_MODEL
    assert tick(office, "retry") == [] and office.store.get(routine.id) == routine
    ollama.answer, asked = sensible_answer, len(ollama.requests)
    [batch] = tick(office, "retry")
    assert batch.counts == {"released": 1, "changed": 1}
    assert len(ollama.requests) == asked + 3  # the check, and one draft each
    [mail] = smtp.mails
    assert "Export CSV" in text_of(mail) and "sent automatically" in text_of(mail)
    new = office.store.get(held.id)
    assert new.status == "parked" and new.draft and set(new.holds) == set(held.holds) - {"model_unavailable"}
    assert tick(office, "retry") == [batch]


def test_a_bug_report_waits_for_every_service_that_held_it_and_names_its_real_ticket(office, docs, tmp_path, smtp):
    customers = tmp_path / "customers.csv"
    office.restart(customers_file=customers, retry_seconds=0.001)
    docs.rename(tmp_path / "away")
    case = office.handle(make_mail(BUG))
    assert set(case.holds) == {"docs_unavailable", "customers_unavailable"}
    (tmp_path / "away").rename(docs)
    assert tick(office, "retry") == []
    shutil.copy(sample.DOCS.parent / "customers.csv", customers)
    assert tick(office, "retry")[0].counts == {"released": 1}
    assert office.store.get(case.id).ticket == "BUG-1" and "BUG-1" in text_of(smtp.mails[0])


def test_a_retry_in_review_mode_sends_nothing(office, ollama, smtp):
    office.restart(mode="review")
    [case] = without_model(office, ollama, QUESTION)
    tick(office, "retry")
    assert list(office.store.get(case.id).holds) == ["review_mode"] and not smtp.mails


def test_a_case_that_fails_though_its_service_is_up_is_not_retried_for_ever(office, ollama, monkeypatch):
    [case] = without_model(office, ollama, QUESTION)
    ollama.answer = lambda request: NO_MODEL if "Help article" in str(request) else sensible_answer(request)
    assert len(tick(office, "retry")) == len(tick(office, "retry")) == 1  # the second try is not due yet
    monkeypatch.setattr(marks, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr(marks, "MAX_TRIES", 2)
    marks.Marks(office.redis).keep_only([])
    assert [len(tick(office, "retry")) for _ in range(3)] == [2, 3, 3]
    assert office.store.get(case.id) == case


def test_a_send_is_retried_only_if_it_failed_for_a_passing_reason(office, smtp):
    smtp.at_rcpt.append("550 no such user")
    lasting = office.handle(make_mail(QUESTION))
    office.restart(retry_seconds=0.001)
    smtp.at_rcpt += ["451 try later"] * 6
    passing = office.handle(make_mail(QUESTION, "tom@x.example"))
    office.skip_back_off(passing)
    assert list(office.settle(passing).holds) == list(lasting.holds) == ["send_failed"]
    tick(office, "retry")
    assert office.store.get(passing.id).status == "sent" and office.store.get(lasting.id) == lasting
    assert len(smtp.mails) == 1


def test_the_night_redrafts_only_after_the_docs_or_the_model_changed(office, ollama, docs):
    case, asked = office.handle(make_mail(UNDOCUMENTED)), len(ollama.requests)
    assert tick(office, "redraft") == []
    (docs / "invoices.md").touch()
    assert tick(office, "redraft") == [] and len(ollama.requests) == asked
    (docs / "locks.md").write_text(LOCKS)
    assert len(tick(office, "retry")) == 0  # not before its time
    assert len(tick(office, "redraft")) == len(tick(office, "redraft")) == 1
    assert "Pair lock" in office.store.get(case.id).draft and office.store.get(case.id).status == "parked"
    office.restart(model="another", reprocess_cron="off")
    assert len(tick(office, "redraft")) == 1
    office.restart(reprocess_cron="0 3 * * *")
    assert len(tick(office, "redraft")) == 2


def test_a_selection_narrows_and_the_same_one_joins_its_unfinished_batch(office):
    sent, parked = office.handle(make_mail(QUESTION)), office.handle(make_mail(BILLING))
    today = str(sent.mail.received_at.astimezone().date())

    def chosen(ids=(), statuses=(), intents=(), since=None, until=None):
        return set(Selection.checked(ids, statuses, intents, since, until).case_ids(office.store))

    assert chosen() == chosen(intents=["Billing"]) == chosen([sent.id, parked.id[:6]], ["parked"]) == {parked.id}
    assert sent.id in chosen(since=today, until=today) and not chosen(until="2001-01-01")
    for wrong in ({"statuses": ["open"]}, {"since": "May"}, {"since": today, "until": "2001-01-01"}):
        with pytest.raises(SettingsError, match="--s"):
            chosen(**wrong)

    first, _ = start_or_join(office.store, Selection(), "dry_run", "ann")
    assert start_or_join(office.store, Selection(), "dry_run", "bob") == (first, False)
    assert Batches(office.redis).cancel(first.id).state == "cancelled" and not reprocessor(office).step()
    assert start_or_join(office.store, Selection(), "dry_run", "ann")[1]


def test_a_result_counts_once_and_goes_when_its_case_is_forgotten(redis_server):
    redis = redis_server.client
    batches = Batches(redis)
    batch = batches.start(Batch(kind="dry_run"), ["a", "b", "c"])
    for case_id in "aab":
        batches.record(batch.id, Result(id=case_id, outcome="changed"))
    forget_cases(redis, ["a", "c"])
    batches.record(batch.id, Result(id="c", outcome="changed"))
    assert [result.id for result in batches.results(batch.id)] == ["b"]
    assert batches.get(batch.id).line().endswith("finished, 3 of 3 done, 2 would change, 1 skipped")
    assert all(redis.ttl(key) > 0 for key in redis.keys("triage:batch:*"))


@pytest.mark.parametrize("name", ["retry_cron", "reprocess_cron"])
def test_a_cron_setting_has_five_fields_or_is_off(name):
    assert getattr(validated({name: " OFF "}), name) == "off"
    assert getattr(validated({name: "*/5 9-17 * * mon-fri"}), name) == "*/5 9-17 * * mon-fri"
    for wrong in ("nightly", "* * * *", "* * * * * *", "61 * * * *", "0 0 31 2 *", "*/0 * * * *"):
        with pytest.raises(SettingsError, match=name.upper()):
            validated({name: wrong})
