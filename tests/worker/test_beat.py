import time

import pytest

from cases.storage import keys
from worker.beat import SteadyScheduler
from worker.queues import EXPRESS, FAST, MODEL, OUTSIDE, PERIODIC, SWEEP, make_app
from worker.tasks import _register

ONE_OF_EACH = [1, 1, 1, 5]


@pytest.fixture
def app(redis_server):
    with make_app(redis_server.url) as app:
        yield app


@pytest.fixture
def minutes_pass(app, redis_server, monkeypatch):
    """Returns the lengths of the four queues."""
    scheduler, real, passed = SteadyScheduler(app), time.monotonic, []
    monkeypatch.setattr(time, "monotonic", lambda: real() + sum(passed))

    def run(minutes):
        for _ in range(minutes):
            passed.append(60)
            assert 0 < scheduler.tick() <= PERIODIC[SWEEP].seconds
        return [redis_server.client.llen(queue) for queue in (EXPRESS, FAST, MODEL, OUTSIDE)]

    return run


def test_periodic_tasks_do_not_pile_up_while_the_workers_are_down(minutes_pass):
    assert minutes_pass(1) == minutes_pass(30) == ONE_OF_EACH


def test_a_task_is_queued_again_once_a_worker_has_taken_it(app, minutes_pass, redis_server):
    minutes_pass(1)
    _register(app, redis_server.client, SWEEP, lambda: None)
    redis_server.client.rpop(EXPRESS)
    app.tasks[SWEEP]()
    assert not redis_server.client.exists(keys.queued(SWEEP))
    assert minutes_pass(3) == ONE_OF_EACH


def test_tasks_that_were_lost_are_queued_again(minutes_pass, redis_server):
    minutes_pass(1)
    redis_server.client.delete(EXPRESS, FAST, MODEL, OUTSIDE)
    assert minutes_pass(1) == ONE_OF_EACH


def test_the_schedule_goes_on_after_the_clock_steps_back(app, minutes_pass, monkeypatch):
    earlier = app.now().replace(year=2001)
    monkeypatch.setattr(type(app), "now", lambda _: earlier)
    monkeypatch.setattr(time, "time", earlier.timestamp)
    assert minutes_pass(1) == ONE_OF_EACH
