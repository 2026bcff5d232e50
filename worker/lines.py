"""Keeps one outside service, however slow, from taking up a whole pool of outside workers."""

import fcntl
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast
from zlib import crc32

from redis import Redis

from cases.model import Case
from cases.storage import keys
from cases.storage.connection import texts
from worker.queues import Waker

TRACKER = "track_bug"
_TURN_SECONDS = 1.0


def service_of(case: Case) -> str:
    return TRACKER if case.outside_step == TRACKER else keys.of_mailbox(case.outside_step, case.mailbox)


class Lines:
    """Make it before the pool is forked. A place is a lock on one byte of a file, so it ends with its process."""

    def __init__(self, redis: Redis, waker: Waker, workers: int) -> None:
        self._redis, self._waker, self._places = redis, waker, max(workers - 1, 1)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    @contextmanager
    def place_at(self, service: str) -> Iterator[bool]:
        """False if it has all the workers that it may have."""
        first = crc32(service.encode()) * self._places
        for place in range(first, first + self._places):
            try:
                fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, place)
            except (BlockingIOError, PermissionError):
                continue
            try:
                yield True
            finally:
                fcntl.lockf(self._file, fcntl.LOCK_UN, 1, place)
            return
        yield False

    def serve(self, case: Case, work: Callable[[str], None]) -> None:
        """Now, or when a worker at the same service is done. If that one dies, the sweep brings the case back."""
        service = service_of(case)
        line, ends_at = keys.line(service), time.monotonic() + _TURN_SECONDS
        self._redis.zadd(line, {case.id: case.wake_at or 0}, nx=True)
        with self.place_at(service) as placed:
            if not placed:
                return
            while time.monotonic() < ends_at and (first := self._redis.zpopmin(line)):
                work(cast(list[tuple[bytes, float]], first)[0][0].decode())
        self.call_next(service)

    def call_next(self, service: str) -> None:
        """After leaving a place. Its turn comes behind whatever else is queued by now."""
        for case_id in texts(self._redis.zrange(keys.line(service), 0, 0)):
            self._waker.outside(case_id)
