"""Celery beat, on a clock that cannot step back, with at most one of each task in its queue."""

import logging
import time
from typing import Any

from celery.beat import Scheduler
from celery.utils.dispatch import Signal
from redis import RedisError

from cases.storage import keys
from cases.storage.connection import connect
from worker.queues import PERIODIC

log = logging.getLogger(__name__)

round_ended = Signal(name="round_ended")


class SteadyScheduler(Scheduler):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._redis = connect(self.app.conf.triage_redis_url)
        self._due_at = {task: time.monotonic() + seconds for task, (seconds, _) in PERIODIC.items()}

    def tick(self) -> float:
        """Returns the seconds until the next task is due."""
        now = time.monotonic()
        due = [task for task, moment in self._due_at.items() if moment <= now]
        self._due_at |= {task: now + PERIODIC[task].seconds for task in due}
        try:
            # A mark counts for nothing while its queue is empty, because then its task was lost.
            empty = {queue for _, queue in PERIODIC.values() if not self._redis.llen(queue)}
            for task in due:
                if self._redis.set(keys.queued(task), "", nx=True) or PERIODIC[task].queue in empty:
                    self.apply_entry(self.schedule[task], self.producer)
        except RedisError as error:
            log.warning("The schedule waits for Redis: %s", error)
        round_ended.send(self)
        return min(self._due_at.values()) - time.monotonic()
