import json
import logging
import time

import pytest
from redis import ResponseError

from cases.errors import NeedsPerson
from cases.holds import Hold
from cases.storage import pause
from cases.storage.connection import connect
from cases.storage.health import note_pulse
from desk.doctor import examine
from mail.transport.outbox import SmtpError
from tests.support.basics import BILLING, QUESTION, make_mail
from tests.support.loopback import CLOSED_PORT
from worker.gate import LiveGate
from worker.health.probes import probe_services, probe_soon
from worker.health.pulses import WatchedModel
from worker.health.status import STALLED_SECONDS, read_status
from worker.setup.logs import LineFormatter


@pytest.fixture
def down(office):
    """The checks that are down, with every part alive."""
    for part in ("poller", "schedule", "fast-worker", "outside-worker", "model-worker"):
        note_pulse(office.redis, part, 10**6)
    return lambda: {check.name: check.detail for check in read_status(office.redis, office.settings).problems()}


@pytest.fixture
def configure(office):
    before = {}

    def change(name, value):
        before.update(office.redis.config_get(name))
        office.redis.config_set(name, value)

    yield change
    for name, value in before.items():
        office.redis.config_set(name, value)


def test_waiting_for_a_person_or_a_pause_is_healthy_and_stalled_work_is_not(office, down, monkeypatch):
    pause.pause(office.redis, "ann")
    parked = office.handle(make_mail(BILLING))
    office.handle(make_mail(QUESTION, "paused@x.example"))
    later = time.time() + 2 * STALLED_SECONDS
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        assert down() == {}
    office.waiting_for_draft(make_mail(QUESTION, "drafting@x.example"))
    office.receive(make_mail(QUESTION, "queued@x.example"))
    assert down() == {}
    monkeypatch.setattr(time, "time", lambda: later)
    assert list(down()) == ["fast-queue", "model-queue"]
    note_pulse(office.redis, "fast-step", 40)
    assert list(down()) == ["model-queue"]
    figures = read_status(office.redis, office.settings).figures
    assert [figures.queues[name] for name in ("model", "sending", "person")] == [1, 1, 1]
    assert figures.oldest_open.since == parked.mail.received_at.timestamp()


def test_a_failing_poll_is_down_and_the_last_good_one_is_remembered(office, down):
    good = read_status(office.redis, office.settings).figures.last_good_poll
    note_pulse(office.redis, "poller", 60, "IMAP login failed")
    assert "IMAP login failed" in down()["imap"]
    assert read_status(office.redis, office.settings).figures.last_good_poll == good


def test_probes_find_what_is_down_and_do_not_log_in_at_every_turn(office, down, smtp, tmp_path):
    probe_services(office.redis, office.settings)
    broken = {"smtp_url": f"smtp://127.0.0.1:{CLOSED_PORT}", "docs": tmp_path, "customers_file": tmp_path / "no.csv"}
    settings = office.settings.model_copy(update=broken)
    probe_services(office.redis, settings)
    assert list(down()) == ["customers"]
    probe_soon(office.redis, "smtp", "docs")
    probe_services(office.redis, settings)
    assert list(down()) == ["smtp", "docs", "customers"]
    office.handle(make_mail(QUESTION))
    assert "smtp" not in down()


def test_real_tries_that_keep_failing_count_but_a_bad_recipient_does_not(office, down, smtp):
    smtp.at_rcpt = ["550 no such user"] * 3
    for number in range(3):
        assert "send_failed" in office.handle(make_mail(QUESTION, f"c{number}@x.example")).holds
    assert down() == {}

    class Broken:
        def ask(self, *_):
            raise NeedsPerson(Hold.MODEL_UNAVAILABLE, "out of memory")

    for _ in range(3):
        LiveGate(office.store, office.settings).note_outcome(SmtpError("refused the reply: 554 maya@x.example", ""))
        with pytest.raises(NeedsPerson):
            WatchedModel(Broken(), office.redis).ask([], dict, 1)
    assert list(down()) == ["smtp", "model"] and "maya" not in down()["smtp"]


