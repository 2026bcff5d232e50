import asyncio
import os

import pytest
from langgraph.checkpoint.conformance import checkpointer_test, validate

from cases.errors import TriageError
from cases.storage.checkpoints import OFFICIAL, PLAIN, open_saver, saver_name
from cases.storage.saver import PlainRedisSaver
from tests.support.basics import BILLING, make_mail
from tests.support.office import Office
from tests.support.redis_server import RedisServer


def test_the_plain_saver_passes_the_conformance_suite(redis_server):
    @checkpointer_test(name="PlainRedisSaver")
    async def saver():
        yield PlainRedisSaver(redis_server.client)

    report = asyncio.run(validate(saver))
    assert [failure for result in report.results.values() for failure in result.failures] == []
    assert report.passed_all_base()


@pytest.mark.parametrize("redis_server", ["modules"], indirect=True)
def test_the_official_saver_is_used_where_it_can_be_and_is_missed_loudly(redis_server, plain_redis):
    assert type(open_saver(redis_server.client)).__name__ == "RedisSaver"
    plain_redis.client.set("triage:saver", OFFICIAL)
    with pytest.raises(TriageError, match="not loaded"):
        open_saver(plain_redis.client)


@pytest.mark.skipif("TEST_REDIS_SERVER" in os.environ, reason="Redis cannot read the files of Valkey 9")
def test_adding_modules_later_hides_no_parked_case(tmp_path, values, smtp):
    with RedisServer(tmp_path) as server:
        case = Office(server.client, values | {"redis_url": server.url}).handle(make_mail(BILLING))
    with RedisServer(tmp_path, modules=True) as server:
        office = Office(server.client, values | {"redis_url": server.url})
        assert saver_name(server.client) == PLAIN
        assert open_saver(server.client).get({"configurable": {"thread_id": case.thread_id}})
        office.reviewer().approve(case)
        assert (office.settle(case).status, len(smtp.mails)) == ("sent", 1)
