"""Cases by when their first mail came, which may be long before we read it."""

from contextlib import suppress
from typing import cast

from redis import ResponseError

from cases.model import Status
from cases.storage import keys
from cases.storage.connection import texts
from cases.storage.store import CaseStore


def came_between(store: CaseStore, start: float, end: float) -> list[str]:
    """Oldest first: from `start`, up to but not including `end`."""
    found = {id_: at for id_, at in _add_missing(store, start).items() if start <= at < end}
    listed = store.redis.zrangebyscore(keys.ARRIVALS, start, f"({end}", withscores=True)
    found |= {id_.decode(): at for id_, at in cast(list[tuple[bytes, float]], listed)}
    return sorted(found, key=lambda id_: (found[id_], id_))


def _add_missing(store: CaseStore, start: float) -> dict[str, float]:
    """An earlier release kept no such index. Each of its cases is read once, when a period could first hold it."""
    redis = store.redis
    if redis.zcard(keys.ARRIVALS) >= redis.zcard(keys.IDS) or not (ids := store.ids(Status, start)):
        return {}
    listed = set(texts(redis.zrange(keys.ARRIVALS, 0, -1)))  # Redis 6.0 has no ZMSCORE
    missing = (id_ for id_ in ids if id_ not in listed)
    if found := {case.id: case.began_at.timestamp() for case in store.each(missing)}:
        with suppress(ResponseError):  # a Redis that refuses writes can still be read
            pipe = redis.pipeline()
            pipe.zadd(keys.ARRIVALS, found)
            pipe.zinterstore(keys.ARRIVALS, {keys.ARRIVALS: 1, keys.IDS: 0})  # less any that were removed meanwhile
            pipe.execute()
    return found
