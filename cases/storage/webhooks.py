"""The events that each webhook receiver is owed. They are written in one transaction with their case's change.

The receivers are listed in Redis, because a reviewer's machine changes cases without having the daemon's settings.
"""

import time
from collections.abc import Collection
from typing import cast

from redis import Redis
from redis.client import Pipeline

from cases.model import Case
from cases.news import News, news_of
from cases.storage import keys
from cases.storage.connection import atomically, texts

MOST_OWED = 10_000  # to one receiver
LONGEST_WAIT = 900  # seconds between two tries of one event
_WARN_SECONDS = 86_400
# An event's score is when it is due. One that has not been tried lies this far back, so it is due on any clock.
_UNTRIED = -1e10
_RECORD = """
    if redis.call('EXISTS', KEYS[2]) == 1 then return end
    for _, receiver in ipairs(redis.call('SMEMBERS', KEYS[1])) do
        redis.call('ZADD', ARGV[1] .. receiver, ARGV[4], ARGV[5])
        if redis.call('ZCARD', ARGV[1] .. receiver) > tonumber(ARGV[3]) then
            redis.call('ZPOPMIN', ARGV[1] .. receiver)
            redis.call('INCR', ARGV[2] .. receiver)
        end
    end
"""


def record_news(pipe: Pipeline, case: Case, before: Case | None) -> None:
    """Nothing is kept while no receiver is listed, nor of the cases that a restore puts back."""
    prefixes = keys.webhook_events(""), keys.webhook_dropped("")
    for place, news in enumerate(news_of(case, before)):
        event = _UNTRIED + time.time() + place / 10_000, news.model_dump_json()
        pipe.eval(_RECORD, 2, keys.WEBHOOK_RECEIVERS, keys.RESTORING, *prefixes, MOST_OWED, *event)


def list_receivers(redis: Redis, receivers: Collection[str]) -> int:
    """From now on these, and no others. Returns how many events the others were still owed."""
    listed = set(texts(redis.smembers(keys.WEBHOOK_RECEIVERS)))
    if new := set(receivers) - listed:
        redis.sadd(keys.WEBHOOK_RECEIVERS, *new)
    given_up = 0
    for gone in listed - set(receivers):
        given_up += Owed(redis, gone).count()
        with redis.pipeline() as pipe:
            pipe.srem(keys.WEBHOOK_RECEIVERS, gone)
            pipe.delete(keys.webhook_events(gone), keys.webhook_dropped(gone))
            pipe.execute()
    return given_up


class Owed:
    """What one receiver has yet to accept."""

    def __init__(self, redis: Redis, receiver: str) -> None:
        self._redis, self._events = redis, keys.webhook_events(receiver)
        self._dropped, self._dropped_lately = keys.webhook_dropped(receiver), keys.webhook_dropped_lately(receiver)

    def count(self) -> int:
        return self._redis.zcard(self._events)

    def next_due(self, now: float) -> bytes | None:
        """Also one that is further ahead than any wait, as after the clock stepped back."""
        due = self._redis.zrangebyscore(self._events, "-inf", now, 0, 1)
        due = due or self._redis.zrangebyscore(self._events, now + 2 * LONGEST_WAIT, "+inf", 0, 1)
        return cast(bytes, due[0]) if due else None

    def put_off(self, event: bytes, until: float) -> None:
        self._redis.zadd(self._events, {event: until}, xx=True)

    def accepted(self, event: bytes) -> None:
        self._redis.zrem(self._events, event)
        if self._redis.exists(self._dropped):
            atomically(self._redis, self._tell_of_dropped, self._dropped)

    def dropped(self) -> int:
        """Until a day after the receiver came back."""
        return sum(int(count or 0) for count in self._redis.mget(self._dropped, self._dropped_lately))

    def _tell_of_dropped(self, pipe: Pipeline) -> None:
        count = int(cast(bytes | None, pipe.get(self._dropped)) or 0)
        pipe.multi()
        if count:
            news = News(type="events.dropped", data={"count": count})
            pipe.zadd(self._events, {news.model_dump_json(): _UNTRIED + time.time()})
            pipe.delete(self._dropped)
            pipe.incrby(self._dropped_lately, count)
            pipe.expire(self._dropped_lately, _WARN_SECONDS)
