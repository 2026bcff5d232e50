import subprocess
import sys
from functools import partial

import pytest

from backends.bugs.records import BugRecords
from cases.errors import Refused
from cases.model import Status
from cases.storage.store import CaseStore
from tests.support.basics import BUG, make_mail, text_of
from tests.support.bug_reports import OTHER_BUG, at_once, report
from worker.setup.bugs import open_bugs
from worker.setup.settings_file import validated
from worker.upkeep.bug_sync import sync_bugs
from worker.upkeep.fixed_notices import waiting_notices, why_not_in_bulk

SETTINGS = validated({"incident_reporters": 3, "incident_minutes": 30})


@pytest.fixture
def redis(redis_server):
    return redis_server.client


@pytest.fixture
def ledger(redis):
    return open_bugs(SETTINGS, redis)


def fix(ledger, redis, ticket="BUG-1"):
    ledger.close(ticket, "fixed")
    sync_bugs(ledger, SETTINGS, redis)
    return waiting_notices(CaseStore(redis))


def test_a_customer_counts_once_and_a_retry_counts_nothing(ledger):
    first = report()
    filings = [ledger.file(each) for each in (first, first, report(), report("omar"), report("ines", OTHER_BUG))]
    assert [(f.ticket, f.reporters) for f in filings] == [("BUG-1", 1)] * 3 + [("BUG-1", 2), ("BUG-2", 1)]


def test_the_ledger_keeps_neither_a_mails_other_recipients_nor_where_it_lies(ledger):
    filed = report()
    extra = {"to": ["a@x.example"], "cc": ["b@x.example"], "mailbox": "a@x.example", "folder": "INBOX", "uid": 7}
    ledger.file(filed.model_copy(update={"mail": filed.mail.model_copy(update=extra)}))
    (reporter,) = ledger.reporters(ledger.find("BUG-1"))
    assert reporter.mail.sender == filed.mail.sender
    assert not any(getattr(reporter.mail, name) for name in extra)


def test_reports_at_the_same_moment_share_a_ticket(redis, ledger):
    reports = [report(f"c{number}", (BUG, OTHER_BUG)[number % 2]) for number in range(8)]
    filings = at_once(*(partial(open_bugs(SETTINGS, redis).file, each) for each in reports * 2))
    assert [len({filing.ticket for filing in filings[start::2]}) for start in (0, 1)] == [1, 1]
    assert sorted((bug.ticket, bug.reporters) for bug in ledger.tickets()) == [("BUG-1", 4), ("BUG-2", 4)]


@pytest.mark.parametrize("state", ["fixed", "not_planned"])
def test_a_report_after_the_close_opens_a_new_ticket_but_a_retry_does_not(redis, ledger, state):
    ledger.file(first := report())
    open_bugs(SETTINGS, redis).close("bug-1", state)
    assert [ledger.file(each).ticket for each in (report("omar"), first)] == ["BUG-2", "BUG-1"]


@pytest.mark.parametrize(
    ("names", "minutes_ago", "incident"),
    [
        ("abc", (20, 10, 0), True),
        ("aab", (2, 1, 0), False),
        ("abc", (200, 100, 0), False),  # a backlog that is worked off in one go
        ("abc", (600, 620, 610), True),
        ("abc", (50, 0, 25), False),
    ],
)
def test_an_incident_is_enough_customers_within_the_window(ledger, names, minutes_ago, incident):
    filings = [ledger.file(report(name, minutes_ago=ago)) for name, ago in zip(names, minutes_ago, strict=True)]
    assert [filing.incident for filing in filings] == [False, False, incident]
    assert ledger.in_incident("BUG-1") is incident


def test_an_incident_lapses_returns_with_the_run_and_ends_with_the_ticket(redis, ledger):
    for name in "abc":
        ledger.file(report(name))
    BugRecords(redis).update(ledger.find("BUG-1").id, lambda bug: setattr(bug, "incident_until", 1))
    assert not ledger.in_incident("BUG-1")
    assert ledger.file(report("d")).incident
    ledger.close("BUG-1", "not_planned")
    assert not ledger.in_incident("BUG-1")


def test_each_reporter_gets_one_notice_though_the_worker_dies_half_way(redis, ledger, monkeypatch):
    for each in (report(), report(), report("omar"), report("ines"), report(From=None)):
        ledger.file(each)
    add_once = CaseStore.add_once
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(CaseStore, "add_once", lambda *arguments: (add_once(*arguments), sys.exit()))
        fix(ledger, redis)
    for _ in range(2):
        sync_bugs(ledger, SETTINGS, redis)
    notices = waiting_notices(CaseStore(redis))
    assert sorted(case.mail.sender_name for case in notices) == ["Ines", "Maya", "Omar"]


