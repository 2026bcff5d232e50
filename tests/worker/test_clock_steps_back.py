"""The clock runs an hour ahead, and is then set right."""

import time
from contextlib import contextmanager

import pytest

from cases.model import UNTIL_RESUMED
from cases.storage import keys
from cases.storage.health import keep_pulse, note_pulse, read_pulse
from tests.support.basics import QUESTION, make_mail
from worker.health.alerts.due import Outages
from worker.health.probes import probe_services
from worker.reprocessing.freshness import last_change
from worker.reprocessing.marks import Marks
from worker.reprocessing.schedule import Schedule
from worker.setup.services import Services
from worker.sweep import note_model_worker, sweep

HOUR = 3600


@pytest.fixture
def ahead(monkeypatch):
    real = time.time

    @contextmanager
    def by(seconds):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: real() + seconds)
            yield

    return by


def woken(office):
    office.waker.cases.clear()
    sweep(office.redis, office.waker, office.advancer)
    return office.waker.cases


def asleep(office, sender, until):
    def sleep(case):
        case.wait_began, case.wake_at = time.time(), until

    return office.store.update(office.receive(make_mail(QUESTION, sender)).id, sleep)


@pytest.mark.parametrize("last_sweep", [None, 0, HOUR])
def test_the_sweep_wakes_waiting_cases_and_leaves_paused_replies(office, ahead, last_sweep):
    asleep(office, "rightly@x.example", time.time() + 600)
    if last_sweep is not None:
        with ahead(last_sweep):
            note_pulse(office.redis, "sweep", 60)
    with ahead(HOUR):
        waiting = [asleep(office, f"c{wait}@x.example", time.time() + wait).id for wait in (0, 300)]
        paused = asleep(office, "paused@x.example", UNTIL_RESUMED)
    assert sorted(woken(office)) == sorted(waiting)
    assert office.redis.zscore(keys.DUE, paused.id) == UNTIL_RESUMED


def test_an_ordinary_sweep_reads_one_sleeping_case(office):
    for number in range(20):
        asleep(office, f"c{number}@x.example", time.time() + 600)
    woken(office)
    office.redis.config_resetstat()
    assert woken(office) == []
    assert office.redis.info("stats")["keyspace_hits"] < 10


def test_the_model_worker_gets_its_usual_patience_and_no_more(office, ahead):
    with ahead(HOUR):
        case = office.waiting_for_draft(make_mail(QUESTION))
        note_model_worker(office.redis)
    woken(office)
    assert office.store.get(case.id).status == "drafting"
    with ahead(50):
        woken(office)
    assert list(office.store.get(case.id).holds) == ["model_unavailable"]


def test_a_dead_part_does_not_look_alive_and_a_live_one_does(redis_server, ahead):
    with ahead(HOUR):
        note_pulse(redis_server.client, "schedule", 40)
    assert read_pulse(redis_server.client, "schedule").overdue
    keep_pulse(redis_server.client, "schedule", 40)
    assert not read_pulse(redis_server.client, "schedule").overdue


def test_probes_and_outages_go_on(office):
    office.redis.set(keys.probed("smtp"), "", ex=HOUR)
    probe_services(office.redis, office.settings)
    assert not read_pulse(office.redis, "smtp").overdue
    outages = Outages(lasting=90)
    for now in (HOUR, 0, 90):
        outages.observe("Sending", "refused", now)
    assert outages.settled == {"Sending": "refused"}


def test_cron_times_and_retries_count_from_the_new_time(office, ahead):
    schedule, marks = Schedule(Services(office.settings, office.redis), office.redis), Marks(office.redis)
    case = office.receive(make_mail(QUESTION))
    with ahead(HOUR):
        office.restart(model="another")
        schedule.tick()
        last_change(office.redis, office.settings)
        marks.note_try(case)
        assert not marks.of(case).may_retry
    assert marks.of(case).may_retry
    assert last_change(office.redis, office.settings) <= time.time()
    schedule.tick()
    with ahead(61):
        schedule.tick()
        assert float(office.redis.hget(keys.REPROCESSING_LAST_RUNS, "retry")) == pytest.approx(time.time(), abs=30)
