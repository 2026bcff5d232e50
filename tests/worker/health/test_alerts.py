import time

import pytest

from cases.storage.health import note_pulse
from tests.support.basics import ADDRESS, BILLING, OUTAGE, QUESTION, eventually, make_mail, parse
from tests.support.redis_server import RedisServer
from tests.support.webhook import Webhook
from worker.health.alerts.watch import Watch

MINUTE = 60
PARTS = ("poller", "schedule", "fast-worker", "outside-worker", "model-worker", "smtp", "model")
NOW, DIGEST, LATE = "Cases that need a person now", "Cases waiting for review", "Cases past their time limit"


@pytest.fixture
def hook(office):
    with Webhook() as server:
        office.restart(alert_urls=server.url, web_url="https://desk.example.com/")
        yield server


@pytest.fixture
def tick(hook, office):
    """Runs a watcher so many minutes on, beside a daemon that seems well."""
    for part in PARTS:
        note_pulse(office.redis, part, 10**6)
    started, watchers = time.time(), {}

    def run(minutes=0, watcher="first"):
        if watcher not in watchers:
            watchers[watcher] = Watch(office.redis, office.settings)
        watchers[watcher].tick(started + minutes * MINUTE)

    return run


def critical(office):
    case = office.handle(make_mail(OUTAGE))
    return office.store.update(case.id, lambda case: setattr(case, "urgency", "critical"))


def test_a_critical_case_is_announced_at_once_and_once_with_a_link_and_none_of_its_words(office, hook, tick):
    case = critical(office)
    tick(), tick(1), tick(2, watcher="second")
    assert hook.titles == [f"{NOW}: 1"] and f"https://desk.example.com/cases/{case.id}" in hook.alerts[0]["message"]
    said = str(hook.alerts).lower().replace(case.id, "")  # a random id may have any digits
    assert not [word for word in ("booking", "500", "maya") if word in said]


def test_a_security_report_is_announced_at_once_though_it_is_not_critical(office, hook, tick):
    case = office.handle(make_mail((QUESTION[0], QUESTION[1] + " Also, my account was hacked.")))
    office.store.update(case.id, lambda case: setattr(case, "urgency", "high"))
    tick(), tick(1)
    assert hook.titles == [f"{NOW}: 1"] and "about security" in hook.alerts[0]["message"]


def test_an_unconfirmed_reply_is_announced_at_once(office, smtp, hook, tick):
    smtp.at_data = ["cut"]
    office.handle(make_mail(QUESTION))
    tick()
    assert hook.titles == [f"{NOW}: 1"] and "unconfirmed" in hook.alerts[0]["message"]


def test_other_cases_come_in_a_digest_at_most_hourly_and_only_with_news(office, hook, tick):
    office.restart(high_minutes=999, medium_minutes=999)
    office.handle(make_mail(BILLING))
    tick()
    office.handle(make_mail(BILLING, "tom@x.example"))
    tick(59)
    assert hook.titles == [f"{DIGEST}: 1"]
    tick(61), tick(125)
    assert hook.titles == [f"{DIGEST}: 1", f"{DIGEST}: 2"]


def test_reminders_come_at_the_limit_then_as_the_wait_doubles_and_end_with_the_decision(office, hook, tick):
    case, sent = critical(office), []
    for minutes in (29, 31, 50, 63):
        tick(minutes)
        sent.append(hook.titles.count(f"{LATE}: 1"))
    office.reviewer().reject(case)
    tick(1000)
    assert sent == [0, 1, 1, 2] and len(hook.alerts) == 3


@pytest.mark.parametrize(("part", "name"), [("poller", "Intake"), ("smtp", "Sending"), ("model", "The model")])
def test_an_outage_gives_one_alert_and_one_all_clear_and_a_blip_none(office, hook, tick, part, name):
    for minutes, problem in [(0, "x"), (1, ""), (2, "x"), (4, "x"), (5, ""), (6, "x"), (9, "x"), (10, ""), (12, "")]:
        note_pulse(office.redis, part, 10**6, problem)
        tick(minutes), tick(minutes, watcher="second")
        assert bool(hook.alerts) == (minutes >= 4)
    assert hook.titles == [f"{name} is down", f"{name} works again"]


def test_a_redis_that_is_down_is_reported_without_it(tmp_path, office, hook):
    server, now = RedisServer(tmp_path), time.time()
    watch = Watch(server.client, office.settings)
    for minutes in (0, 2, 3):
        watch.tick(now + minutes * MINUTE)
    with server:
        for part in PARTS:
            note_pulse(server.client, part, 10**6)
        for minutes in (4, 6):
            watch.tick(now + minutes * MINUTE)
    assert [title.rpartition(") ")[2] for title in hook.titles] == ["is down", "works again"]


def test_a_failed_alert_is_tried_again_without_repeating_it_elsewhere(office, hook, tick, triage):
    with Webhook() as other:
        office.restart(alert_urls=f"{hook.url}, {other.url}")
        critical(office)
        hook.status = 500
        tick()
        result = triage("status", "alerts")
        assert result.returncode == 1 and "JSON" in result.stdout and "s3cret" not in result.stdout
        hook.status = 200
        tick(1)
        assert hook.titles == other.titles == [f"{NOW}: 1"]


@pytest.mark.parametrize("keeps_headers", [True, False])
def test_an_alert_mail_that_reaches_the_inbox_causes_no_reply_and_no_alert(office, smtp, tick, keeps_headers):
    office.restart(alert_urls=f"mailto://example.com:{smtp.port}?smtp=127.0.0.1&from=desk@example.com&to=t@example.com")
    critical(office)
    tick()
    raw = smtp.envelopes[0].original_content
    assert parse(raw)["Auto-Submitted"] == "auto-generated"
    case = office.handle(raw if keeps_headers else make_mail((parse(raw)["Subject"], "See the link.")))
    tick(1)
    assert (case.status, len(smtp.mails)) == ("ignored", 1)


@pytest.mark.parametrize("url", ["nonsense://s3cret", f"mailto://me:s3cret@example.com?smtp=127.0.0.1&to={ADDRESS}"])
def test_a_wrong_url_or_one_to_the_inbox_is_refused_without_repeating_it(triage, url):
    result = triage("beat", TRIAGE_ALERT_URLS=url)
    assert result.returncode == 2 and "TRIAGE_ALERT_URLS" in result.stderr and "s3cret" not in result.stderr


def test_the_daemon_alerts_while_no_worker_runs(hook, office, triage):
    assert triage("alerts", "test").returncode == 0 and hook.titles == ["A test"]
    triage.values["outage_seconds"] = 0
    critical(office)
    triage.start("beat")
    eventually(lambda: {"Intake is down", f"{NOW}: 1"} <= set(hook.titles))
    assert "s3cret" not in triage.log.read_text()
