"""The revision whose draft a reviewer has just read, so that a bare `approve` cannot send a different one."""

from contextlib import suppress

from redis import Redis, ResponseError

from cases.model import Case
from cases.storage import keys


class Shown:
    def __init__(self, redis: Redis, reviewer: str) -> None:
        self._redis, self._key = redis, keys.shown(reviewer)

    def note(self, case: Case) -> None:
        if case.draft:
            with suppress(ResponseError):  # a Redis that refuses writes can still be read
                self._redis.hset(self._key, case.id, case.revision)
                self._redis.expire(self._key, 86_400)
        else:
            self.forget(case)

    def revision(self, case: Case) -> int | None:
        stored = self._redis.hget(self._key, case.id)
        return int(stored) if stored else None

    def forget(self, *cases: Case) -> None:
        if cases:
            with suppress(ResponseError):
                self._redis.hdel(self._key, *(case.id for case in cases))
