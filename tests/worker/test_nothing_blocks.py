"""Which worker does what. Each part is called by hand, as its queue would call it."""

import fcntl
import os
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from backends.encoders import inference
from backends.knowledge.index import Index
from cases.storage import keys
from embedded import sample
from tests.support.basics import BILLING, OUTAGE, QUESTION, both_savers, eventually, make_mail, text_of
from tests.support.customer_endpoint import CustomerServer
from tests.support.github import GitHub
from tests.worker.test_queues import sweep_after
from worker.lines import Lines, service_of


@pytest.fixture
def lines(office):
    return Lines(office.redis, office.waker, workers=2)


@pytest.fixture
def docs(values, tmp_path):
    values["docs"] = shutil.copytree(sample.DOCS, tmp_path / "docs")
    return values["docs"]


@pytest.fixture
def call_out(office, lines, monkeypatch):
    def run(case):
        with monkeypatch.context() as patch:
            patch.setattr(inference, "load", lambda _: pytest.fail("An outside worker loaded an encoder."))
            office.advancer.call_out(case.id, lines)
        return office.store.get(case.id)

    return run


def judged(office, case):
    office.advancer.judge(case.id)
    return office.store.get(case.id)


def ready_to_send(office, sender="maya@customer.example"):
    case = judged(office, office.receive(make_mail(QUESTION, sender)))
    office.advancer.advance_most_urgent()
    return judged(office, case)


@contextmanager
def another_worker_at(lines, service):
    (came, to_parent), (from_parent, leave) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        with lines.place_at(service):
            os.write(to_parent, b".")
            os.read(from_parent, 1)
        os._exit(0)
    os.read(came, 1)
    try:
        yield
    finally:
        os.write(leave, b".")
        os.waitpid(child, 0)


@contextmanager
def indexer_busy(office):
    index = Index(office.settings.docs, office.settings.home / "index")
    with Path(f"{index.path}.indexer").open("w") as mark:
        fcntl.flock(mark, fcntl.LOCK_EX)
        office.services.docs.index_apart()
        yield


def test_only_an_outside_worker_sends_and_the_sweep_wakes_it(office, smtp, call_out, monkeypatch):
    case = ready_to_send(office)
    assert (case.outside_step, smtp.mails) == ("send", [])
    office.waker.outside = (woken := []).append
    sweep_after(5, office, monkeypatch)
    assert (woken, office.waker.cases) == ([case.id], [])
    assert call_out(case).status == call_out(case).status == "sent" and len(smtp.mails) == 1


@both_savers
def test_an_outage_report_is_listed_while_it_waits_for_the_lookup_and_the_tracker(office, call_out):
    with CustomerServer() as customers, GitHub() as github:
        office.restart(**customers.settings, **github.settings)
        case = judged(office, office.receive(make_mail(OUTAGE)))
        assert (case.outside_step, customers.queries) == ("look_up_customer", [])
        assert case.needs_person and case.suggestions
        case = judged(office, call_out(case))
        assert (case.outside_step, case.ticket, len(customers.queries)) == ("track_bug", None, 1)
        case = judged(office, call_out(case))
        assert (case.status, case.ticket) == ("parked", "GH-1")


def test_a_busy_service_takes_no_second_worker_and_its_line_is_served_afterwards(office, lines, smtp, call_out):
    first, second = ready_to_send(office), ready_to_send(office, "tom@x.example")
    with another_worker_at(lines, service_of(first)):
        assert call_out(first).status == "sending"
    with another_worker_at(lines, service_of(first.model_copy(update={"mailbox": "billing"}))):
        call_out(second)
    eventually(lambda: call_out(second) and len(smtp.mails) == 2)
    assert smtp.envelopes[0].rcpt_tos == ["maya@customer.example"]


def test_any_wake_up_takes_mail_that_looks_urgent_first(office):
    first, second = (office.receive(make_mail(BILLING, f"c{n}@x.example")) for n in range(2))
    urgent = office.receive(make_mail(OUTAGE))
    office.advancer.judge(first.id)
    assert [case.status for case in office.store.each([urgent.id, second.id])] == ["parked", "queued"]
    assert not office.redis.exists(keys.DUE_FIRST)


def test_the_poller_stores_urgent_mail_ahead_of_a_backlog_but_not_ahead_of_its_senders_other_mail(office, account):
    office.restart(**account.settings)
    office.poll()
    senders = [f"c{n}@x.example" for n in range(22)]
    account.deliver(
        *(make_mail(QUESTION, sender) for sender in senders),
        make_mail(OUTAGE, senders[-1]),
        make_mail(("Help", "The whole site is down."), "urgent@x.example"),
    )
    office.poll()
    assert [case.mail.sender for case in office.store.each(office.waker.cases)] == [
        "urgent@x.example",
        *senders,
        senders[-1],
    ]


@pytest.mark.parametrize("change", [os.remove, lambda path: path.write_text(path.read_text() + "\nNot any more.\n")])
def test_no_reply_goes_out_on_an_article_that_has_changed_since(docs, office, smtp, call_out, change):
    case = ready_to_send(office)
    change(docs / "export-bookings.md")
    case = call_out(case)
    assert (case.status, list(case.holds), smtp.mails) == ("parked", ["article_changed"], [])


def test_judging_goes_on_with_the_last_index_unless_its_best_article_has_changed(docs, office):
    office.services.docs.refresh()
    with indexer_busy(office):
        (docs / "new.md").write_text("# Parking\n\nThe car park is behind the studio.")
        assert office.handle(make_mail(QUESTION)).status == "sent"
        (article := docs / "export-bookings.md").write_text(article.read_text().replace("Reports", "Insights"))
        case = office.handle(make_mail(QUESTION, "tom@x.example"))
        assert (case.status, case.draft) == ("queued", "")
    eventually(lambda: not office.services.docs.notice_edits())
    office.skip_back_off(case)
    assert office.settle(case).status == "sent" and "Insights" in office.store.get(case.id).draft


def test_before_the_first_index_urgent_mail_is_listed_and_no_mail_waits_for_ever(office, monkeypatch):
    (office.settings.home / "index").mkdir(parents=True)
    with indexer_busy(office):
        urgent, routine = office.handle(make_mail(OUTAGE)), office.handle(make_mail(QUESTION, "tom@x.example"))
        assert urgent.needs_person and (routine.status, routine.holds) == ("queued", {})
        later = time.time() + 1000
        monkeypatch.setattr("time.time", lambda: later)
        assert "docs_unavailable" in office.settle(routine).holds


def test_a_case_is_answered_by_its_own_mailbox_or_else_by_a_person(office, smtp):
    office.restart(mailboxes={"brand": {"address": "help@brand.example", "signature": "The Brand team"}})
    cases = [office.receive(make_mail(QUESTION, f"c{n}@x.example")) for n in range(2)]
    for case in cases:
        office.store.update(case.id, lambda case: setattr(case, "mailbox", "brand"))
    office.advancer.advance(cases[0].id)
    office.advancer.advance_most_urgent()
    office.advancer.advance(cases[0].id)
    office.restart(mailboxes={})
    left = office.settle(cases[1])
    assert (left.status, list(left.holds)) == ("parked", ["mailbox_gone"])
    office.reviewer().reply(left, "Hello.")
    assert office.settle(left).status == "parked"
    [mail] = smtp.mails
    assert "help@brand.example" in mail["From"] and "The Brand team" in text_of(mail)
