"""Who has a case open on the page. Each write costs Redis a sync to disk, so an open page renews its entry seldom."""

import time
from contextlib import suppress
from typing import cast

from redis import Redis, ResponseError

from cases.storage import keys

_RENEWED_AFTER, _COUNTS_FOR = 30, 80  # seconds. A browser wakes a tab in the background only once a minute.


def viewers(redis: Redis, case_id: str, but: str = "") -> list[str]:
    return sorted(name for name, age in _ages(redis, case_id).items() if age < _COUNTS_FOR and name != but)


def note_viewer(redis: Redis, case_id: str, name: str) -> None:
    if _ages(redis, case_id).get(name, _COUNTS_FOR) > _RENEWED_AFTER:
        with suppress(ResponseError):  # a Redis that refuses writes can still be read
            pipe = redis.pipeline(transaction=False)
            pipe.hset(keys.viewers(case_id), name, time.time())
            pipe.expire(keys.viewers(case_id), _COUNTS_FOR)
            pipe.execute()


def forget_viewer(redis: Redis, case_id: str, name: str) -> None:
    with suppress(ResponseError):
        redis.hdel(keys.viewers(case_id), name)


def who_is_here(names: list[str]) -> str:
    return f"{' and '.join(names)} {'has' if len(names) == 1 else 'have'} this case open." if names else ""


def _ages(redis: Redis, case_id: str) -> dict[str, float]:
    seen = cast(dict[bytes, bytes], redis.hgetall(keys.viewers(case_id)))
    return {name.decode(): abs(time.time() - float(at)) for name, at in seen.items()}
