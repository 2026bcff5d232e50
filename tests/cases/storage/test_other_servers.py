"""Hosted and older servers, each played by a real Redis behind a front."""

import time

import pytest
from redis import ResponseError

from cases.storage import keys
from cases.storage.arrivals import came_between
from cases.storage.checkpoints import PLAIN, saver_name
from cases.storage.connection import connect
from cases.storage.one_way import lower_score, prolong, raise_score
from cases.storage.sleepers import recall_sleepers
from desk.doctor import examine
from tests.support.basics import BILLING, make_mail
from tests.support.office import Office
from tests.support.redis_front import AsRedis60, RedisFront, error
from tests.support.redis_server import RedisServer
from worker.queues import FAST, Waker, make_app
from worker.setup.settings_file import validated


def test_mail_is_answered_on_redis_6_0(redis_server, values):
    with RedisFront(redis_server, old := AsRedis60(redis_server)) as front:
        office = Office(redis := connect(front.url), values | {"redis_url": front.url})
        case = office.receive(make_mail(BILLING))
        office.store.snooze(case.id, time.time() + 60)
        assert office.store.due(time.time(), 9) == []
        recall_sleepers(office.store, time.time())
        assert office.store.due(time.time(), 9) == [case.id]
        office.reviewer().approve(office.settle(case))
        assert (office.settle(case).status, old.refused) == ("sent", [])
        redis.delete(keys.ARRIVALS)  # as in a store of release 0.1
        assert came_between(office.store, 0, time.time()) == [case.id]
        with pytest.raises(ResponseError):
            redis.zadd("scores", {"a": 1}, gt=True)


def test_a_worker_can_take_and_restore_wake_ups_on_redis_6_0(redis_server):
    with RedisFront(redis_server, AsRedis60(redis_server)) as front:
        Waker(front.url).case("a")
        with make_app(front.url).connection_for_read() as broker:
            channel = broker.default_channel
            assert channel.basic_get(FAST)
            channel.qos.restore_visible(num=None)
            assert redis_server.client.llen(FAST) == 0
            channel.qos.visibility_timeout = -1
            channel.qos.restore_visible()
            assert redis_server.client.llen(FAST) == 1


def test_scores_and_expiries_move_one_way_and_nothing_is_added(redis_server):
    redis = redis_server.client
    redis.zadd("scores", {"a": 5})
    for move, to, left in [(raise_score, 4, 5), (raise_score, 6.5, 6.5), (lower_score, 7, 6.5), (lower_score, 2, 2)]:
        move(redis, "scores", "a", to)
        move(redis, "scores", "absent", to)
        assert redis.zrange("scores", 0, -1) == [b"a"] and redis.zscore("scores", "a") == left
    redis.set("quiet", "", ex=100)
    prolong(redis, "quiet", 1000)
    assert 50 < redis.ttl("quiet") <= 100
    prolong(redis, "quiet", 900_000)
    assert redis.ttl("quiet") > 800


def as_redis_5(command):
    if command[0] == b"HELLO":
        return error("ERR unknown command `HELLO`, with args beginning with: `3`, ")
    return [b"ECHO", b"redis_version:5.0.14\r\n"] if command[0] == b"INFO" else command


def test_doctor_names_a_server_that_is_too_old(redis_server, values):
    with RedisFront(redis_server, as_redis_5) as front:
        [finding] = examine(validated(values | {"redis_url": front.url}), ["redis"])
    assert not finding.ok and "version 5.0.14, and 6.0 is the oldest" in finding.detail


def test_the_daemon_refuses_a_server_that_is_too_old(redis_server, triage):
    with RedisFront(redis_server, as_redis_5) as front:
        result = triage("beat", TRIAGE_REDIS_URL=front.url)
    assert result.returncode == 1 and "too old" in result.stderr


def test_connections_and_wake_ups_follow_a_failover(redis_server, tmp_path):
    with RedisServer(tmp_path) as demoted, RedisFront(demoted) as front:
        redis, waker = connect(front.url), Waker(front.url)
        for connection in [redis.connection_pool.get_connection() for _ in range(3)]:
            redis.connection_pool.release(connection)
        waker.case("before")
        demoted.client.replicaof("127.0.0.1", redis_server.port)
        front.target = redis_server
        with pytest.raises(ResponseError, match="read only"):
            redis.pipeline().set("a", 1).set("b", 1).execute()
        pooled = [redis.connection_pool.get_connection() for _ in range(3)]
        for connection in pooled:
            connection.send_command("INCR", "writes")
        assert sorted(connection.read_response() for connection in pooled) == [1, 2, 3]
        waker.case("lost, and left to the sweep")
        waker.case("after")
        assert redis_server.client.llen(FAST) == 1


def test_valkey_search_gets_the_plain_saver(redis_server):
    asked = []

    def as_valkey_search(command):
        asked.append(command[0])
        if command[0] == b"FT.CREATE":
            return error("ERR At least one attribute must be indexed as a vector")
        if command[0] == b"FT.INFO":
            return error("ERR Unknown index name")
        return [b"KEYS", b"no-such-key"] if command[0] in (b"FT._LIST", b"JSON.TYPE") else command

    with RedisFront(redis_server, as_valkey_search) as front:
        redis = connect(front.url)
        assert saver_name(redis, record=False) == saver_name(redis) == PLAIN
    assert b"FT.CREATE" in asked
    assert redis_server.client.get(keys.SAVER) == PLAIN.encode()