def test_a_redis_that_refuses_writes_is_down(down, configure):
    configure("maxmemory", 1)
    assert "refuses writes" in down()["redis"]


def test_only_the_named_checks_and_redis_decide_the_exit_status(office, triage):
    note_pulse(office.redis, "schedule", 60)
    assert triage("status", "schedule").returncode == 0
    everything = triage("status")
    assert (
        everything.returncode == 1
        and "Unhealthy: imap, fast-workers, outside-workers, model-worker." in everything.stdout
    )
    gone = triage("status", "schedule", "--json", TRIAGE_REDIS_URL=f"redis://127.0.0.1:{CLOSED_PORT}")
    assert gone.returncode == 1 and json.loads(gone.stdout)["problems"] == ["redis"]
    assert triage("status", "nonsense").returncode == 2


def test_doctor_warns_of_a_redis_that_may_lose_data_even_where_config_is_forbidden(office, configure):
    assert [(found.ok, found.warnings) for found in examine(office.settings, ["redis"])] == [(True, ())]
    for name, value in {"maxmemory-policy": "allkeys-lru", "appendonly": "no", "appendfsync": "everysec"}.items():
        configure(name, value)
    [found] = examine(office.settings, ["redis"])
    assert found.ok and len(found.warnings) == 3 and "everysec" in found.warnings[2]

    office.redis.execute_command("ACL", "SETUSER", "hosted", "on", ">pw", "~*", "+@all", "-config")
    office.restart(redis_url=office.values["redis_url"].replace("//", "//hosted:pw@"))
    [found] = examine(office.settings, ["redis"])
    office.redis.acl_deluser("hosted")
    assert found.ok and "evict" in found.warnings[0] and "journal" in found.warnings[1]
    assert "Make sure that appendfsync is always." in found.warnings[2]


@pytest.mark.parametrize("as_json", [True, False])
def test_no_logger_traceback_or_redis_error_gets_private_words_into_a_line(redis_server, as_json):
    with pytest.raises(ResponseError) as refused:
        redis_server.client.pipeline().set("a", "b").lpush("a", "PRIVATE").execute()
    assert "PRIVATE" in str(refused.value)
    crash = ValueError("PRIVATE")
    said = [
        ("worker.tasks", "Redis failed: %s", (refused.value,)),
        ("worker.intake.poller", "%s", (str(refused.value),)),
        ("worker.intake.poller", "%s at redis://:PRIVATE@host, as <PRIVATE@x.example>, with %s", (crash, "hunter2")),
        ("celery.app.trace", "Task %(name)s raised %(exc)s", ({"name": "x", "exc": repr(crash)},)),
        ("httpx", "PRIVATE", ()),
        ("py.warnings", "%s", ("PRIVATE",)),
        ("graph.runner", "case=abc123 has %d faults", ("PRIVATE",)),
    ]
    formatter = LineFormatter("fast", as_json=as_json, secrets=["hunter2"])
    failure = (ResponseError, refused.value, refused.tb)
    lines = [formatter.format(logging.LogRecord(name, 40, "f.py", 1, *words, failure)) for name, *words in said]
    assert [line for line in lines if "PRIVATE" in line or "hunter2" in line or "\n" in line] == []
    assert "WRONGTYPE" in lines[0] and "ResponseError at " in lines[0] and "abc123" in lines[-1]


def test_a_full_redis_that_also_refuses_transactions_is_not_taken_for_a_stopped_one(office, down, configure):
    """As Redis 7.0 does when it is full. Later ones are made to by a user that may not run MULTI."""
    office.redis.execute_command("ACL", "SETUSER", "old", "on", ">pw", "~*", "+@all", "-multi")
    configure("maxmemory", 1)
    with connect(office.values["redis_url"].replace("//", "//old:pw@")) as redis:
        [problem] = read_status(redis, office.settings).problems()
    office.redis.acl_deluser("old")
    assert problem.name == "redis" and "refuses writes" in problem.detail
