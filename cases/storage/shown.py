"""What a reviewer has just read of a case, so that a decision that names no revision cannot miss what came since."""

from contextlib import suppress

from redis import Redis, ResponseError

from cases.model import Case
from cases.storage import keys


class Shown:
    def __init__(self, redis: Redis, reviewer: str) -> None:
        self._redis, self._drafts, self._mails = redis, keys.shown(reviewer), keys.shown(f"{reviewer}:mails")

    def note(self, case: Case) -> None:
        with suppress(ResponseError):  # a Redis that refuses writes can still be read
            for key, read in ((self._drafts, case.revision if case.draft else 0), (self._mails, len(case.mails))):
                self._redis.hset(key, case.id, read)
                self._redis.expire(key, 86_400)

    def revision(self, case: Case) -> int | None:
        """That of the draft which they read."""
        return int(self._redis.hget(self._drafts, case.id) or 0) or None

    def has_unread_mail(self, case: Case) -> bool:
        return int(self._redis.hget(self._mails, case.id) or len(case.mails)) < len(case.mails)

    def forget(self, *cases: Case, mails_too: bool = False) -> None:
        for key in [self._drafts, *([self._mails] if mails_too else [])] if cases else []:
            with suppress(ResponseError):
                self._redis.hdel(key, *(case.id for case in cases))
