"""The wake-up for batches. The sweep, each finished step and a waiting command all send it."""

from redis import Redis

from cases.storage.batches import Batches
from cases.storage.store import CaseStore
from worker.queues import MODEL, Waker


def wake_batches(redis: Redis, waker: Waker) -> None:
    """Only into an empty queue, so that these wake-ups never pile up in front of live mail's."""
    if not redis.llen(MODEL) and not CaseStore(redis).model_queue(1) and Batches(redis).unfinished():
        waker.batches()
