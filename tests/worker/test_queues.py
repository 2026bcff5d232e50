import time

import pytest
from redis import RedisError

from cases.errors import LeaseLost
from cases.storage.connection import connect
from cases.storage.lease import lease_key, leased
from cases.storage.store import CaseStore
from tests.support.basics import BILLING, QUESTION, make_mail
from tests.support.redis_server import RedisServer
from worker.queues import FAST, Waker, make_app
from worker.sweep import note_model_worker, sweep


def sweep_after(seconds, office, monkeypatch):
    later = time.time() + seconds
    office.waker.cases.clear()
    office.waker.model_wakeups = 0
    with monkeypatch.context() as patch:
        patch.setattr("time.time", lambda: later)
        sweep(office.redis, office.waker, office.advancer)


def test_the_fast_queue_never_calls_the_model(office, ollama):
    case = office.receive(make_mail(QUESTION))
    office.fast_queue()
    office.advancer.advance(case.id)
    assert (ollama.requests, office.store.model_queue(9)) == ([], [case.id])


def test_the_model_queue_takes_the_most_urgent_first(office):
    office.restart(model_profile="capable")
    routine = office.waiting_for_draft(make_mail(QUESTION))
    urgent = office.waiting_for_draft(
        make_mail((QUESTION[0], QUESTION[1] + " Nobody here can sign in."), "tom@x.example")
    )
    office.advancer.advance_most_urgent()
    assert [office.store.get(case.id).status for case in (urgent, routine)] == ["parked", "drafting"]


def test_the_sweep_wakes_a_case_whose_task_was_lost_and_leaves_resting_ones(office, monkeypatch):
    office.handle(make_mail(BILLING))
    lost = office.receive(make_mail(QUESTION, "tom@x.example"))
    sweep_after(5, office, monkeypatch)
    assert office.waker.cases == [lost.id]


def test_mail_waits_for_a_live_model_worker_but_not_for_an_absent_one(office, monkeypatch):
    case = office.waiting_for_draft(make_mail(QUESTION))
    note_model_worker(office.redis)
    sweep_after(10, office, monkeypatch)
    assert (office.waker.model_wakeups, office.store.get(case.id).status) == (1, "drafting")
    sweep_after(50, office, monkeypatch)
    case = office.store.get(case.id)
    assert (case.status, list(case.holds)) == ("parked", ["model_unavailable"])


def test_a_lease_is_exclusive_and_outlives_its_term_while_its_holder_runs(redis_server):
    with leased(redis_server.client, "abc", seconds=1) as lease:
        time.sleep(1.5)
        with leased(redis_server.client, "abc") as rival:
            assert lease and rival is None
    with leased(redis_server.client, "abc") as successor:
        assert successor.crashes == 0


def test_a_worker_that_lost_its_lease_cannot_write(office):
    case = office.receive(make_mail())
    with leased(office.redis, case.id) as lease:
        office.redis.delete(lease_key(case.id))
        with leased(office.redis, case.id) as successor, pytest.raises(LeaseLost):
            assert successor.crashes == 1
            CaseStore(office.redis, lease).update(case.id, lambda case: case.log("late"))


def test_the_model_queue_never_waits_for_the_mail_server(office, smtp):
    case = office.waiting_for_draft(make_mail(QUESTION))
    office.advancer.advance_most_urgent()
    assert (office.store.get(case.id).status, smtp.mails, office.waker.cases) == ("sending", [], [case.id])


@pytest.mark.parametrize("form", ["redis://:a%2Fb@{}/1", "redis://{}?db=1&password=a%2Fb&health_check_interval=5"])
def test_celery_reaches_any_redis_that_the_store_can(tmp_path, form):
    with RedisServer(tmp_path) as server:
        server.client.config_set("requirepass", "a/b")
        url = form.format(f"127.0.0.1:{server.port}")
        Waker(url).case("abc")
        assert connect(url).llen(FAST) == 1


@pytest.mark.parametrize("settle", ["ack", "reject"])
def test_a_worker_of_one_process_takes_the_next_wake_up_after_redis_missed_its_word_on_the_last(redis_server, settle):
    for case_id in "ab":
        Waker(redis_server.url).case(case_id)
    taken = []
    with make_app(redis_server.url).connection_for_read() as broker:
        channel = broker.default_channel
        channel.basic_qos(prefetch_count=1)
        channel.basic_consume(FAST, no_ack=False, callback=taken.append, consumer_tag="worker")
        broker.drain_events(timeout=10)
        redis_server.client.config_set("min-replicas-to-write", 1)
        try:
            with pytest.raises(RedisError):
                getattr(taken[0], settle)()
        finally:
            redis_server.client.config_set("min-replicas-to-write", 0)
        broker.drain_events(timeout=10)
        assert [message.decode()[0] for message in taken] == [["a"], ["b"]]
