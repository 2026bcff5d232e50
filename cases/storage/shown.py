"""What a reviewer has just read of a case, so that a decision that names no revision cannot miss what came since."""

from contextlib import suppress

from redis import Redis, ResponseError

from cases.model import Case
from cases.storage import keys


class Shown:
    def __init__(self, redis: Redis, reviewer: str) -> None:
        self._redis, self._key = redis, keys.shown(reviewer)

    def note(self, case: Case) -> None:
        with suppress(ResponseError):  # a Redis that refuses writes can still be read
            self._redis.hset(
                self._key, mapping={case.id: case.revision if case.draft else 0, _mails(case): len(case.mails)}
            )
            self._redis.expire(self._key, 86_400)

    def revision(self, case: Case) -> int | None:
        """That of the draft which they read."""
        return int(self._redis.hget(self._key, case.id) or 0) or None

    def has_unread_mail(self, case: Case) -> bool:
        return int(self._redis.hget(self._key, _mails(case)) or len(case.mails)) < len(case.mails)

    def forget(self, *cases: Case, mails_too: bool = False) -> None:
        if cases:
            with suppress(ResponseError):
                self._redis.hdel(self._key, *(case.id for case in cases), *(map(_mails, cases) if mails_too else ()))


def _mails(case: Case) -> str:
    return f"{case.id}:mails"
