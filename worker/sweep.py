"""Wakes whatever has stalled. It is safe to run twice, and its cost follows the open cases only."""

import time

from redis import Redis

from cases.storage.health import note_pulse, read_pulse
from cases.storage.store import CaseStore
from worker.advance import Advancer
from worker.queues import FAST, MODEL, Waker
from worker.reprocessing.waking import wake_batches

MODEL_WORKER_PATIENCE = 40  # with a sweep every five seconds, mail is parked within the minute
_BATCH = 200


def sweep(redis: Redis, waker: Waker, advancer: Advancer) -> None:
    store, now = CaseStore(redis), time.time()
    note_pulse(redis, "sweep", good_for=60)
    # A long queue is mostly the wake-ups of these same cases; adding more would only lengthen it.
    for case_id in store.due(now - 1, limit=max(_BATCH - redis.llen(FAST), 0)):
        store.snooze(case_id, now + 3)
        waker.case(case_id)
    waiting = store.model_queue(_BATCH)
    if not read_pulse(redis, "model-worker").overdue:
        for _ in range(len(waiting) - redis.llen(MODEL)):
            waker.model_queue()
        wake_batches(redis, waker)
        return
    for case_id in waiting:
        if now - (store.get(case_id).model_wait_since or now) > MODEL_WORKER_PATIENCE:
            advancer.give_up_on_model(case_id, "No model worker is running, or the model is still being fetched.")


def note_model_worker(redis: Redis) -> None:
    note_pulse(redis, "model-worker", MODEL_WORKER_PATIENCE)