def test_a_report_that_races_with_the_close_gets_a_notice_or_a_new_ticket(redis, ledger):
    ledger.file(report())
    reports = [report(f"c{number}") for number in range(6)]
    *filings, notices = at_once(*(partial(ledger.file, each) for each in reports), partial(fix, ledger, redis))
    joined = {each.mail.customer for each, filing in zip(reports, filings, strict=True) if filing.ticket == "BUG-1"}
    assert {case.mail.customer for case in notices} == joined | {"maya@customer.example"}


def test_forgetting_a_reporter_leaves_the_ticket_and_the_others(redis, ledger):
    ledger.file(report("zebulon", (f"{BUG[0]} for Zebulon", f"{BUG[1]} Thanks, Zebulon")))
    ledger.file(report("omar"))
    assert [ledger.forget("Zebulon@customer.example") for _ in range(2)] == [1, 0]
    read = {
        b"string": redis.get,
        b"hash": redis.hgetall,
        b"set": redis.smembers,
        b"zset": partial(redis.zrange, start=0, end=-1),
    }
    assert "zebulon" not in repr([(key, read[redis.type(key)](key)) for key in redis.scan_iter()]).lower()
    assert ledger.file(report("ines")).model_dump() == {"ticket": "BUG-1", "reporters": 2, "incident": False}
    assert sorted(case.mail.sender_name for case in fix(ledger, redis)) == ["Ines", "Omar"]


def test_closing_and_approving_tells_each_reporter_in_their_thread(office, triage, smtp):
    office.restart(mode="review")
    cases = {
        name: office.handle(make_mail(BUG, f"{name}@customer.example", **headers))
        for name, headers in {"maya": {}, "omar": {}, "ines": {}, "rex": {"Reply_To": "rex@elsewhere.example"}}.items()
    }
    office.reviewer().reject(cases["ines"])
    assert triage.json("bugs") == [
        {"ticket": "BUG-1", "reporters": 4, "state": "open", "incident": False, "title": BUG[0], "url": ""}
    ]
    assert "Notices waiting: 4" in triage("bugs", "close", "BUG-1").stdout
    said = triage("bugs", "approve").stdout
    assert "reply_to_differs" in said and "wrote_back" in said and "Notices approved: 2. Skipped: 2." in said
    office.settle()
    assert {(mail["To"], mail["In-Reply-To"]) for mail in smtp.mails} == {
        (cases[name].mail.reply_to, cases[name].mail.message_id) for name in ("maya", "omar")
    }
    assert all("BUG-1, is now fixed" in text_of(mail) for mail in smtp.mails)
    assert len(office.store.with_status(Status.SENT)) == 2


def test_a_notice_that_has_moved_on_is_left_out_of_the_bulk(office, ledger):
    office.restart(mode="review")
    reports = [office.handle(make_mail(BUG, f"{name}@customer.example")) for name in ("maya", "omar")]
    maya, omar = sorted(fix(ledger, office.redis), key=lambda case: case.mail.customer)
    office.receive(make_mail(("Re: blank", "Still broken!"), maya.mail.customer, In_Reply_To=maya.mail.message_id))
    omar = office.reviewer().redraft(omar, "Warmer, please.")
    assert [why_not_in_bulk(office.store, case, ledger.find("BUG-1")) for case in (maya, omar)] == [
        f"The customer has written since, in case {reports[0].id}.",
        "It has changed since it was drafted.",
    ]


def test_close_is_refused_in_shadow_mode_and_for_an_unknown_or_closed_ticket(office, triage, ledger):
    ledger.file(report())
    shadow = triage("bugs", "close", "BUG-1", TRIAGE_MODE="shadow")
    assert shadow.returncode == 1 and "shadow mode" in shadow.stderr
    assert triage.json("bugs", "close", "BUG-1", "--not-planned")[0]["state"] == "not_planned"
    for ticket, words in {"BUG-9": "no ticket", "BUG-1": "already closed"}.items():
        with pytest.raises(Refused, match=words):
            ledger.close(ticket, "fixed")
    assert office.cases() == ledger.tickets() == []
    assert [bug.ticket for bug in ledger.tickets(closed_too=True)] == ["BUG-1"]


def test_the_commands_load_nothing_slow():
    code = "import sys, desk.commands.bugs, worker.bugs; print({'numpy', 'httpx', 'langgraph'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
