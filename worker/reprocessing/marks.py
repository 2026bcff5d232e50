"""What the schedule remembers of each waiting case, so that it neither tries for ever nor does anything twice."""

import time
from collections.abc import Iterable

from pydantic import BaseModel
from redis import Redis

from cases.model import Case
from cases.storage import keys

MAX_TRIES = 6
FIRST_WAIT_SECONDS = 60


class Mark(BaseModel):
    mails: int  # a new mail starts the count afresh
    tries: int = 0
    next_try_at: float = 0
    rerun_at: float = 0  # when the last complete rerun began

    @property
    def may_retry(self) -> bool:
        now = time.time()  # a wait that is longer than it began means that the clock stepped back
        return self.tries < MAX_TRIES and not now < self.next_try_at <= now + _wait_after(self.tries)


def _wait_after(tries: int) -> float:
    return FIRST_WAIT_SECONDS * 4.0 ** (tries - 1)


class Marks:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def of(self, case: Case) -> Mark:
        stored = self._redis.hget(keys.REPROCESSING_MARKS, case.id)
        mark = Mark.model_validate_json(stored) if stored else None
        return mark if mark and mark.mails == len(case.mails) else Mark(mails=len(case.mails))

    def note_try(self, case: Case) -> None:
        """A service can pass its check and still fail this case. The waits grow from a minute to four hours."""
        mark = self.of(case)
        self._write(case, mark, tries=mark.tries + 1, next_try_at=time.time() + _wait_after(mark.tries + 1))

    def note_rerun(self, case: Case, began_at: float, *, last_try: bool) -> None:
        """Another rerun would end the same way, until the docs or the model change."""
        mark = self.of(case)
        self._write(case, mark, tries=MAX_TRIES if last_try else mark.tries, rerun_at=began_at)

    def keep_only(self, case_ids: Iterable[str]) -> None:
        if gone := set(self._redis.hkeys(keys.REPROCESSING_MARKS)) - {case_id.encode() for case_id in case_ids}:
            self._redis.hdel(keys.REPROCESSING_MARKS, *gone)

    def _write(self, case: Case, mark: Mark, **changes: float) -> None:
        self._redis.hset(keys.REPROCESSING_MARKS, case.id, mark.model_copy(update=changes).model_dump_json())
